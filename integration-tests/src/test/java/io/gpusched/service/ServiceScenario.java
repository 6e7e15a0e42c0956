package io.gpusched.service;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.util.concurrent.Uninterruptibles;
import io.gpusched.cluster.Node;
import io.gpusched.core.SchedulerServices;
import io.gpusched.core.Schedulers;
import io.gpusched.placement.ClusterSnapshot;
import io.gpusched.request.Request;
import io.gpusched.scheduler.Scheduler;
import io.gpusched.testkit.ManualClock;
import io.gpusched.workload.Constraints;
import io.gpusched.workload.Workload;
import java.lang.ref.WeakReference;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.function.BooleanSupplier;
import java.util.function.Predicate;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Timeout;

/** A service on a manual clock, with one node of two GPUs, and the means to wait for it. */
@Timeout(120)
abstract class ServiceScenario {
  static final Duration PATIENCE = Duration.ofSeconds(60);

  final ManualClock clock = new ManualClock();
  final ExecutorService threads = Executors.newCachedThreadPool();
  final SchedulerService service = start(Schedulers.builder().clock(clock).build());

  final SchedulerService start(Scheduler scheduler) {
    SchedulerService started =
        SchedulerServices.builder().devicePollInterval(Duration.ofMillis(10)).start(scheduler);
    started.putNode(Node.builder("n1").gpus(2).build());
    return started;
  }

  @AfterEach
  final void closeService() {
    service.close();
    threads.shutdownNow();
  }

  static Workload job(String id, int gpus) {
    return Workload.of(id, Request.gpus(gpus));
  }

  static Workload urgent(String id, int gpus) {
    return job(id, gpus).toBuilder().priority(10).build();
  }

  static Workload filtered(String id, Predicate<Node> filter) {
    return job(id, 1).toBuilder()
        .constraints(Constraints.builder().nodeFilter(filter).build())
        .build();
  }

  /** Starts a blocking acquire on another thread, and returns once the workload waits. */
  final Future<Lease> waitInLine(Workload workload) {
    int waiting = service.stats().waiting();
    Future<Lease> lease = threads.submit(() -> service.acquire(workload));
    eventually(() -> service.stats().waiting() > waiting);
    return lease;
  }

  static CompletableFuture<StopRequest> firstStopOf(Lease lease) {
    CompletableFuture<StopRequest> request = new CompletableFuture<>();
    lease.onStopRequest(request::complete);
    return request;
  }

  static void eventually(BooleanSupplier condition) {
    long deadline = System.nanoTime() + PATIENCE.toNanos();
    while (!condition.getAsBoolean()) {
      assertThat(deadline - System.nanoTime()).as("time left for the condition").isPositive();
      Uninterruptibles.sleepUninterruptibly(Duration.ofMillis(2));
    }
  }

  static void assertFreed(WeakReference<Workload> workload) {
    eventually(
        () -> {
          System.gc();
          return workload.refersTo(null);
        });
  }

  static void assertIdle(SchedulerService service) {
    ClusterSnapshot cluster = service.snapshot();
    assertThat(cluster.allocations()).isEmpty();
    assertThat(cluster.reservations()).isEmpty();
    assertThat(service.stats().waiting()).isZero();
  }
}

package io.gpusched.service;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.gpusched.core.SchedulerServices;
import io.gpusched.core.Schedulers;
import io.gpusched.scheduler.Scheduler;
import io.gpusched.testkit.FakeDeviceSource;
import java.time.Duration;
import java.time.InstantSource;
import java.util.List;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.Future;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.atomic.AtomicBoolean;
import org.junit.jupiter.api.Test;

class ShutdownTest extends ServiceScenario {
  @Test
  void aShutdownCancelsWhatWaitsAndLetsWhatRunsFinish() throws Exception {
    Lease running = service.acquire(job("running", 2));
    Future<Lease> blocked = waitInLine(job("blocked", 1));
    CompletableFuture<Lease> queued =
        service.submit(job("queued", 1), CompletableFuture::completedStage);

    service.shutdown();

    assertThatThrownBy(blocked::get).hasCauseInstanceOf(CancellationException.class);
    assertThatThrownBy(queued::get).isInstanceOf(CancellationException.class);
    assertThatIllegalStateException().isThrownBy(() -> service.acquire(job("late", 1)));
    assertThat(service.awaitTermination(Duration.ofMillis(10))).isFalse();
    assertThat(running.stopRequest()).isEmpty();
    running.close();
    assertThat(service.awaitTermination(PATIENCE)).isTrue();
  }

  @Test
  void closingAsksOpenLeasesToStop() throws Exception {
    Lease lease = service.acquire(job("a", 1));
    lease.onStopRequest(request -> lease.close());
    service.close();
    assertThat(service.awaitTermination(PATIENCE)).isTrue();
    assertThat(lease.stopRequest().orElseThrow().cause())
        .isEqualTo(StopRequest.Cause.SERVICE_CLOSED);
  }

  @Test
  void anEndedServiceRefusesCallsButNotClosing() throws Exception {
    Lease lease = service.acquire(job("a", 1));
    lease.close();
    service.close();
    assertThat(service.awaitTermination(PATIENCE)).isTrue();

    lease.close();
    lease.stopFailed();
    service.close();

    assertThatIllegalStateException().isThrownBy(service::stats).withMessageContaining("shut down");
    assertThatIllegalStateException().isThrownBy(() -> service.acquire(job("b", 1)));
  }

  @Test
  void everyThreadEndsWithTheService() throws Exception {
    List<Thread> made = new CopyOnWriteArrayList<>();
    ThreadFactory recording =
        task -> {
          Thread thread = new Thread(task);
          made.add(thread);
          return thread;
        };
    try (SchedulerService own =
        SchedulerServices.builder().threadFactory(recording).start(Schedulers.builder().build())) {
      own.follow("host", FakeDeviceSource.of(1, "T4", "16Gi"));
      own.submit(job("a", 1), CompletableFuture::completedStage).get();
    }
    assertThat(made).hasSizeGreaterThan(2);
    eventually(() -> made.stream().noneMatch(Thread::isAlive));
  }

  @Test
  void ifSchedulingItselfFailsNoCallerHangs() throws Exception {
    AtomicBoolean broken = new AtomicBoolean();
    InstantSource failing =
        () -> {
          if (broken.get()) {
            throw new UnsupportedOperationException("broken clock");
          }
          return clock.instant();
        };
    SchedulerService doomed = start(Schedulers.builder().clock(failing).build());
    Future<Lease> waiting = threads.submit(() -> doomed.acquire(job("a", 3)));
    eventually(() -> doomed.stats().waiting() == 1);

    broken.set(true);
    Future<?> unused = threads.submit(doomed::reconsider);

    assertThatThrownBy(waiting::get).hasRootCauseMessage("broken clock");
    assertThat(doomed.awaitTermination(PATIENCE)).isTrue();
  }

  @Test
  void aSchedulerWhoseWorkNoLeaseWouldOwnIsRefused() {
    Scheduler used = Schedulers.builder().build();
    used.submit(job("a", 1));
    assertThatIllegalArgumentException()
        .isThrownBy(() -> SchedulerServices.start(used))
        .withMessageContaining("must have no workloads");
  }
}

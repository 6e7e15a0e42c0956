package io.gpusched.service;

import static org.assertj.core.api.Assertions.assertThat;

import io.gpusched.cluster.Node;
import io.gpusched.core.Schedulers;
import io.gpusched.testkit.InvariantChecker;
import io.gpusched.workload.Workload;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Queue;
import java.util.Random;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.LockSupport;
import org.junit.jupiter.api.Test;

/** Many threads race every way of asking and giving up, on a scheduler whose rules are checked. */
class StressTest extends ServiceScenario {
  private static final int THREADS = 24;
  private static final int ROUNDS = Integer.getInteger("gpusched.stress.rounds", 150);

  private final Set<String> devicesInUse = ConcurrentHashMap.newKeySet();
  private final Queue<String> bookedTwice = new ConcurrentLinkedQueue<>();
  private final AtomicInteger uses = new AtomicInteger();
  private final List<Thread> callers = new CopyOnWriteArrayList<>();

  @Test
  void noDeviceHasTwoHoldersAndNothingLeaks() throws Exception {
    SchedulerService checked =
        start(InvariantChecker.wrap(Schedulers.builder().clock(clock).build()));
    checked.putNode(Node.builder("n2").gpus(4).build());

    for (Future<?> caller : startCallers(checked)) {
      caller.get();
    }

    eventually(() -> checked.stats().allocated().isEmpty() && checked.stats().waiting() == 0);
    assertIdle(checked);
    assertThat(bookedTwice).isEmpty();
    assertThat(uses).hasValueGreaterThan(ROUNDS);
    assertThat(checked.stats().releasedTotal()).isEqualTo(checked.stats().startedTotal());
    checked.close();
    assertThat(checked.awaitTermination(PATIENCE)).isTrue();
  }

  @Test
  void closingUnderLoadLeavesNoCallerWaiting() throws Exception {
    for (int run = 0; run < 10; run++) {
      SchedulerService closing = start(Schedulers.builder().clock(clock).build());
      List<Future<?>> running = startCallers(closing);
      eventually(() -> closing.stats().startedTotal() > 10);

      closing.close();

      for (Future<?> caller : running) {
        try {
          caller.get();
        } catch (ExecutionException e) {
          assertThat(e).hasCauseInstanceOf(IllegalStateException.class);
        }
      }
      assertThat(closing.awaitTermination(PATIENCE)).isTrue();
      assertThat(bookedTwice).isEmpty();
    }
  }

  private List<Future<?>> startCallers(SchedulerService target) {
    callers.clear();
    List<Future<?>> running = new ArrayList<>();
    for (int seed = 0; seed < THREADS; seed++) {
      Random random = new Random(seed);
      String name = "caller" + seed;
      running.add(
          threads.submit(
              () -> {
                callers.add(Thread.currentThread());
                for (int round = 0; round < ROUNDS; round++) {
                  ask(target, name, round, random);
                }
              }));
    }
    return running;
  }

  private void ask(SchedulerService target, String name, int round, Random random) {
    // Blocking calls reuse one id, which must be free again as soon as each call is over.
    Workload job = job(name, 1 + random.nextInt(2)).toBuilder().priority(random.nextInt(3)).build();
    try {
      switch (random.nextInt(6)) {
        case 0 -> useAndClose(target.acquire(job));
        case 1 -> target.tryAcquire(job).ifPresent(this::useAndClose);
        case 2 ->
            target
                .tryAcquire(job, Duration.ofNanos(random.nextInt(3_000_000)))
                .ifPresent(this::useAndClose);
        case 3 -> submit(target, job, round).cancel(true);
        case 4 -> submit(target, job, round).join();
        default -> callers.get(random.nextInt(callers.size())).interrupt();
      }
    } catch (InterruptedException expected) {
      // Another caller's doing: the next round reuses the id.
    }
  }

  private CompletableFuture<Lease> submit(SchedulerService target, Workload job, int round) {
    return target.submit(
        job.toBuilder().id(job.id() + "/" + round).build(),
        lease -> CompletableFuture.completedStage(use(lease)));
  }

  private void useAndClose(Lease lease) {
    use(lease).close();
  }

  private Lease use(Lease lease) {
    List<String> devices =
        lease.assignment().gpuIds().stream()
            .map(id -> lease.assignment().node() + "/" + id)
            .toList();
    devices.stream().filter(device -> !devicesInUse.add(device)).forEach(bookedTwice::add);
    lease.checkpoint();
    LockSupport.parkNanos(100_000);
    uses.incrementAndGet();
    devices.forEach(devicesInUse::remove);
    return lease;
  }
}

package io.gpusched.service;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import io.gpusched.cluster.Node;
import io.gpusched.core.SchedulerServices;
import io.gpusched.core.Schedulers;
import io.gpusched.scheduler.Decision;
import io.gpusched.scheduler.DecisionListener;
import io.gpusched.workload.Workload;
import java.lang.ref.WeakReference;
import java.util.List;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.RejectedExecutionHandler;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;

/** What a listener has not heard takes bounded memory, and the listener is told of any gap. */
class ListenerBacklogTest extends ServiceScenario {
  private final BlockingQueue<String> heard = new LinkedBlockingQueue<>();
  private final CompletableFuture<Boolean> unblocked = new CompletableFuture<>();

  /** It blocks in its first call until it is let go. */
  private final DecisionListener listener =
      new DecisionListener() {
        @Override
        public void onAllocated(Decision.Allocated decision) {
          heard.add(decision.workload().id());
          unblocked.join();
        }

        @Override
        public void onMissed(long count) {
          heard.add("missed " + count);
        }
      };

  private SchedulerService withBacklogOf(int decisions) {
    SchedulerService started =
        SchedulerServices.builder()
            .maxListenerBacklog(decisions)
            .start(Schedulers.builder().clock(clock).build());
    started.putNode(Node.builder("n1").gpus(2).build());
    return started;
  }

  /** Starts and ends a workload, which only its decision refers to afterwards. */
  private static WeakReference<Workload> run(SchedulerService service, String id) {
    Workload workload = job(id, 1);
    service.tryAcquire(workload).orElseThrow().close();
    return new WeakReference<>(workload);
  }

  private void assertHears(String... expected) throws InterruptedException {
    for (String next : expected) {
      assertThat(heard.take()).isEqualTo(next);
    }
  }

  @Test
  void aBlockedListenerLosesAFullBacklogAndIsToldAtTheGap() throws Exception {
    try (SchedulerService small = withBacklogOf(3)) {
      small.addListener(listener, threads);
      run(small, "first");
      assertHears("first");
      WeakReference<Workload> dropped = run(small, "dropped");
      List.of("b", "c", "d", "e", "f", "g", "h").forEach(id -> run(small, id));
      assertFreed(dropped);

      unblocked.complete(true);

      assertHears("missed 6", "g", "h");
      run(small, "later");
      assertHears("later");
    }
  }

  @Test
  void aRoundLargerThanTheLimitIsKeptWhole() throws Exception {
    try (SchedulerService small = withBacklogOf(1)) {
      small.addListener(listener, threads);
      unblocked.complete(true);
      small.setCordoned("n1", true);
      for (String id : List.of("a", "b")) {
        assertThat(small.submit(job(id, 1), lease -> new CompletableFuture<>())).isNotDone();
      }
      small.setCordoned("n1", false);
      assertHears("a", "b");
    }
  }

  @Test
  void byDefaultABlockedListenerLosesNothingOfAHundredThousandDecisions() throws Exception {
    int burst = 100_000;
    service.addListener(listener, threads);
    for (int i = 0; i < burst; i++) {
      service.acquire(job("job" + i, 1)).close();
    }
    unblocked.complete(true);
    for (int i = 0; i < burst; i++) {
      assertHears("job" + i);
    }
  }

  @Test
  void nothingIsKeptForAnExecutorThatWasShutDown() {
    ExecutorService refusing = pool(new ThreadPoolExecutor.AbortPolicy());
    ExecutorService discarding = pool(new ThreadPoolExecutor.DiscardPolicy());
    service.addListener(listener, refusing);
    service.addListener(listener, discarding);
    refusing.shutdown();
    discarding.shutdown();

    WeakReference<Workload> first = run(service, "a");
    run(service, "b");

    assertFreed(first);
  }

  private static ExecutorService pool(RejectedExecutionHandler whenRefusing) {
    return new ThreadPoolExecutor(
        1, 1, 0, TimeUnit.SECONDS, new LinkedBlockingQueue<>(), whenRefusing);
  }

  @Test
  void anExecutorThatNeverRunsItsTaskKeepsNoMoreThanTheLimit() {
    try (SchedulerService small = withBacklogOf(2)) {
      small.addListener(listener, task -> {});
      WeakReference<Workload> first = run(small, "a");
      List.of("b", "c").forEach(id -> run(small, id));
      assertFreed(first);
    }
  }

  @Test
  void closingASubscriptionFreesItsBacklog() throws Exception {
    SchedulerService.Subscription subscription = service.addListener(listener, threads);
    run(service, "first");
    assertHears("first");
    WeakReference<Workload> queued = run(service, "queued");
    run(service, "last");

    subscription.close();

    assertFreed(queued);
    unblocked.complete(true);
  }

  @Test
  void anExecutorThatIsFullForAWhileLosesNothing() throws Exception {
    AtomicInteger refusals = new AtomicInteger(3);
    Executor full =
        task -> {
          if (refusals.getAndDecrement() > 0) {
            throw new RejectedExecutionException("full");
          }
          threads.execute(task);
        };
    unblocked.complete(true);
    service.addListener(listener, full);
    run(service, "a");
    run(service, "b");
    assertHears("a", "b");
  }

  @Test
  void anExecutorThatAlwaysRefusesDoesNotKeepTheServiceFromEnding() throws Exception {
    service.addListener(
        listener,
        task -> {
          throw new RejectedExecutionException("full");
        });
    run(service, "a");
    service.close();
    assertThat(service.awaitTermination(PATIENCE)).isTrue();
  }

  @Test
  void aLimitBelowOneIsRefused() {
    assertThatIllegalArgumentException()
        .isThrownBy(() -> SchedulerServices.builder().maxListenerBacklog(0))
        .withMessageContaining("maxListenerBacklog");
  }
}

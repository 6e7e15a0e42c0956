package io.gpusched.service;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.gpusched.cluster.Node;
import io.gpusched.core.Schedulers;
import io.gpusched.scheduler.Decision;
import io.gpusched.scheduler.DecisionListener;
import io.gpusched.scheduler.Scheduler;
import io.gpusched.workload.Workload;
import java.lang.ref.WeakReference;
import java.time.Duration;
import java.time.InstantSource;
import java.util.List;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Consumer;
import org.junit.jupiter.api.Test;

/** Listeners, policies and hooks can neither block the service's callers nor deadlock it. */
class UserCodeTest extends ServiceScenario {
  private final BlockingQueue<String> heard = new LinkedBlockingQueue<>();

  private static DecisionListener onStart(Consumer<String> action) {
    return new DecisionListener() {
      @Override
      public void onAllocated(Decision.Allocated decision) {
        action.accept(decision.workload().id());
      }
    };
  }

  @Test
  void aListenerHearsDecisionsInOrderOnAPool() throws Exception {
    service.addListener(onStart(heard::add), threads);
    for (int i = 0; i < 200; i++) {
      service.acquire(job("job" + i, 2)).close();
    }
    for (int i = 0; i < 200; i++) {
      assertThat(heard.take()).isEqualTo("job" + i);
    }
  }

  @Test
  void aListenerOnADirectExecutorMayBlockAndCallTheService() throws Exception {
    CompletableFuture<Void> go = new CompletableFuture<>();
    service.addListener(
        onStart(
            id -> {
              go.join();
              heard.add(id + " of " + service.stats().running());
            }),
        Runnable::run);
    service.acquire(job("a", 1));
    service.acquire(job("b", 1));
    go.complete(null);
    assertThat(List.of(heard.take(), heard.take())).containsExactly("a of 2", "b of 2");
  }

  @Test
  void aListenerThatThrowsOrIsRefusedHarmsNoOne() throws Exception {
    service.addListener(
        onStart(heard::add),
        task -> {
          throw new RejectedExecutionException();
        });
    service.addListener(
        onStart(
            id -> {
              heard.add(id);
              throw new IllegalStateException("broken listener");
            }),
        threads);
    service.acquire(job("a", 1));
    service.acquire(job("b", 1));
    assertThat(List.of(heard.take(), heard.take())).containsExactly("a", "b");
  }

  @Test
  void aClosedSubscriptionHearsNoMore() throws Exception {
    service.addListener(onStart(heard::add), Runnable::run).close();
    service.acquire(job("a", 1)).close();
    service.close();
    assertThat(service.awaitTermination(PATIENCE)).isTrue();
    assertThat(heard).isEmpty();
  }

  @Test
  void aHookThatCallsTheServiceFailsItsWorkloadAndNoOther() throws Exception {
    Future<Lease> bystander = waitInLine(job("bystander", 3));

    assertThatIllegalStateException()
        .isThrownBy(() -> service.acquire(filtered("a", node -> service.stats().nodes() > 0)))
        .withMessageContaining("may not call the service");

    service.putNode(Node.builder("n2").gpus(3).build());
    assertThat(bystander.get().isOpen()).isTrue();
  }

  @Test
  void aStuckHookDoesNotHoldUpATimeoutOrAClose() throws Exception {
    Lease lease = service.acquire(job("running", 1));
    CompletableFuture<Boolean> answer = new CompletableFuture<>();
    Workload stuck = filtered("stuck", node -> heard.add("asked") && answer.join());
    Future<Lease> waiting = threads.submit(() -> service.acquire(stuck));
    heard.take();

    assertThat(service.tryAcquire(job("b", 1), Duration.ofMillis(10))).isEmpty();
    lease.close();

    answer.complete(true);
    waiting.get().close();
    assertIdle(service);
  }

  @Test
  void callsThatTimeOutBehindAStuckHookAreNotKept() throws Exception {
    CompletableFuture<Boolean> answer = new CompletableFuture<>();
    Workload stuck = filtered("stuck", node -> heard.add("asked") && answer.join());
    Future<Lease> waiting = threads.submit(() -> service.acquire(stuck));
    heard.take();

    WeakReference<Workload> refused = timeOut(job("b", 1));

    assertFreed(refused);
    answer.complete(true);
    assertThat(waiting.get().isOpen()).isTrue();
  }

  private WeakReference<Workload> timeOut(Workload workload) throws InterruptedException {
    assertThat(service.tryAcquire(workload, Duration.ofMillis(1))).isEmpty();
    return new WeakReference<>(workload);
  }

  @Test
  void reportsThatAreRepeatedBehindAStuckHookAreMerged() throws Exception {
    AtomicInteger readings = new AtomicInteger();
    InstantSource counted =
        () -> {
          readings.incrementAndGet();
          return clock.instant();
        };
    try (SchedulerService slow = start(Schedulers.builder().clock(counted).build())) {
      Lease lease = slow.acquire(job("running", 1));
      CompletableFuture<Boolean> answer = new CompletableFuture<>();
      Workload stuck = filtered("stuck", node -> heard.add("asked") && answer.join());
      Future<Lease> waiting = threads.submit(() -> slow.acquire(stuck));
      heard.take();
      for (int i = 0; i < 10_000; i++) {
        lease.checkpoint();
      }
      answer.complete(true);
      waiting.get().close();

      clock.advance(Duration.ofMinutes(1));
      assertThat(slow.stats().running()).isEqualTo(1);
      assertThat(readings)
          .as("each checkpoint that arrives reads the clock")
          .hasValueLessThan(1000);
      lease.checkpoint();
      assertThat(slow.snapshot().allocations().get(0).checkpointedAt()).hasValue(clock.instant());
    }
  }

  @Test
  void aGrantThatComesAfterItsCallerLeftIsGivenBack() throws Exception {
    CompletableFuture<Boolean> answer = new CompletableFuture<>();
    Workload slow = filtered("slow", node -> heard.add("asked") && answer.join());
    CompletableFuture<Thread> caller = new CompletableFuture<>();
    Future<Lease> waiting =
        threads.submit(
            () -> {
              caller.complete(Thread.currentThread());
              return service.acquire(slow);
            });
    heard.take();
    caller.get().interrupt();
    assertThatThrownBy(waiting::get).hasCauseInstanceOf(InterruptedException.class);

    answer.complete(true);

    assertIdle(service);
    assertThat(service.stats().startedTotal()).isEqualTo(1);
  }

  @Test
  void hooksAreAskedAgainOnRequest() throws Exception {
    AtomicBoolean allowed = new AtomicBoolean();
    Scheduler scheduler =
        Schedulers.builder().clock(clock).fitTest(context -> allowed.get()).build();
    try (SchedulerService fussy = start(scheduler)) {
      CompletableFuture<String> result =
          fussy.submit(job("a", 1), lease -> CompletableFuture.completedStage("ran"));
      assertThat(fussy.stats().waiting()).isEqualTo(1);
      allowed.set(true);
      fussy.reconsider();
      assertThat(result.get()).isEqualTo("ran");
    }
  }
}

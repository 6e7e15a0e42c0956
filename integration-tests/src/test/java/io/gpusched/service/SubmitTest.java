package io.gpusched.service;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.gpusched.cluster.Node;
import io.gpusched.core.SchedulerServices;
import io.gpusched.core.Schedulers;
import io.gpusched.placement.Reason;
import java.io.IOException;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;

class SubmitTest extends ServiceScenario {
  private final CompletableFuture<Lease> started = new CompletableFuture<>();
  private final CompletableFuture<String> outcome = new CompletableFuture<>();

  private CompletionStage<String> work(Lease lease) {
    started.complete(lease);
    return outcome;
  }

  @Test
  void theLeaseLastsAsLongAsTheStage() throws Exception {
    CompletableFuture<String> result = service.submit(job("a", 2), this::work);
    assertThat(started.get().isOpen()).isTrue();
    outcome.complete("done");
    assertThat(result.get()).isEqualTo("done");
    assertIdle(service);
  }

  @Test
  void theLeaseIsClosedHoweverTheWorkFails() {
    IOException fault = new IOException("disk full");
    assertThatThrownBy(
            service.submit(job("a", 2), lease -> CompletableFuture.failedStage(fault))::get)
        .hasCause(fault);
    assertThatThrownBy(
            service.submit(
                    job("a", 2),
                    lease -> {
                      throw new StackOverflowError();
                    })
                ::get)
        .hasCauseInstanceOf(StackOverflowError.class);
    assertThatThrownBy(service.submit(job("a", 2), lease -> null)::get)
        .hasMessageContaining("returned null");
    assertIdle(service);
  }

  @Test
  void workThatGetsNoThreadFailsAndGivesItsRoomBack() {
    AtomicInteger made = new AtomicInteger();
    ThreadFactory onlyOne =
        task -> {
          if (made.incrementAndGet() > 1) {
            throw new OutOfMemoryError("unable to create native thread");
          }
          return new Thread(task);
        };
    try (SchedulerService starved =
        SchedulerServices.builder().threadFactory(onlyOne).start(Schedulers.builder().build())) {
      starved.putNode(Node.builder("n1").gpus(1).build());
      assertThatThrownBy(starved.submit(job("a", 1), this::work)::get)
          .hasCauseInstanceOf(OutOfMemoryError.class);
      assertIdle(starved);
    }
  }

  @Test
  void aBadWorkloadIsRefusedAtTheCall() throws Exception {
    service.acquire(job("a", 1));
    assertThatIllegalArgumentException()
        .isThrownBy(() -> service.submit(job("a", 1), this::work).join());
  }

  @Test
  void cancellingWorkThatWaitsWithdrawsIt() throws Exception {
    Lease holder = service.acquire(job("holder", 2));
    service.submit(job("a", 2), this::work).cancel(false);
    holder.close();
    assertIdle(service);
    assertThat(started).isNotDone();
  }

  @Test
  void aTimeoutOnTheFutureWithdrawsTheWork() {
    CompletableFuture<String> result = service.submit(job("a", 3), this::work);
    assertThatThrownBy(result.orTimeout(1, MILLISECONDS)::get)
        .hasCauseInstanceOf(TimeoutException.class);
    eventually(() -> service.stats().waiting() == 0);
  }

  @Test
  void cancellingWorkThatRunsAsksItToStopAndKeepsItsRoomUntilItDoes() throws Exception {
    CompletableFuture<String> result = service.submit(job("a", 2), this::work);
    Lease lease = started.get();

    result.cancel(true);

    assertThat(firstStopOf(lease).get().cause()).isEqualTo(StopRequest.Cause.CANCELLED);
    assertThat(service.tryAcquire(job("b", 1))).isEmpty();
    outcome.complete("stopped");
    eventually(() -> !lease.isOpen());
  }

  @Test
  void cancellingADerivedStageLeaksNothing() throws Exception {
    CompletableFuture<String> result = service.submit(job("a", 2), this::work);
    result.thenApply(String::length).cancel(true);
    outcome.complete("done");
    result.get();
    assertIdle(service);
  }

  @Test
  void workThatBlocksCanStillBeToldToStop() throws Exception {
    CompletableFuture<StopRequest> low =
        service.submit(
            job("low", 2),
            lease -> {
              started.complete(lease);
              return CompletableFuture.completedStage(firstStopOf(lease).join());
            });
    started.get();
    assertThat(service.acquire(urgent("high", 2)).isOpen()).isTrue();
    assertThat(low.get().cause()).isEqualTo(StopRequest.Cause.PREEMPTED);
  }

  @Test
  void workThatFailsToLaunchIsCalledAgainAfterABackOff() throws Exception {
    AtomicInteger attempts = new AtomicInteger();
    CompletableFuture<Integer> result =
        service.submit(
            job("flaky", 2),
            lease ->
                CompletableFuture.supplyAsync(
                    () -> {
                      if (attempts.incrementAndGet() == 1) {
                        throw new LaunchFailedException("no image");
                      }
                      return attempts.get();
                    },
                    threads));
    eventually(() -> service.explain("flaky").reason().equals(Reason.BACKING_OFF));
    clock.advance(Duration.ofHours(1));
    assertThat(result.get()).isEqualTo(2);
    assertIdle(service);
  }

  @Test
  void workCanBeCancelledWhileItBacksOff() {
    CompletableFuture<String> result =
        service.submit(
            job("flaky", 2),
            lease -> {
              throw new LaunchFailedException("no image");
            });
    eventually(() -> service.stats().failedLaunchesTotal() == 1);
    result.cancel(false);
    eventually(() -> service.stats().waiting() == 0);
    assertIdle(service);
  }

  @Test
  void submittedWorkCannotTakeALeaseThatNoOneWouldClose() throws Exception {
    CompletableFuture<String> result = service.submit(job("a", 1), this::work);
    Lease lease = started.get();
    assertThatIllegalStateException()
        .isThrownBy(() -> lease.retryLaunch(PATIENCE))
        .withMessageContaining("LaunchFailedException");
    assertThat(result).isNotDone();
  }
}

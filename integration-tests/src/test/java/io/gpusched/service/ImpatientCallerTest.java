package io.gpusched.service;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import io.gpusched.cluster.Node;
import io.gpusched.core.SchedulerServices;
import io.gpusched.core.Schedulers;
import io.gpusched.queue.QueueSpec;
import io.gpusched.queue.QueueTree;
import io.gpusched.workload.Workload;
import java.time.Duration;
import java.time.InstantSource;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicReference;
import org.junit.jupiter.api.Test;

/** No work is stopped for a caller who will not be there to take its room. */
class ImpatientCallerTest extends ServiceScenario {
  private SchedulerService withStopTime(Duration time) {
    SchedulerService started =
        SchedulerServices.builder()
            .victimStopTime(time)
            .start(Schedulers.builder().clock(clock).build());
    started.putNode(Node.builder("n1").gpus(2).build());
    return started;
  }

  private static QueueTree preemptingAfter(Duration delay) {
    return QueueTree.of(QueueSpec.builder("default").preemptionDelay(delay).build());
  }

  private static void assertLeftAlone(SchedulerService service, Lease lease) {
    assertThat(service.stats().preemptedTotal()).isZero();
    assertThat(lease.stopRequest()).isEmpty();
  }

  @Test
  void aShortTimeoutStopsNoOne() throws Exception {
    Lease low = service.acquire(job("low", 2));
    for (int millis : new int[] {1, 1, 1, 20, 200}) {
      assertThat(service.tryAcquire(urgent("high", 2), Duration.ofMillis(millis))).isEmpty();
    }
    assertLeftAlone(service, low);
  }

  @Test
  void aTimeoutOfSecondsPreemptsAVictimThatStopsPromptly() throws Exception {
    Lease low = service.acquire(job("low", 2));
    low.onStopRequest(request -> low.close());
    assertThat(service.tryAcquire(urgent("high", 2), Duration.ofSeconds(5))).isPresent();
  }

  @Test
  void aCallerWhoMayNotPreemptStillTakesRoomThatIsFreeOrComesFree() throws Exception {
    try (SchedulerService slow = withStopTime(Duration.ofHours(1))) {
      Lease low = slow.tryAcquire(job("low", 2), PATIENCE).orElseThrow();
      Future<Optional<Lease>> high =
          threads.submit(() -> slow.tryAcquire(urgent("high", 2), PATIENCE));
      eventually(() -> slow.stats().waiting() == 1);
      assertLeftAlone(slow, low);

      low.close();

      assertThat(high.get()).isPresent();
    }
  }

  @Test
  void aCallerWithNoTimeoutPreemptsHoweverSlowVictimsAre() throws Exception {
    try (SchedulerService slow = withStopTime(Duration.ofDays(1000))) {
      Lease low = slow.acquire(job("low", 2));
      low.onStopRequest(request -> low.close());
      assertThat(slow.acquire(urgent("high", 2)).isOpen()).isTrue();
    }
  }

  @Test
  void theTailOfALongTimeoutStopsNoOne() throws Exception {
    Duration head = Duration.ofMillis(300);
    try (SchedulerService slow = withStopTime(PATIENCE.minus(head))) {
      slow.setQueues(preemptingAfter(Duration.ofMinutes(1)));
      Lease low = slow.acquire(job("low", 2));
      Future<Optional<Lease>> high =
          threads.submit(() -> slow.tryAcquire(urgent("high", 2), PATIENCE));
      eventually(() -> slow.stats().waiting() == 1);
      Thread.sleep(head.toMillis());

      clock.advance(Duration.ofMinutes(2));

      assertLeftAlone(slow, low);
      assertThat(high).isNotDone();
    }
  }

  @Test
  void aRetryWithTooLittleTimeStopsNoOne() throws Exception {
    try (SchedulerService slow = withStopTime(Duration.ofHours(1))) {
      Lease failed = slow.acquire(urgent("flaky", 2));
      Future<Optional<Lease>> retry = threads.submit(() -> failed.retryLaunch(PATIENCE));
      Lease low = slow.acquire(job("low", 2));

      clock.advance(Duration.ofHours(1));

      assertLeftAlone(slow, low);
      low.close();
      assertThat(retry.get()).isPresent();
    }
  }

  @Test
  void aRetryWithTimeEnoughPreempts() throws Exception {
    Lease failed = service.acquire(urgent("flaky", 2));
    Future<Optional<Lease>> retry = threads.submit(() -> failed.retryLaunch(PATIENCE));
    Lease low = service.acquire(job("low", 2));
    low.onStopRequest(request -> low.close());
    clock.advance(Duration.ofHours(1));
    assertThat(retry.get()).isPresent();
  }

  @Test
  void aCallerWhoLeftJustBeforeARoundStopsNoOne() throws Exception {
    AtomicReference<Runnable> beforeNextRound = new AtomicReference<>(() -> {});
    InstantSource hooked =
        () -> {
          beforeNextRound.getAndSet(() -> {}).run();
          return clock.instant();
        };
    try (SchedulerService racing = start(Schedulers.builder().clock(hooked).build())) {
      racing.setQueues(preemptingAfter(Duration.ofMinutes(1)));
      Lease low = racing.acquire(job("low", 2));
      CompletableFuture<String> high =
          racing.submit(urgent("high", 2), lease -> CompletableFuture.completedStage("ran"));
      assertThat(racing.stats().waiting()).isEqualTo(1);

      // A round first reads the clock, so the withdrawal is queued behind the one that could
      // preempt.
      Runnable leave =
          () -> {
            high.cancel(false);
            beforeNextRound.set(() -> clock.advance(Duration.ofMinutes(2)));
          };
      beforeNextRound.set(leave);

      eventually(() -> racing.stats().waiting() == 0);
      assertLeftAlone(racing, low);
    }
  }

  @Test
  void tryAcquireStopsNoOneWhenTheRoomItSawIsTakenFirst() throws Exception {
    Lease failed = service.acquire(urgent("flaky", 1));
    Future<Optional<Lease>> retry = threads.submit(() -> failed.retryLaunch(PATIENCE));
    eventually(() -> service.stats().waiting() == 1);
    Lease low = service.acquire(job("low", 1));
    // The back-off ends while the free GPU is being looked at, and the retry comes first in line.
    Workload late =
        filtered(
                "late",
                node -> {
                  clock.advance(Duration.ofSeconds(10));
                  return true;
                })
            .toBuilder()
            .priority(5)
            .build();

    assertThat(service.tryAcquire(late)).isEmpty();

    assertThat(retry.get()).isPresent();
    assertLeftAlone(service, low);
  }

  @Test
  void aNegativeStopTimeIsRefused() {
    assertThatIllegalArgumentException()
        .isThrownBy(() -> SchedulerServices.builder().victimStopTime(Duration.ofMillis(-1)))
        .withMessageContaining("victimStopTime");
  }
}

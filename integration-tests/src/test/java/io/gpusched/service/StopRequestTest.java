package io.gpusched.service;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.gpusched.placement.Reason;
import io.gpusched.queue.QueueSpec;
import io.gpusched.queue.QueueTree;
import io.gpusched.scheduler.Decision;
import io.gpusched.workload.Allocation;
import io.gpusched.workload.AllocationId;
import io.gpusched.workload.Assignment;
import io.gpusched.workload.Workload;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import org.junit.jupiter.api.Test;

class StopRequestTest extends ServiceScenario {
  @Test
  void aVictimIsToldAndKeepsItsRoomUntilItCloses() throws Exception {
    Lease low = service.acquire(job("low", 2));
    CompletableFuture<StopRequest> stop = firstStopOf(low);

    Future<Lease> high = waitInLine(urgent("high", 1));

    assertThat(stop.get().cause()).isEqualTo(StopRequest.Cause.PREEMPTED);
    assertThat(stop.get().message()).contains("high");
    assertThat(stop.get().decision()).containsInstanceOf(Decision.Preempted.class);
    assertThat(service.explain("high").reason()).isEqualTo(Reason.AWAITING_RELEASE);
    low.close();
    assertThat(high.get().isOpen()).isTrue();
  }

  @Test
  void aLateCallbackGetsTheRequestThatStandsDespiteOneThatThrows() throws Exception {
    Lease low = service.acquire(job("low", 2));
    Future<Lease> high = waitInLine(urgent("high", 1));
    low.onStopRequest(
        request -> {
          throw new IllegalStateException("broken callback");
        });
    low.onStopRequest(request -> low.close());
    assertThat(high.get().isOpen()).isTrue();
  }

  @Test
  void aCheckpointMakesALeaseTheCheaperVictim() throws Exception {
    Lease saved = service.acquire(job("older", 1));
    clock.advance(Duration.ofHours(1));
    Lease unsaved = service.acquire(job("newer", 1));
    clock.advance(Duration.ofHours(1));
    assertThat(victimFor(urgent("high", 1))).isEqualTo(unsaved.allocation().id());
    saved.checkpoint();
    assertThat(victimFor(urgent("high", 1))).isEqualTo(saved.allocation().id());
  }

  private AllocationId victimFor(Workload preemptor) {
    return service.preview(preemptor).victims().get(0).id();
  }

  @Test
  void aVictimThatCannotStopRunsOn() throws Exception {
    Lease low = service.acquire(job("low", 2));
    Future<Lease> high = waitInLine(urgent("high", 1));
    firstStopOf(low).get();

    low.stopFailed();

    assertThat(service.stats().stopping()).isZero();
    assertThat(low.stopRequest()).isEmpty();
    assertThat(high).isNotDone();
  }

  @Test
  void roomThatIsBeingLeftIsReservedWithNoVictim() throws Exception {
    Lease leaving = service.acquire(job("leaving", 2));
    leaving.markStopping();
    Future<Lease> high = waitInLine(urgent("high", 2));
    assertThat(service.stats().reservations()).isEqualTo(1);
    assertThat(leaving.stopRequest()).isEmpty();
    leaving.close();
    assertThat(high.get().isOpen()).isTrue();
  }

  @Test
  void aLostNodeIsReportedToItsLeases() throws Exception {
    Lease lease = service.acquire(job("a", 1));
    assertThat(service.removeNode("n1")).isTrue();
    assertThat(firstStopOf(lease).get())
        .returns(StopRequest.Cause.LOST, StopRequest::cause)
        .returns("lost node n1", StopRequest::message);
  }

  @Test
  void theSchedulersTimersRunWithNoCall() throws Exception {
    Duration delay = Duration.ofMinutes(1);
    service.setQueues(QueueTree.of(QueueSpec.builder("default").preemptionDelay(delay).build()));
    Lease low = service.acquire(job("low", 2));
    CompletableFuture<StopRequest> stop = firstStopOf(low);
    Future<Lease> high = waitInLine(urgent("high", 2));
    assertThat(low.stopRequest()).isEmpty();

    clock.advance(delay);

    assertThat(stop.get().cause()).isEqualTo(StopRequest.Cause.PREEMPTED);
    assertThat(high).isNotDone();
  }

  @Test
  void aLeaseIsAskedToStopAtItsTimeLimit() throws Exception {
    Lease lease = service.acquire(job("a", 1).toBuilder().timeLimit(Duration.ofHours(1)).build());
    clock.advance(Duration.ofMinutes(59));
    assertThat(service.stats().stopping()).isZero();
    clock.advance(Duration.ofMinutes(1));
    assertThat(firstStopOf(lease).get().cause()).isEqualTo(StopRequest.Cause.TIME_LIMIT);
    assertThat(service.stats().stopping()).isEqualTo(1);
  }

  @Test
  void workThatWasStoppingAtARestartIsToldAgainAndKeepsItsRoom() throws Exception {
    Allocation stopping =
        Allocation.builder(AllocationId.of("before"), job("old", 2), clock.instant())
            .assignment(Assignment.of(0, "n1", List.of("0", "1")))
            .stoppingSince(clock.instant())
            .build();

    Lease restored = service.restore(stopping);

    assertThat(service.restore(stopping)).isSameAs(restored);
    assertThat(firstStopOf(restored).get().cause()).isEqualTo(StopRequest.Cause.PREEMPTED);
    Future<Lease> next = waitInLine(job("new", 1));
    restored.close();
    assertThat(next.get().isOpen()).isTrue();
  }

  @Test
  void restoringAWorkloadThatWaitsEndsTheWait() {
    Future<Lease> waiting = waitInLine(job("a", 3));
    service.restore(
        Allocation.builder(AllocationId.of("before"), job("a", 3), clock.instant())
            .assignment(Assignment.of(0, "not-yet-known"))
            .build());
    assertThatThrownBy(waiting::get).hasCauseInstanceOf(CancellationException.class);
  }
}

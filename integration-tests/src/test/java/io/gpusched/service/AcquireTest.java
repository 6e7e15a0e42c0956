package io.gpusched.service;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.gpusched.placement.Reason;
import io.gpusched.queue.QueueSpec;
import io.gpusched.queue.QueueTree;
import io.gpusched.request.Request;
import io.gpusched.resource.Limits;
import io.gpusched.workload.Workload;
import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.CancellationException;
import java.util.concurrent.Future;
import org.junit.jupiter.api.Test;

class AcquireTest extends ServiceScenario {
  @Test
  void aLeaseHoldsItsDevicesUntilClosed() throws Exception {
    Lease lease = service.acquire(job("a", 2));
    assertThat(lease.assignment().environment()).containsEntry("CUDA_VISIBLE_DEVICES", "0,1");
    Future<Lease> next = waitInLine(job("b", 1));
    assertThat(service.explain("b").reason()).isEqualTo(Reason.NO_ROOM);

    lease.close();

    assertThat(lease.isOpen()).isFalse();
    assertThat(next.get().allocation().workload().id()).isEqualTo("b");
  }

  @Test
  void aLateCloseCannotFreeTheNextStart() throws Exception {
    Lease first = service.acquire(job("a", 2));
    first.close();
    Lease second = service.acquire(job("a", 2));
    first.close();
    assertThat(service.snapshot().allocations()).containsExactly(second.allocation());
  }

  @Test
  void tryAcquireTakesFreeRoomAndNeverPreempts() throws Exception {
    Lease low = service.tryAcquire(job("low", 2)).orElseThrow();
    assertThat(service.preview(urgent("high", 1)).victims()).containsExactly(low.allocation());

    assertThat(service.tryAcquire(urgent("high", 1))).isEmpty();
    assertThat(service.tryAcquire(urgent("high", 1), Duration.ZERO)).isEmpty();

    assertThat(service.stats().waiting()).isZero();
    assertThat(low.stopRequest()).isEmpty();
  }

  @Test
  void aTimeoutWithdrawsTheWorkloadAndItsReservation() throws Exception {
    Lease low = service.acquire(job("low", 2));
    assertThat(service.tryAcquire(urgent("high", 2), Duration.ofMillis(400))).isEmpty();
    low.close();
    assertIdle(service);
  }

  @Test
  void anyLengthOfTimeoutIsTaken() throws Exception {
    assertThat(service.tryAcquire(job("a", 1), Duration.ofSeconds(Long.MAX_VALUE))).isPresent();
    assertThat(service.tryAcquire(job("b", 1), Duration.ofSeconds(Long.MIN_VALUE))).isPresent();
  }

  @Test
  void anInterruptWithdrawsTheWorkload() {
    waitInLine(job("too-large", 3)).cancel(true);
    eventually(() -> service.stats().waiting() == 0);
    assertIdle(service);
  }

  @Test
  void anInterruptedThreadGetsNoLeaseButCanCloseOne() throws Exception {
    Lease lease = service.acquire(job("a", 1));
    Thread.currentThread().interrupt();
    lease.close();
    assertIdle(service);
    assertThatThrownBy(() -> service.acquire(job("b", 1))).isInstanceOf(InterruptedException.class);
    assertIdle(service);
  }

  @Test
  void withdrawingEndsTheCallThatWaits() {
    Future<Lease> waiting = waitInLine(job("a", 3));
    assertThat(service.withdraw("a")).isTrue();
    assertThat(service.withdraw("a")).isFalse();
    assertThatThrownBy(waiting::get).hasCauseInstanceOf(CancellationException.class);
  }

  @Test
  void anIdHasOneOwnerAtATime() throws Exception {
    Lease lease = service.acquire(job("a", 1));
    Future<Lease> waiting = waitInLine(job("b", 2));

    assertThatIllegalArgumentException()
        .isThrownBy(() -> service.acquire(job("a", 1)))
        .withMessage("workload a already waits or holds a lease");
    assertThatIllegalArgumentException().isThrownBy(() -> service.tryAcquire(job("b", 2)));

    lease.close();
    assertThat(waiting.get().isOpen()).isTrue();
  }

  @Test
  void queuesCanChangeUnderWaitingWork() throws Exception {
    service.setQueues(
        QueueTree.of(QueueSpec.builder("default").max(Limits.of("gpu", "1")).build()));
    assertThatIllegalArgumentException()
        .isThrownBy(() -> service.acquire(job("a", 1).toBuilder().queue("missing").build()))
        .withMessageContaining("missing");
    Future<Lease> waiting = waitInLine(job("a", 2));

    service.setQueues(QueueTree.automatic());

    assertThat(waiting.get().isOpen()).isTrue();
    assertThat(service.queueStats().get("default").allocated().gpuMillis()).isEqualTo(2000);
  }

  @Test
  void aCordonedNodeTakesWorkAgainOnceUncordoned() throws Exception {
    assertThat(service.setCordoned("n1", true)).isTrue();
    assertThat(service.setCordoned("n9", true)).isFalse();
    Future<Lease> waiting = waitInLine(job("a", 1));
    service.setCordoned("n1", false);
    assertThat(waiting.get().assignment().node()).isEqualTo("n1");
  }

  @Test
  void freeingTheLastReplicaClosesTheLease() throws Exception {
    Lease gang = service.acquire(Workload.builder("gang").replicas(2, Request.gpus(1)).build());
    gang.releaseReplica(0);
    gang.releaseReplica(0);
    assertThat(gang.isOpen()).isTrue();
    assertThat(service.stats().allocated().gpuMillis()).isEqualTo(1000);
    assertThatIllegalArgumentException().isThrownBy(() -> gang.releaseReplica(2));

    gang.releaseReplica(1);

    assertThat(gang.isOpen()).isFalse();
    assertIdle(service);
  }

  @Test
  void aFailedLaunchBacksOffWhileOthersUseTheRoom() throws Exception {
    Lease failed = service.acquire(job("flaky", 2));
    Future<Lease> other = waitInLine(job("other", 2));

    Future<Optional<Lease>> retry = threads.submit(() -> failed.retryLaunch(PATIENCE));
    other.get().close();
    failed.close();
    assertThat(service.explain("flaky").reason()).isEqualTo(Reason.BACKING_OFF);
    clock.advance(Duration.ofHours(1));

    assertThat(retry.get().orElseThrow().allocation().id()).isNotEqualTo(failed.allocation().id());
    assertThatIllegalStateException().isThrownBy(() -> failed.retryLaunch(PATIENCE));
  }

  @Test
  void aRetryThatTimesOutLeavesNothing() throws Exception {
    assertThat(service.acquire(job("flaky", 1)).retryLaunch(Duration.ofMillis(1))).isEmpty();
    assertIdle(service);
  }
}

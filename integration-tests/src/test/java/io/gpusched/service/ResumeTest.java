package io.gpusched.service;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.gpusched.cluster.Node;
import io.gpusched.core.SchedulerServices;
import io.gpusched.core.Schedulers;
import io.gpusched.placement.Reason;
import io.gpusched.request.Request;
import io.gpusched.scheduler.SavedState;
import io.gpusched.scheduler.Scheduler;
import io.gpusched.testkit.ManualClock;
import io.gpusched.workload.Workload;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

/** A service goes on from a saved state, and its queue can be edited. */
@Timeout(60)
class ResumeTest {
  private static final Duration HOUR = Duration.ofHours(1);
  private static final Workload RUNS =
      Workload.builder("runs").replica(Request.gpus(1)).timeLimit(HOUR).build();
  private static final Workload FIRST = Workload.of("first", Request.gpus(1));
  private static final Workload SECOND = Workload.of("second", Request.gpus(1));

  private final ManualClock clock = new ManualClock();
  private SchedulerService service;
  private Lease running;

  @BeforeEach
  void resume() {
    Scheduler before = Schedulers.builder().clock(clock).build();
    before.putNode(Node.builder("n1").gpus(1).build());
    List.of(RUNS, FIRST, SECOND).forEach(before::submit);
    before.schedule();
    SavedState state = before.state();
    service = SchedulerServices.builder().resume(Schedulers.builder().clock(clock).build(state));
    running = service.restore(state.allocations().get(0));
  }

  @AfterEach
  void end() throws InterruptedException {
    running.close();
    service.close();
    assertThat(service.awaitTermination(Duration.ofSeconds(30))).isTrue();
  }

  @Test
  void waitersKeepTheirOrderWhicheverIsClaimedFirst() throws Exception {
    CompletableFuture<String> second =
        service.submit(SECOND, lease -> CompletableFuture.completedStage("ran"));
    running.close();
    assertThat(service.explain("first").reason()).isEqualTo(Reason.ALLOCATED);

    service.acquire(FIRST).close();

    assertThat(second.get()).isEqualTo("ran");
  }

  @Test
  void roomThatWasGivenToAnUnclaimedWaiterIsFreedByWithdrawingIt() {
    running.close();
    assertThat(service.stats().running()).isEqualTo(1);
    assertThat(service.withdraw("first")).isTrue();
    assertThat(service.explain("second").reason()).isEqualTo(Reason.ALLOCATED);
  }

  @Test
  void anEditedWaiterIsClaimedAsItIsNow() {
    service.edit("second", work -> work.priority(-1));
    Workload edited = service.state().pending().get(1);
    assertThat(service.tryAcquire(edited)).isEmpty();
    assertThatThrownBy(() -> service.tryAcquire(FIRST.toBuilder().priority(3).build()))
        .hasMessageContaining("different workload");
  }

  @Test
  void aLeaseIsAskedToStopOnlyAtItsNewTimeLimit() {
    assertThat(service.edit("runs", work -> work.timeLimit(HOUR.multipliedBy(2)))).isTrue();
    clock.advance(HOUR);
    assertThat(service.stats().stopping()).isZero();
    clock.advance(HOUR);
    assertThat(service.stats().stopping()).isEqualTo(1);
    assertThat(running.stopRequest().orElseThrow().cause()).isEqualTo(StopRequest.Cause.TIME_LIMIT);
  }
}

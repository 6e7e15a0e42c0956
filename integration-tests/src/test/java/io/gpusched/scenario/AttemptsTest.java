package io.gpusched.scenario;

import static io.gpusched.scenario.Host.job;
import static org.assertj.core.api.Assertions.assertThat;

import io.gpusched.placement.Reason;
import io.gpusched.workload.Allocation;
import io.gpusched.workload.AllocationId;
import io.gpusched.workload.Assignment;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import org.junit.jupiter.api.Test;

/** After a restart, two attempts of one workload may be live. */
class AttemptsTest {
  private static final AllocationId FIRST = AllocationId.of("first");
  private static final AllocationId SECOND = AllocationId.of("second");
  private static final Duration LONG = Duration.ofMinutes(10);

  private final Host host = Host.of(1, 4);

  AttemptsTest() {
    for (AllocationId id : List.of(FIRST, SECOND)) {
      host.scheduler.restore(
          Allocation.builder(id, job("job", 1).build(), Instant.EPOCH)
              .assignment(Assignment.of(0, "n1", List.of(id.equals(FIRST) ? "0" : "1")))
              .build());
    }
  }

  @Test
  void aFailedLaunchIsRetriedOnceTheOtherAttemptIsReleased() {
    host.scheduler.launchFailed(SECOND);
    assertThat(host.after(LONG)).isEmpty();
    assertThat(host.why("job")).isEqualTo(Reason.AWAITING_RELEASE);
    host.scheduler.release(FIRST);
    assertThat(host.schedule()).containsExactly("start job");
  }

  @Test
  void releasingTheOtherAttemptDoesNotCutTheBackOffShort() {
    host.scheduler.launchFailed(SECOND);
    host.scheduler.release(FIRST);
    assertThat(host.schedule()).isEmpty();
    assertThat(host.after(Duration.ofSeconds(5))).containsExactly("start job");
  }

  @Test
  void ifBothLaunchesFailItWaitsOnce() {
    host.scheduler.launchFailed(FIRST);
    host.scheduler.launchFailed(SECOND);
    assertThat(host.scheduler.stats().waiting()).isEqualTo(1);
    assertThat(host.after(LONG)).containsExactly("start job");
  }

  @Test
  void theRetryCanBeWithdrawnWhileTheOtherAttemptRuns() {
    host.scheduler.launchFailed(SECOND);
    assertThat(host.scheduler.withdraw("job")).isTrue();
    assertThat(host.release("job")).isEmpty();
    assertThat(host.after(LONG)).isEmpty();
  }
}

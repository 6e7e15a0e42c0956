package io.gpusched.scenario;

import static io.gpusched.scenario.Host.job;
import static io.gpusched.scenario.Host.queue;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.gpusched.placement.ClusterSnapshot;
import io.gpusched.request.Request;
import io.gpusched.resource.Limits;
import io.gpusched.workload.Workload;
import java.time.Duration;
import org.junit.jupiter.api.Test;

/** A workload is changed in place, and keeps what it has waited for. */
class EditTest {
  private static final Duration HOUR = Duration.ofHours(1);

  /** A job of four GPUs has reserved a node on which two of two run. */
  private static Host withAReservation() {
    Host host =
        Host.of(1, 4, queue("default"), queue("other"), queue("small").max(Limits.of("gpu", "2")));
    host.run(job("a", 2).timeLimit(HOUR), job("b", 2).timeLimit(HOUR)).submit(job("large", 4));
    assertThat(host.after(Duration.ofMinutes(10))).containsExactly("reserve large");
    return host;
  }

  @Test
  void itKeepsItsAgeAmongThoseOfItsNewPriority() {
    Host host = Host.of(1, 1).run(job("runs", 1).preemptible(false));
    host.submit(job("old", 1), job("new", 1).priority(1));
    assertThat(host.scheduler.edit("old", work -> work.priority(1))).isTrue();
    assertThat(host.release("runs")).containsExactly("start old");
    assertThat(host.allocation("old").workload().priority()).isEqualTo(1);
  }

  @Test
  void aHigherPriorityLetsItPreemptAtOnce() {
    Host host = Host.of(1, 1).run(job("runs", 1));
    host.submit(job("waits", 1));
    host.scheduler.edit("waits", work -> work.priority(1));
    assertThat(host.schedule()).containsExactly("stop runs", "reserve waits");
  }

  @Test
  void itKeepsItsReservationInAnotherQueue() {
    Host host = withAReservation();
    host.scheduler.edit("large", work -> work.queue("other").timeLimit(HOUR));
    assertThat(host.schedule()).isEmpty();
    assertThat(host.release("a", "b")).startsWith("start reserved large");
    assertThat(host.scheduler.queueStats().get("other").allocated().gpuMillis()).isEqualTo(4000);
  }

  @Test
  void itLosesAReservationThatItsNewQueueCannotPayFor() {
    Host host = withAReservation();
    host.scheduler.edit("large", work -> work.queue("small"));
    assertThat(host.schedule()).containsExactly("unreserve large room-lost");
  }

  @Test
  void aShorterTimeLimitLetsItBackfill() {
    Host host = withAReservation();
    host.release("a");
    host.submit(job("short", 2).preemptible(false));
    host.scheduler.edit("short", work -> work.timeLimit(Duration.ofMinutes(5)));
    assertThat(host.schedule()).containsExactly("backfill short");
  }

  @Test
  void aLongerLimitForRunningWorkPutsOffTheReservationsThatWaitForIt() {
    Host host = withAReservation();
    host.scheduler.edit("a", work -> work.timeLimit(HOUR.multipliedBy(5)));
    assertThat(host.reservation("large").dueAt())
        .contains(host.allocation("a").startedAt().plus(HOUR.multipliedBy(5)));
    host.scheduler.edit("a", Workload.Builder::noTimeLimit);
    assertThat(host.reservation("large").dueAt()).isEmpty();
  }

  @Test
  void heldWorkGivesUpItsRoomAndComesBackInItsOldPlace() {
    Host host = withAReservation();
    host.scheduler.hold("large");
    assertThat(host.release("a", "b")).containsExactly("unreserve large held");
    host.run(job("passes", 4)).submit(job("later", 4));
    host.scheduler.unhold("large");
    assertThat(host.release("passes")).containsExactly("start large");
  }

  @Test
  void whatCannotChangeIsRefusedByNameAndNothingChanges() {
    Host host = withAReservation();
    ClusterSnapshot before = host.scheduler.snapshot();
    assertThatThrownBy(() -> host.scheduler.edit("large", work -> work.priority(3).queue("typo")))
        .hasMessageContaining("queue typo");
    assertThatThrownBy(() -> host.scheduler.edit("large", work -> work.replica(Request.gpus(1))))
        .hasMessageContaining("replicas");
    assertThatThrownBy(() -> host.scheduler.edit("a", work -> work.priority(3)))
        .hasMessageContaining("only its time limit");
    assertThat(host.scheduler.edit("unknown", work -> work.priority(3))).isFalse();
    assertThat(host.scheduler.hold("a")).isFalse();
    assertThat(host.scheduler.snapshot()).isEqualTo(before);
  }
}

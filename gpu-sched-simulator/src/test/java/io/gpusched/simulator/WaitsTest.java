package io.gpusched.simulator;

import static org.assertj.core.api.Assertions.assertThat;

import io.gpusched.cluster.Node;
import io.gpusched.core.Schedulers;
import io.gpusched.request.Request;
import io.gpusched.trace.ClusterTrace;
import io.gpusched.trace.TraceJob;
import io.gpusched.workload.Workload;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** A wait counts lost runs, and the baselines serve in the order that their names say. */
class WaitsTest {
  private static final List<Node> NODE = List.of(Node.builder("n").gpus(2).build());
  private static final Replay REPLAY =
      Replay.of(clock -> Schedulers.builder().clock(clock).build()).withGrace(Duration.ZERO);
  private static final ClusterTrace INTERRUPTED =
      ClusterTrace.of(
          NODE,
          List.of(
              job(work("victim", 2).user("a"), 0, 10), job(work("urgent", 1).priority(1), 5, 1)));

  private static Workload.Builder work(String id, int gpus) {
    return Workload.builder(id).replica(Request.gpus(gpus));
  }

  private static TraceJob job(Workload.Builder work, int submitHour, int hours) {
    return TraceJob.of(work.build())
        .submittedAt(Duration.ofHours(submitHour))
        .lasting(Duration.ofHours(hours));
  }

  @Test
  void aVictimsWaitIsItsEndLessItsSubmissionLessItsDuration() {
    ReplayResult result = REPLAY.runTimed(INTERRUPTED);

    assertThat(result.total().meanWait()).hasHours(3);
    assertThat(result.byUser().get("a").meanWait()).hasHours(6);
    assertThat(result.bySize().get("1").meanWait()).isZero();
    assertThat(result.total().lostGpuHours()).isEqualTo(10);
    assertThat(result.total().usefulGpuHours()).isEqualTo(21);
  }

  @Test
  void aVictimKeepsWhatItHadSaved() {
    ReplayResult result = REPLAY.withCheckpoints(Duration.ofHours(2)).runTimed(INTERRUPTED);

    assertThat(result.endTime()).hasHours(12);
    assertThat(result.byUser().get("a").meanWait()).hasHours(2);
    assertThat(result.total().lostGpuHours()).isEqualTo(2);
    assertThat(result.total().usefulGpuHours()).isEqualTo(21);
  }

  @Test
  void theBaselinesDifferInWhoMayPass() {
    ClusterTrace trace =
        ClusterTrace.of(
            NODE,
            List.of(
                job(work("running", 1).timeLimit(Duration.ofHours(4)), 0, 4),
                job(work("neverFits", 3), 0, 1),
                job(work("large", 2).user("large"), 0, 1),
                job(work("long", 1).user("long"), 1, 10),
                job(work("short", 1).user("short").timeLimit(Duration.ofHours(2)), 1, 2)));
    Function<Baseline, List<Long>> waits =
        baseline ->
            Replay.runTimed(baseline, trace, Optional.empty()).byUser().values().stream()
                .map(stats -> stats.meanWait().toHours())
                .toList();

    assertThat(waits.apply(Baseline.STRICT_FIFO)).containsExactly(4L, 4L, 4L);
    assertThat(waits.apply(Baseline.GREEDY)).containsExactly(11L, 0L, 3L);
    assertThat(waits.apply(Baseline.EASY_BACKFILL)).containsExactly(4L, 4L, 0L);
  }

  @Test
  void aReservationThatMovesAmongEndlessJobsDoesNotLengthenTheRun() {
    List<TraceJob> endless =
        Stream.of("a", "b", "c").map(id -> TraceJob.of(work(id, 1).build())).toList();

    ReplayResult result = REPLAY.runTimed(ClusterTrace.of(NODE, endless));

    assertThat(result.endTime()).isZero();
    assertThat(result.total().usefulGpuHours()).isZero();
  }
}

package io.gpusched.simulator;

import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;

import io.gpusched.cluster.Gpu;
import io.gpusched.cluster.Node;
import io.gpusched.core.Schedulers;
import io.gpusched.placement.Explanation;
import io.gpusched.queue.QueueSpec;
import io.gpusched.queue.QueueTree;
import io.gpusched.request.GpuClaim;
import io.gpusched.request.Request;
import io.gpusched.scheduler.Decision;
import io.gpusched.trace.ClusterTrace;
import io.gpusched.trace.ReplayListener;
import io.gpusched.trace.TraceJob;
import io.gpusched.workload.Allocation;
import io.gpusched.workload.Workload;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Supplier;
import org.junit.jupiter.api.Test;

class ReplayTest {
  private static final List<Node> TWO_GPUS =
      List.of(Node.builder("n1").gpus(2, "T4", "16Gi").build());

  private final List<String> events = new ArrayList<>();
  private final Replay replay =
      Replay.of(clock -> Schedulers.builder().clock(clock).build())
          .withListener(
              new ReplayListener() {
                @Override
                public void onDecision(Duration time, Decision decision) {
                  if (decision instanceof Decision.Allocated) {
                    note(time, "start", decision.workload());
                  } else if (decision instanceof Decision.Preempted) {
                    note(time, "stop", decision.workload());
                  }
                }

                @Override
                public void onReleased(Duration time, Allocation allocation, boolean finished) {
                  note(time, finished ? "finish" : "leave", allocation.workload());
                }

                @Override
                public void onRefused(Duration time, Workload workload, Supplier<Explanation> why) {
                  note(time, why.get().reason().toString(), workload);
                }
              });

  private void note(Duration time, String event, Workload workload) {
    events.add(time.toSeconds() + " " + event + " " + workload.id());
  }

  private static Workload.Builder gpus(String id, int gpus) {
    return Workload.builder(id).replica(Request.gpus(gpus));
  }

  private static TraceJob job(Workload.Builder workload, long submit, long seconds) {
    return TraceJob.of(workload.build()).submittedAt(ofSeconds(submit)).lasting(ofSeconds(seconds));
  }

  private ReplayResult run(TraceJob... jobs) {
    return replay.runTimed(ClusterTrace.of(TWO_GPUS, List.of(jobs)));
  }

  @Test
  void releasesComeBeforeSubmissionsAndTiesGoByTheTracesOrder() {
    run(
        job(gpus("b", 2).priority(1), 10, 5),
        job(gpus("a", 2), 0, 10),
        job(gpus("c", 2).priority(1), 10, 5));

    assertThat(events)
        .containsExactly(
            "0 start a", "10 finish a", "10 start b", "15 finish b", "15 start c", "20 finish c");
  }

  @Test
  void aVictimLeavesAfterTheGraceAndRunsItsWholeDurationAgain() {
    ReplayResult result =
        run(
            job(gpus("low", 2).queue("a"), 0, 5000),
            job(gpus("high", 2).queue("b").priority(1), 1770, 100));

    assertThat(events)
        .containsExactly(
            "0 start low",
            "1770 stop low",
            "1800 leave low",
            "1800 start high",
            "1900 finish high",
            "1900 start low",
            "6900 finish low");
    assertThat(result.total())
        .returns(2, ReplayStats::allocated)
        .returns(3, ReplayStats::starts)
        .returns(1, ReplayStats::preemptions)
        .returns(1.0, ReplayStats::lostGpuHours)
        .returns(ofSeconds(30), stats -> stats.waitPercentile(50))
        .returns(ofSeconds(1900), stats -> stats.waitPercentile(100));
    assertThat(result.byQueue().get("a").meanWait()).isEqualTo(ofSeconds(1900));
    assertThat(result.byQueue().get("b").preemptions()).isZero();
  }

  @Test
  void aVictimThatReachesItsOwnEndWithinTheGraceHasFinished() {
    ReplayResult result = run(job(gpus("low", 2), 0, 40), job(gpus("high", 2).priority(1), 10, 1));

    assertThat(events)
        .containsExactly(
            "0 start low", "10 stop low", "40 finish low", "40 start high", "41 finish high");
    assertThat(result.total().lostGpuHours()).isZero();
  }

  @Test
  void aJobEndsAtItsTimeLimit() {
    TraceJob endless = TraceJob.of(gpus("endless", 1).timeLimit(ofSeconds(9)).build());
    run(job(gpus("long", 1).timeLimit(ofSeconds(7)), 0, 100), endless);

    assertThat(events).endsWith("7 finish long", "9 finish endless");
  }

  @Test
  void jobsOfNoLengthFollowEachOtherWithinOneInstant() {
    run(job(gpus("a", 2), 3, 0), job(gpus("b", 2), 3, 0));

    assertThat(events).containsExactly("3 start a", "3 finish a", "3 start b", "3 finish b");
  }

  @Test
  void theSchedulersTimersAreInstantsToo() {
    QueueTree queues =
        QueueTree.of(QueueSpec.builder("default").preemptionDelay(ofSeconds(45)).build());
    List<TraceJob> jobs =
        List.of(job(gpus("low", 2), 0, 500), job(gpus("high", 2).priority(1), 5, 1));

    replay.withGrace(Duration.ZERO).runTimed(ClusterTrace.of(TWO_GPUS, queues, jobs));

    assertThat(events).startsWith("0 start low", "50 stop low", "50 leave low", "50 start high");
  }

  @Test
  void whatStillWaitsAtTheEndIsRefusedWithItsReason() {
    ReplayResult result = run(job(gpus("huge", 3), 0, 1), job(gpus("small", 1), 0, 8));

    assertThat(events).endsWith("8 never-fits huge");
    assertThat(result.total().refused()).isEqualTo(1);
  }

  @Test
  void allocationIsAveragedFromTheFirstArrivalToTheLastEvent() {
    ReplayResult result = run(job(gpus("a", 2), 100, 10), job(gpus("b", 1), 120, 20));

    assertThat(result.gpuAllocationPercent()).isEqualTo(50);
    assertThat(result.endTime()).isEqualTo(ofSeconds(140));
  }

  @Test
  void anEmptyTraceGivesZeros() {
    ReplayResult result = replay.runTimed(ClusterTrace.of(List.of(), List.of()));

    assertThat(result.gpuAllocationPercent()).isZero();
    assertThat(result.total().meanWait()).isZero();
    assertThat(result.total().waitPercentile(95)).isZero();
  }

  @Test
  void inAFillNothingEndsWaitsOrIsPreempted() {
    List<TraceJob> jobs =
        List.of(
            job(gpus("first", 1), 50, 1),
            job(gpus("urgent", 2).priority(9), 0, 1),
            TraceJob.of(Workload.of("slice", Request.of(GpuClaim.memory("4Gi")))));

    ReplayResult result = replay.runFill(ClusterTrace.of(TWO_GPUS, jobs));

    assertThat(events).containsExactly("0 start first", "1 no-room urgent", "2 start slice");
    assertThat(result.gpuAllocationPercent()).isEqualTo(62.5);
  }

  @Test
  void noDeviceCountsAsMoreThanFull() {
    Request slots = Request.of(GpuClaim.slot());
    List<Node> nodes =
        List.of(Node.builder("n1").gpus(1, Gpu.builder("0", 0).slots(3).build()).build());
    TraceJob three = TraceJob.of(Workload.builder("three").replicas(3, slots).build());

    assertThat(replay.runFill(ClusterTrace.of(nodes, List.of(three))).gpuAllocationPercent())
        .isEqualTo(100);
  }
}

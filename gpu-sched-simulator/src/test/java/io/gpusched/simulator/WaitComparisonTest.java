package io.gpusched.simulator;

import static org.assertj.core.api.Assertions.assertThat;

import io.gpusched.cluster.Node;
import io.gpusched.core.Schedulers;
import io.gpusched.queue.QueueSpec;
import io.gpusched.queue.QueueTree;
import io.gpusched.request.Request;
import io.gpusched.resource.Resources;
import io.gpusched.simulator.outcome.QueueUsage;
import io.gpusched.trace.ClusterTrace;
import io.gpusched.trace.TraceJob;
import io.gpusched.workload.Constraints;
import io.gpusched.workload.Workload;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.Test;

class WaitComparisonTest {
  private static final Replay REPLAY =
      Replay.of(clock -> Schedulers.builder().clock(clock).build());
  private static final List<Node> NODES =
      List.of(
          Node.builder("a").gpus(1, "A100", "80Gi").label("pool", "a").build(),
          Node.builder("t").gpus(1, "T4", "16Gi").build());
  private static final Constraints ON_A = Constraints.builder().nodeLabel("pool", "a").build();

  private static TraceJob job(String id, int gpus, Constraints constraints) {
    return TraceJob.of(
            Workload.builder(id)
                .queue("lab.x")
                .replica(Request.gpus(gpus))
                .constraints(constraints)
                .build())
        .lasting(Duration.ofHours(1));
  }

  @Test
  void onlyJobsWithAWaitOnBothSidesCount() {
    ClusterTrace trace =
        ClusterTrace.of(
            NODES,
            List.of(
                job("first", 1, ON_A).withRecordedWait(Duration.ofHours(4)),
                job("second", 1, ON_A).withRecordedWait(Duration.ZERO),
                job("unrecorded", 1, ON_A),
                job("refused", 2, ON_A).withRecordedWait(Duration.ofDays(9))));

    WaitComparison.Group all = WaitComparison.withRecorded(trace, REPLAY.runTimed(trace)).total();

    assertThat(List.of(all.jobs(), all.shorter(), all.longer())).containsExactly(2, 1, 1);
    assertThat(all.before().mean()).hasHours(2);
    assertThat(all.after().mean()).hasMinutes(30);
    assertThat(Traces.inflate(trace, 3, 1).jobs())
        .isNotEmpty()
        .allMatch(job -> job.recordedWait().isEmpty());
  }

  @Test
  void jobsAreGroupedByTheModelsThatTheyMayUse() {
    ClusterTrace trace =
        ClusterTrace.of(
            NODES,
            List.of(
                job("pool", 1, ON_A),
                job("named", 1, Constraints.builder().gpuModels("t4").build()),
                job("free", 1, Constraints.none()),
                job("cpu", 0, ON_A)));

    assertThat(REPLAY.runTimed(trace).byModel())
        .containsOnlyKeys("A100", "T4", "any")
        .allSatisfy((model, stats) -> assertThat(stats.jobs()).isOne());
  }

  @Test
  void aQueuesUsageAndBacklogCountTowardsTheGuaranteedQueueAboveIt() {
    QueueTree queues =
        QueueTree.of(
            QueueSpec.builder("lab")
                .guaranteed(Resources.of("gpu/A100", "1"))
                .child(QueueSpec.of("x"))
                .build());
    ClusterTrace trace =
        ClusterTrace.of(NODES, queues, List.of(job("one", 1, ON_A), job("two", 1, ON_A)));
    QueueUsage usage = new QueueUsage(trace);

    REPLAY.withListener(usage).runTimed(trace);

    assertThat(usage.guaranteeOf("lab")).isOne();
    assertThat(usage.byQueue())
        .containsOnlyKeys("lab", "lab.x")
        .allSatisfy(
            (path, series) -> {
              assertThat(series.used().averages(3, 3600)).containsExactly(1, 1, 0);
              assertThat(series.waiting().averages(3, 3600)).containsExactly(1, 0, 0);
            });
  }
}

package io.gpusched.testkit;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import io.gpusched.cluster.Node;
import io.gpusched.queue.QueueSpec;
import io.gpusched.queue.QueueTree;
import io.gpusched.request.GpuClaim;
import io.gpusched.request.Request;
import io.gpusched.workload.Workload;
import java.time.Duration;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class TraceTest {
  private static final List<Node> HUNDRED_GPUS = Clusters.of(25, 4, Gpus.t4());

  private static Trace jobs(int count, Request request) {
    return Trace.of(
        HUNDRED_GPUS,
        IntStream.range(0, count).mapToObj(i -> Job.of(Workload.of("w" + i, request))).toList());
  }

  @Test
  void inflatingShufflesTheJobsAndThenAppendsCopies() {
    Trace original = jobs(20, Request.gpus(2));

    List<Job> inflated = original.inflate(1.3, 1).jobs();

    assertThat(inflated).hasSize(65);
    assertThat(inflated.subList(0, 20))
        .containsExactlyInAnyOrderElementsOf(original.jobs())
        .isNotEqualTo(original.jobs());
  }

  @Test
  void inflatingDropsJobsWhenDemandIsAboveTheTarget() {
    Trace original = jobs(100, Request.gpus(3));

    assertThat(original.inflate(1.3, 1).jobs()).hasSize(43).isSubsetOf(original.jobs());
  }

  @Test
  void aSliceOfMemoryCountsAsItsShareOfADevice() {
    assertThat(jobs(3, Request.of(GpuClaim.memory("4Gi"))).inflate(1, 1).jobs()).hasSize(400);
  }

  @Test
  void copiesOfCopiesGetIdsOfTheirOwn() {
    assertThat(jobs(1, Request.gpus(1)).inflate(0.5, 1).inflate(2, 1).jobs()).hasSize(200);
  }

  @Test
  void theSeedAloneDecidesTheOutcome() {
    Trace trace = Trace.generate(5, 1);

    assertThat(trace).isEqualTo(Trace.generate(5, 1)).isNotEqualTo(Trace.generate(5, 2));
    assertThat(trace.inflate(1.3, 1))
        .isEqualTo(trace.inflate(1.3, 1))
        .isNotEqualTo(trace.inflate(1.3, 2));
  }

  @Test
  void aGeneratedTraceHasGangsSlicesAndTimeLimitsAndGrowsWithItsNodes() {
    Trace trace = Trace.generate(10, 1);

    assertThat(trace.jobs())
        .extracting(Job::workload)
        .anyMatch(work -> work.replicas().size() > 1)
        .anyMatch(work -> !work.replicas().get(0).claims().get(0).isWhole())
        .anyMatch(work -> work.timeLimit().isPresent())
        .anyMatch(work -> work.timeLimit().isEmpty());
    assertThat(Trace.generate(40, 1).jobs()).hasSizeGreaterThan(2 * trace.jobs().size());
    assertThat(Trace.generate(1, 1).jobs()).isNotEmpty();
  }

  @Test
  void anInflationThatCannotBeDoneIsRefusedAtOnce() {
    assertRefused(() -> jobs(1, Request.gpus(0)).inflate(1.3, 1), "no workload asks for a GPU");
    assertRefused(() -> jobs(1, Request.gpus(1)).inflate(1e12, 1), "more than 5000000");
    assertRefused(() -> jobs(1, Request.gpus(1)).inflate(Double.NaN, 1), "above 0");
    assertRefused(() -> Trace.of(List.of(), List.of()).inflate(1, 1), "no node has a GPU");
  }

  @Test
  void aBadTraceIsRefusedWithItsCause() {
    Job job = Job.of(Workload.of("w", Request.gpus(1)));
    QueueTree queues = QueueTree.of(QueueSpec.of("research"));

    assertRefused(() -> Trace.of(HUNDRED_GPUS, List.of(job, job)), "workload w is listed twice");
    assertRefused(
        () -> Trace.of(HUNDRED_GPUS, queues, List.of(job)), "queue default is not a leaf");
    assertRefused(() -> job.lasting(Duration.ofSeconds(-1)), "duration must be from zero");
    assertRefused(() -> Trace.generate(0, 1), "nodes must be from 1");
  }

  @Test
  void racksNameAndLabelTheirNodes() {
    assertThat(Clusters.racks(2, 2, 8, Gpus.b200()))
        .extracting(node -> node.name() + " in " + node.labels().get(Clusters.RACK))
        .containsExactly("r1-n1 in r1", "r1-n2 in r1", "r2-n1 in r2", "r2-n2 in r2");
  }

  private static void assertRefused(Runnable call, String cause) {
    assertThatIllegalArgumentException().isThrownBy(call::run).withMessageContaining(cause);
  }
}

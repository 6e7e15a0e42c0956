package io.gpusched.simulator;

import static io.gpusched.simulator.Traces.inflate;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import io.gpusched.cluster.Node;
import io.gpusched.request.GpuClaim;
import io.gpusched.request.Request;
import io.gpusched.trace.ClusterTrace;
import io.gpusched.trace.TraceJob;
import io.gpusched.workload.Workload;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class TracesTest {
  private static final List<Node> HUNDRED_GPUS =
      IntStream.range(0, 25)
          .mapToObj(i -> Node.builder("n" + i).gpus(4, "T4", "16Gi").build())
          .toList();

  private static ClusterTrace jobs(int count, Request request) {
    return ClusterTrace.of(
        HUNDRED_GPUS,
        IntStream.range(0, count)
            .mapToObj(i -> TraceJob.of(Workload.of("w" + i, request)))
            .toList());
  }

  @Test
  void inflatingShufflesTheJobsAndThenAppendsCopies() {
    ClusterTrace original = jobs(20, Request.gpus(2));

    List<TraceJob> inflated = inflate(original, 1.3, 1).jobs();

    assertThat(inflated).hasSize(65);
    assertThat(inflated.subList(0, 20))
        .containsExactlyInAnyOrderElementsOf(original.jobs())
        .isNotEqualTo(original.jobs());
  }

  @Test
  void inflatingDropsJobsWhenDemandIsAboveTheTarget() {
    ClusterTrace original = jobs(100, Request.gpus(3));

    assertThat(inflate(original, 1.3, 1).jobs()).hasSize(43).isSubsetOf(original.jobs());
  }

  @Test
  void aSliceOfMemoryCountsAsItsShareOfADevice() {
    assertThat(inflate(jobs(3, Request.of(GpuClaim.memory("4Gi"))), 1, 1).jobs()).hasSize(400);
  }

  @Test
  void copiesOfCopiesGetIdsOfTheirOwn() {
    assertThat(inflate(inflate(jobs(1, Request.gpus(1)), 0.5, 1), 2, 1).jobs()).hasSize(200);
  }

  @Test
  void theSeedAloneDecidesTheOutcome() {
    ClusterTrace trace = Traces.generate(5, 1);

    assertThat(trace).isEqualTo(Traces.generate(5, 1)).isNotEqualTo(Traces.generate(5, 2));
    assertThat(inflate(trace, 1.3, 1))
        .isEqualTo(inflate(trace, 1.3, 1))
        .isNotEqualTo(inflate(trace, 1.3, 2));
  }

  @Test
  void aGeneratedTraceHasGangsSlicesAndTimeLimitsAndGrowsWithItsNodes() {
    ClusterTrace trace = Traces.generate(10, 1);

    assertThat(trace.jobs())
        .extracting(TraceJob::workload)
        .anyMatch(work -> work.replicas().size() > 1)
        .anyMatch(work -> !work.replicas().get(0).claims().get(0).isWhole())
        .anyMatch(work -> work.timeLimit().isPresent())
        .anyMatch(work -> work.timeLimit().isEmpty());
    assertThat(Traces.generate(40, 1).jobs()).hasSizeGreaterThan(2 * trace.jobs().size());
    assertThat(Traces.generate(1, 1).jobs()).isNotEmpty();
  }

  @Test
  void anInflationThatCannotBeDoneIsRefusedAtOnce() {
    assertRefused(() -> inflate(jobs(1, Request.gpus(0)), 1.3, 1), "no workload asks for a GPU");
    assertRefused(() -> inflate(jobs(1, Request.gpus(1)), 1e12, 1), "more than 5000000");
    assertRefused(() -> inflate(jobs(1, Request.gpus(1)), Double.NaN, 1), "above 0");
    assertRefused(() -> inflate(ClusterTrace.of(List.of(), List.of()), 1, 1), "no node has a GPU");
  }

  @Test
  void aGeneratedTraceNeedsANode() {
    assertRefused(() -> Traces.generate(0, 1), "nodes must be from 1");
  }

  private static void assertRefused(Runnable call, String cause) {
    assertThatIllegalArgumentException().isThrownBy(call::run).withMessageContaining(cause);
  }
}

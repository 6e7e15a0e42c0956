package io.gpusched.examples.policy;

import static org.assertj.core.api.Assertions.assertThat;

import io.gpusched.core.Placers;
import io.gpusched.core.Schedulers;
import io.gpusched.examples.Transcript;
import io.gpusched.placement.ClusterSnapshot;
import io.gpusched.placement.Plan;
import io.gpusched.policy.NodePolicy;
import io.gpusched.request.Request;
import io.gpusched.testkit.Clusters;
import io.gpusched.testkit.Gpus;
import io.gpusched.testkit.InvariantChecker;
import io.gpusched.testkit.JobStats;
import io.gpusched.testkit.Simulation;
import io.gpusched.testkit.Trace;
import io.gpusched.testkit.jqwik.ClusterArbitraries;
import io.gpusched.workload.Assignment;
import io.gpusched.workload.Workload;
import java.time.Instant;
import net.jqwik.api.Arbitrary;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.Provide;
import org.junit.jupiter.api.Test;

/** Three ways to test a policy: alone on a snapshot, in a simulation, and on random traces. */
class WarmCachePolicyTest {
  private final NodePolicy policy = new WarmCachePolicy();
  private final ClusterSnapshot cluster =
      ClusterSnapshot.builder(Instant.EPOCH)
          .node(Clusters.node("cold", 4, Gpus.h100()))
          .node(Clusters.node("warm", 8, Gpus.h100()).toBuilder().label("dataset", "text").build())
          .build();

  private Plan place(ClusterSnapshot snapshot, String id, int gpus) {
    Workload reader =
        Workload.builder(id).replica(Request.gpus(gpus)).label("dataset", "text").build();
    return Placers.builder().nodePolicy(policy).build().place(snapshot, reader);
  }

  @Test
  void aWarmNodeBeatsATighterFit() {
    assertThat(place(cluster, "a", 4).assignments()).map(Assignment::node).containsExactly("warm");
  }

  @Test
  void aColdNodeIsUsedWhenTheWarmOneIsFull() {
    ClusterSnapshot busy = cluster.with(place(cluster, "a", 8));
    assertThat(place(busy, "b", 1).assignments()).map(Assignment::node).containsExactly("cold");
  }

  @Test
  void moreStartsAreWarmThanWhenPacking() throws Exception {
    assertThat(Transcript.ofMain(CustomPolicy.class))
        .map(line -> Integer.parseInt(line.replaceAll("\\D", "")))
        .satisfiesExactly(
            packed -> assertThat(packed).isLessThan(50), own -> assertThat(own).isGreaterThan(70));
  }

  @Provide
  Arbitrary<Trace> traces() {
    return ClusterArbitraries.traces(4, 20);
  }

  @Property(seed = "1", tries = 50)
  void noRuleOfSchedulingIsBrokenOnAnyTrace(@ForAll("traces") Trace trace) {
    JobStats total =
        Simulation.of(
                clock ->
                    InvariantChecker.wrap(
                        Schedulers.builder().clock(clock).nodePolicy(policy).build()))
            .runTimed(trace)
            .total();
    assertThat(total.allocated() + total.refused()).isEqualTo(trace.jobs().size());
  }
}

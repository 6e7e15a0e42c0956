package io.gpusched.model;

import static org.assertj.core.api.Assertions.assertThat;

import io.gpusched.core.Placers;
import io.gpusched.core.Policies;
import io.gpusched.testkit.audit.Holding;
import io.gpusched.testkit.audit.Scene;
import java.util.List;
import net.jqwik.api.Arbitrary;
import net.jqwik.api.EdgeCasesMode;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.PropertyDefaults;
import net.jqwik.api.Provide;
import net.jqwik.api.ShrinkingMode;

@PropertyDefaults(shrinking = ShrinkingMode.OFF, edgeCases = EdgeCasesMode.NONE)
class PlacerAgainstBruteForceTest {
  @Provide
  Arbitrary<List<FilledCluster>> clusters() {
    return FilledCluster.arbitrary(3, 2).list().ofSize(3);
  }

  @Property(seed = "6")
  void workIsPlacedUnderEveryPolicyWheneverAnyPlacementFits(
      @ForAll("clusters") List<FilledCluster> clusters) {
    clusters.forEach(PlacerAgainstBruteForceTest::check);
  }

  static void check(FilledCluster cluster) {
    for (String policy : Policies.names()) {
      cluster.checkEachPlan(
          Placers.of(Policies.named(policy))::place,
          (books, plan) -> {
            if (plan.isFeasible()) {
              Holding placed = books.holding(plan.workload(), plan.assignments());
              assertThat(Scene.of(books).faultOf(placed))
                  .as("why %s does not fit", placed)
                  .isEmpty();
            } else {
              assertThat(new BruteForce(books, plan.workload(), cluster.snapshot().time()).start())
                  .as("a placement that was missed by %s", policy)
                  .isEmpty();
            }
          });
    }
  }
}

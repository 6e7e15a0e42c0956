package io.gpusched.testkit;

import static java.time.Duration.ofHours;
import static org.assertj.core.api.Assertions.assertThat;

import io.gpusched.core.Placers;
import io.gpusched.core.Policies;
import io.gpusched.core.Schedulers;
import io.gpusched.placement.ClusterSnapshot;
import io.gpusched.testkit.jqwik.ClusterArbitraries;
import io.gpusched.workload.Allocation;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import net.jqwik.api.Arbitrary;
import net.jqwik.api.EdgeCasesMode;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.Provide;
import org.junit.jupiter.api.Test;

class SimulationTest {
  private final Simulation simulation = Simulation.checked(Schedulers.builder());

  @Test
  void theGeneratedClusterIsBusyKeepsEveryRuleAndRunsAllItsWork() {
    SimulationResult result = simulation.runTimed(Trace.generate(3, 1));

    assertThat(result.total().refused()).isZero();
    assertThat(result.total().preemptions()).isPositive();
    assertThat(result.gpuAllocationPercent()).isGreaterThan(60);
    assertThat(result.endTime()).isGreaterThan(ofHours(71));
    assertThat(result.byQueue()).hasSize(5);
  }

  @Provide
  Arbitrary<Trace> traces() {
    return ClusterArbitraries.traces(3, 25);
  }

  @Property(seed = "8", edgeCases = EdgeCasesMode.NONE)
  void withFiniteJobsAllThatFitsAnEmptyClusterFinishes(@ForAll("traces") Trace trace) {
    List<String> finishedIds = new ArrayList<>();
    simulation
        .withListener(
            new SimulationListener() {
              @Override
              public void onReleased(Duration time, Allocation allocation, boolean finished) {
                if (finished) {
                  finishedIds.add(allocation.workload().id());
                }
              }
            })
        .runTimed(trace);

    ClusterSnapshot empty =
        ClusterSnapshot.builder(Instant.EPOCH).nodes(trace.nodes()).queues(trace.queues()).build();
    for (Job job : trace.jobs()) {
      boolean fits = Placers.of(Policies.packed()).place(empty, job.workload()).isFeasible();
      assertThat(finishedIds).filteredOn(job.workload().id()::equals).hasSize(fits ? 1 : 0);
    }
  }
}

package io.gpusched.model;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.google.common.collect.Lists;
import io.gpusched.cluster.Node;
import io.gpusched.core.PreemptionPlanners;
import io.gpusched.placement.ClusterSnapshot;
import io.gpusched.placement.Plan;
import io.gpusched.preemption.PreemptionPlanner;
import io.gpusched.queue.QueueTree;
import io.gpusched.request.Request;
import io.gpusched.testkit.Clusters;
import io.gpusched.testkit.Gpus;
import io.gpusched.workload.Allocation;
import io.gpusched.workload.Assignment;
import io.gpusched.workload.Workload;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import net.jqwik.api.Arbitrary;
import net.jqwik.api.EdgeCasesMode;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.PropertyDefaults;
import net.jqwik.api.Provide;
import net.jqwik.api.ShrinkingMode;
import org.junit.jupiter.api.Test;

/** A planner that has seen other snapshots answers as a new one does. */
@PropertyDefaults(shrinking = ShrinkingMode.OFF, edgeCases = EdgeCasesMode.NONE)
class PlannerReuseTest {
  private final PreemptionPlanner used = PreemptionPlanners.builder().build();

  @Provide
  Arbitrary<List<Crowd>> crowds() {
    return Crowd.arbitrary(4, 10).list().ofSize(4);
  }

  @Property(seed = "11")
  void throughPlansAndEveryOtherChange(@ForAll("crowds") List<Crowd> crowds, @ForAll long seed) {
    Random random = new Random(seed);
    for (Crowd crowd : crowds) {
      ClusterSnapshot state =
          random.nextBoolean() ? crowd.snapshot() : withoutDeviceIds(crowd.snapshot());
      for (int turn = 0; turn < 16; turn++) {
        Workload pattern = crowd.askers().get(random.nextInt(crowd.askers().size()));
        Workload asker = pattern.toBuilder().id(pattern.id() + "-" + turn % 8).build();
        Plan plan = used.plan(state, asker);
        assertThat(plan).isEqualTo(PreemptionPlanners.builder().build().plan(state, asker));
        state = changed(state.with(plan), random);
      }
    }
  }

  private static ClusterSnapshot changed(ClusterSnapshot state, Random random) {
    List<Allocation> live = new ArrayList<>(state.allocations());
    ClusterSnapshot.Builder next = state.toBuilder();
    switch (live.isEmpty() ? 0 : random.nextInt(20)) {
      case 0 -> next.time(state.time().plusSeconds(200));
      case 1 -> next.time(state.time().minusSeconds(3000));
      case 2 -> next.reservations(List.of());
      case 3 -> next.nodes(Lists.reverse(state.nodes()));
      case 4 -> next.queues(QueueTree.automatic());
      case 5 -> next.allocations(Lists.reverse(live));
      case 6 ->
          next.allocations(live.stream().map(old -> old.toBuilder().running().build()).toList());
      case 7 -> next = state.without(live.get(random.nextInt(live.size())).id()).toBuilder();
      case 8, 9 ->
          next.reservations(
              state.reservations().stream()
                  .map(room -> room.toBuilder().assignments(nodesOf(room.assignments())).build())
                  .toList());
      default -> {}
    }
    return next.build();
  }

  private static ClusterSnapshot withoutDeviceIds(ClusterSnapshot state) {
    return state.toBuilder()
        .allocations(
            state.allocations().stream()
                .map(live -> live.toBuilder().assignments(nodesOf(live.assignments())).build())
                .toList())
        .build();
  }

  private static List<Assignment> nodesOf(List<Assignment> assignments) {
    return assignments.stream().map(at -> Assignment.of(at.replica(), at.node())).toList();
  }

  @Test
  void threadsThatShareAPlannerEachGetTheirOwnAnswers() {
    List<Node> nodes = Clusters.of(50, 1, Gpus.t4());
    IntStream.range(0, 8)
        .mapToObj(
            thread ->
                CompletableFuture.runAsync(
                    () -> {
                      ClusterSnapshot state =
                          ClusterSnapshot.builder(Instant.EPOCH).nodes(nodes).build();
                      for (Node node : nodes) {
                        Plan plan =
                            used.plan(state, Workload.of(thread + node.name(), Request.gpus(1)));
                        assertThat(plan.assignments())
                            .extracting(Assignment::node)
                            .containsExactly(node.name());
                        state = state.with(plan);
                      }
                    },
                    task -> new Thread(task).start()))
        .toList()
        .forEach(CompletableFuture::join);
  }

  @Test
  void aPlanThatStartsWorkCannotBeAppliedTwice() {
    ClusterSnapshot empty =
        ClusterSnapshot.builder(Instant.EPOCH).nodes(Clusters.of(1, 2, Gpus.t4())).build();
    Plan plan = used.plan(empty, Workload.of("w", Request.gpus(1)));
    assertThatThrownBy(() -> empty.with(plan).with(plan))
        .hasMessage("allocation w is listed twice");
  }
}

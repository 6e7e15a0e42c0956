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
  Arbitrary<List<FilledCluster>> clusters() {
    return FilledCluster.arbitrary(4, 10).list().ofSize(4);
  }

  @Property(seed = "11")
  void throughPlansAndEveryOtherChange(
      @ForAll("clusters") List<FilledCluster> clusters, @ForAll long seed) {
    Random random = new Random(seed);
    for (FilledCluster cluster : clusters) {
      ClusterSnapshot state =
          random.nextBoolean() ? cluster.snapshot() : withoutDeviceIds(cluster.snapshot());
      List<ClusterSnapshot> seen = new ArrayList<>();
      for (int turn = 0; turn < 16; turn++) {
        Workload pattern = cluster.preemptors().get(random.nextInt(cluster.preemptors().size()));
        Workload preemptor = pattern.toBuilder().id(pattern.id() + "-" + turn % 8).build();
        Plan plan = used.plan(state, preemptor);
        assertThat(plan)
            .isEqualTo(
                PreemptionPlanners.builder().build().plan(state.toBuilder().build(), preemptor));
        seen.add(state.with(plan));
        // Now and then it goes on from an earlier snapshot, as a search of alternatives does.
        state = seen.get(random.nextInt(4) == 0 ? random.nextInt(seen.size()) : seen.size() - 1);
        state =
            random.nextBoolean()
                ? changed(state, random)
                : edited(state, cluster.snapshot(), random);
      }
    }
  }

  private static ClusterSnapshot edited(
      ClusterSnapshot state, ClusterSnapshot first, Random random) {
    Node node = first.nodes().get(random.nextInt(first.nodes().size()));
    List<Allocation> all = random.nextBoolean() ? state.allocations() : first.allocations();
    Allocation some = all.isEmpty() ? null : all.get(random.nextInt(all.size()));
    return switch (random.nextInt(some == null ? 5 : 9)) {
      case 0 -> state.withoutNode(node.name());
      case 1 -> state.withNode(node);
      case 2 -> state.withNode(node.toBuilder().name("n" + random.nextInt(6)).build());
      case 3 -> state.at(state.time().plusSeconds(200));
      case 4 -> state.withoutReservation("w" + random.nextInt(4) + "-" + random.nextInt(8));
      case 5 -> state.withAllocation(some);
      case 6 -> state.withAllocation(some.toBuilder().checkpointedAt(state.time()).build());
      default -> state.without(some.id());
    };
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

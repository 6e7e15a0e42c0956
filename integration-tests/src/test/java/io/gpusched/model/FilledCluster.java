package io.gpusched.model;

import io.gpusched.cluster.Node;
import io.gpusched.core.Placers;
import io.gpusched.core.Policies;
import io.gpusched.placement.ClusterSnapshot;
import io.gpusched.placement.Placer;
import io.gpusched.placement.Plan;
import io.gpusched.queue.QueueTree;
import io.gpusched.testkit.audit.Books;
import io.gpusched.testkit.jqwik.ClusterArbitraries;
import io.gpusched.testkit.jqwik.WorkloadArbitraries;
import io.gpusched.workload.Allocation;
import io.gpusched.workload.AllocationId;
import io.gpusched.workload.Workload;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.StringJoiner;
import java.util.function.BiConsumer;
import java.util.function.BiFunction;
import net.jqwik.api.Arbitraries;
import net.jqwik.api.Arbitrary;
import net.jqwik.api.Combinators;
import net.jqwik.api.Tuple;

/** A small cluster that work has filled, and workloads that then ask for room in it. */
record FilledCluster(ClusterSnapshot snapshot, List<Workload> preemptors) {
  private static final Instant NOW = Instant.EPOCH.plus(Duration.ofHours(1));
  private static final int PREEMPTORS = 4;

  /** A workload, how long ago it started, and how long ago it was told to stop, if it was. */
  private record Arrival(Workload workload, int ageSeconds, int stoppingSeconds) {}

  /** Returns clusters in which up to {@code mostRunning} workloads run, if that many fit. */
  static Arbitrary<FilledCluster> arbitrary(int mostNodes, int mostRunning) {
    Arbitrary<Arrival> arrivals =
        Combinators.combine(
                WorkloadArbitraries.workloads(QueueTree.automatic()),
                Arbitraries.of(600, 30, 60, 900, 1500, 2400, 3000),
                Arbitraries.frequency(Tuple.of(14, -1), Tuple.of(2, 10), Tuple.of(1, 300)))
            .as(Arrival::new);
    return Combinators.combine(
            ClusterArbitraries.clusters(mostNodes),
            ClusterArbitraries.queueTrees(),
            arrivals.list().ofSize(2 * mostRunning + PREEMPTORS),
            Arbitraries.randoms())
        .as((nodes, queues, all, random) -> of(nodes, queues, all, mostRunning, random));
  }

  private static FilledCluster of(
      List<Node> nodes, QueueTree queues, List<Arrival> all, int mostRunning, Random random) {
    List<String> leaves = queues.asMap().keySet().stream().filter(queues::accepts).toList();
    Placer placer = Placers.of(random.nextBoolean() ? Policies.packed() : Policies.balanced());
    ClusterSnapshot snapshot = ClusterSnapshot.builder(NOW).nodes(nodes).queues(queues).build();
    List<Workload> preemptors = new ArrayList<>();
    for (int i = 0; i < all.size(); i++) {
      Arrival arrival = all.get(i);
      Workload.Builder workload =
          arrival.workload.toBuilder().id("w" + i).queue(leaves.get(random.nextInt(leaves.size())));
      if (i < PREEMPTORS) {
        int priority = arrival.workload.priority() + 1;
        preemptors.add(workload.priority(priority).preemptedBefore(random.nextInt(4) == 0).build());
      } else if (snapshot.allocations().size() < mostRunning) {
        Plan plan = placer.place(snapshot, workload.build());
        if (plan.allocation().isPresent()) {
          snapshot = snapshot.toBuilder().allocation(started(plan, arrival)).build();
        }
      }
    }
    return new FilledCluster(snapshot, preemptors);
  }

  private static Allocation started(Plan plan, Arrival arrival) {
    AllocationId id = AllocationId.of(plan.workload().id());
    Allocation.Builder allocation =
        Allocation.builder(id, plan.workload(), NOW.minusSeconds(arrival.ageSeconds))
            .assignments(plan.assignments());
    if (arrival.stoppingSeconds >= 0) {
      allocation.stoppingSince(NOW.minusSeconds(arrival.stoppingSeconds));
    }
    return allocation.build();
  }

  /**
   * Lets each preemptor in turn have its plan, and checks it against the state that it was made on.
   */
  void checkEachPlan(
      BiFunction<ClusterSnapshot, Workload, Plan> planner, BiConsumer<Books, Plan> check) {
    ClusterSnapshot state = snapshot;
    for (Workload preemptor : preemptors) {
      try {
        Plan plan = planner.apply(state, preemptor);
        check.accept(new Books(state), plan);
        state = state.with(plan);
      } catch (AssertionError | RuntimeException e) {
        throw new AssertionError(
            e + "\nfor " + Journal.describe(preemptor) + "\n" + describe(state), e);
      }
    }
  }

  private static String describe(ClusterSnapshot state) {
    StringJoiner text = new StringJoiner("\n").add(Journal.describe(state.queues()));
    state.nodes().forEach(node -> text.add(node.toString()));
    for (Allocation live : state.allocations()) {
      text.add(live + " since " + live.startedAt() + " " + Journal.describe(live.workload()));
    }
    state.reservations().forEach(room -> text.add(room + " " + Journal.describe(room.workload())));
    return text.toString();
  }

  @Override
  public String toString() {
    return snapshot.toString();
  }
}

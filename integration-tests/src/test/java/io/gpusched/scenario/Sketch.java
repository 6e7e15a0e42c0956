package io.gpusched.scenario;

import static io.gpusched.scenario.Host.job;
import static io.gpusched.scenario.Host.node;
import static io.gpusched.scenario.Host.tree;
import static org.assertj.core.api.Assertions.assertThat;

import io.gpusched.cluster.Node;
import io.gpusched.core.Policies;
import io.gpusched.core.PreemptionPlanners;
import io.gpusched.placement.ClusterSnapshot;
import io.gpusched.placement.Plan;
import io.gpusched.preemption.PreemptionPlanner;
import io.gpusched.queue.QueueSpec;
import io.gpusched.workload.Allocation;
import io.gpusched.workload.AllocationId;
import io.gpusched.workload.Assignment;
import io.gpusched.workload.Reservation;
import io.gpusched.workload.Workload;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Describes a cluster with work on it in few words, for the stand-alone planner. */
final class Sketch {
  private static final Instant NOW = Instant.EPOCH.plus(Duration.ofHours(1));
  private static final String COST = "cost";
  private static final PreemptionPlanner PLANNER =
      PreemptionPlanners.builder()
          .policy(Policies.firstFit())
          .victimCost(victim -> Double.parseDouble(victim.victim().workload().labels().get(COST)))
          .build();

  private final ClusterSnapshot.Builder snapshot = ClusterSnapshot.builder(NOW);

  private Sketch() {}

  /** Returns nodes n1, n2 and so on, with these numbers of GPUs. */
  static Sketch ofNodes(int... gpus) {
    Sketch sketch = new Sketch();
    for (int n = 0; n < gpus.length; n++) {
      sketch.snapshot.node(node("n" + (n + 1), gpus[n]).build());
    }
    return sketch;
  }

  Sketch with(Node node) {
    snapshot.node(node);
    return this;
  }

  Sketch queues(QueueSpec.Builder... queues) {
    snapshot.queues(tree(queues));
    return this;
  }

  /** Adds work, with a node for each replica. Each is newer than the work before it. */
  Sketch running(Workload.Builder workload, int cost, String... nodes) {
    snapshot.allocation(allocation(workload.label(COST, Integer.toString(cost)), nodes).build());
    return this;
  }

  Sketch stopping(Workload.Builder workload, String... nodes) {
    snapshot.allocation(allocation(workload, nodes).stoppingSince(NOW).build());
    return this;
  }

  Sketch reserved(Workload.Builder owner, String node, String... awaited) {
    snapshot.reservation(
        Reservation.builder(owner.build())
            .assignments(List.of(Assignment.of(0, node)))
            .waitsFor(Stream.of(awaited).map(AllocationId::of).toList())
            .build());
    return this;
  }

  /** Adds candidates that hold nothing. Past 256, no search can go through all sets of victims. */
  Sketch bystanders(int count, String queue) {
    for (int i = 0; i < count; i++) {
      running(job("bystander" + i, 0).queue(queue).priority(-1), 0, "elsewhere");
    }
    return this;
  }

  Sketch crowded() {
    return bystanders(260, "default");
  }

  ClusterSnapshot build() {
    return snapshot.build();
  }

  /** Returns the plan for a workload, which is given priority 5. */
  Plan plan(Workload.Builder preemptor) {
    return PLANNER.plan(build(), preemptor.priority(5).build());
  }

  /** Returns the work that a workload's plan waits for, victims and stopping work alike. */
  List<String> awaitedBy(Workload.Builder preemptor) {
    Plan plan = plan(preemptor);
    assertThat(plan.whyNot()).isEmpty();
    return plan.reservation().map(Reservation::waitsFor).orElse(List.of()).stream()
        .map(AllocationId::toString)
        .toList();
  }

  private static Allocation.Builder allocation(Workload.Builder builder, String... nodes) {
    Workload workload = builder.build();
    return Allocation.builder(AllocationId.of(workload.id()), workload, Instant.EPOCH)
        .assignments(
            IntStream.range(0, nodes.length).mapToObj(i -> Assignment.of(i, nodes[i])).toList());
  }
}

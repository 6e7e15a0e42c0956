package io.gpusched.scenario;

import static io.gpusched.scenario.Host.firstFit;
import static io.gpusched.scenario.Host.gang;
import static io.gpusched.scenario.Host.job;
import static io.gpusched.scenario.Host.queue;
import static io.gpusched.scenario.Host.tree;
import static org.assertj.core.api.Assertions.assertThat;

import io.gpusched.cluster.Topology;
import io.gpusched.core.Policies;
import io.gpusched.core.PreemptionPlanners;
import io.gpusched.core.Schedulers;
import io.gpusched.placement.ClusterSnapshot;
import io.gpusched.placement.Plan;
import io.gpusched.preemption.PreemptionPlanner;
import io.gpusched.preemption.VictimVeto;
import io.gpusched.request.Request;
import io.gpusched.resource.Limits;
import io.gpusched.workload.Allocation;
import io.gpusched.workload.AllocationId;
import io.gpusched.workload.Assignment;
import io.gpusched.workload.Constraints;
import io.gpusched.workload.Workload;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;

/** Work that may be moved makes way for work that only scattered free GPUs keep waiting. */
class ConsolidationTest {
  @Test
  void oneJobMovesToRoomThatIsReservedForIt() {
    Host host = scattered(firstFit(), true);

    assertThat(host.submit(job("large", 4)))
        .containsExactly("move newer", "reserve large", "reserve newer");
    assertThat(host.submit(job("small", 1))).isEmpty();
    assertThat(host.release("newer"))
        .containsExactly("start reserved large", "unreserve large started");

    assertThat(host.submit(job("newer", 2).movable(true))).startsWith("start reserved newer");
    assertThat(host.where("newer")).containsExactly("n1[2, 3]");
  }

  @Test
  void waitersThatNoMoveHelpsDoNotKeepTheRestFromTheirTurn() {
    Host host = withHopelessWaiters(0);

    assertThat(host.submit(job("large", 4))).isEmpty();
    assertThat(host.scheduler.nextWakeUp()).contains(host.clock.instant().plusSeconds(60));
    assertThat(host.after(Duration.ofMinutes(1))).isEmpty();
    assertThat(host.after(Duration.ofMinutes(1))).startsWith("move newer");
  }

  @Test
  void anUrgentNewcomerHasTheNextTurn() {
    Host host = withHopelessWaiters(-1);
    host.schedule();

    assertThat(host.submit(job("urgent", 4))).isEmpty();
    assertThat(host.after(Duration.ofMinutes(1)))
        .containsSubsequence("move newer", "reserve urgent");
  }

  /** So many use up the searches of two minutes. */
  private static Host withHopelessWaiters(int priority) {
    Host host = scattered(firstFit(), true);
    host.put(Host.node("cpus", 0).cpu("1000").build());
    for (int n = 0; n < 125; n++) {
      host.scheduler.submit(
          Workload.builder("small" + n)
              .replica(Request.builder().cpu("10m").build())
              .movable(true)
              .build());
    }
    host.schedule();
    for (int n = 0; n < 20; n++) {
      host.scheduler.submit(
          Workload.builder("hopeless" + n)
              .priority(priority)
              .replica(Request.builder().cpu("" + (2000 + n)).gpus(1 + n % 3).build())
              .constraints(Constraints.builder().nodeLabel("n", "" + n).build())
              .build());
    }
    return host;
  }

  @Test
  void lostWorkThatIsNotYetReleasedHoldsNoMoveUp() {
    Host host = scattered(firstFit(), true);
    host.put(Host.node("n3", 8).build());
    host.run(job("lost", 8));
    host.scheduler.removeNode("n3");

    assertThat(host.submit(job("large", 4))).contains("move newer");
  }

  @Test
  void aMovedGangDoesNotWaitAgainForTheRackThatItPrefers() {
    Host host =
        Host.of(
            firstFit().topology(Topology.of("rack")),
            Host.node("a", 8).build(),
            Host.node("b", 4).build(),
            Host.node("c", 4).build());
    Workload.Builder gang =
        Host.gang("m", 2, 4)
            .movable(true)
            .constraints(Constraints.builder().preferLabel("rack", Duration.ofHours(1)).build());
    host.scheduler.restore(
        Allocation.builder(AllocationId.of("m"), gang.build(), host.clock.instant())
            .assignments(List.of(Assignment.of(0, "a"), Assignment.of(1, "b")))
            .build());

    assertThat(host.submit(job("large", 8))).contains("move m");
    host.release("m");
    assertThat(host.submit(gang)).startsWith("start reserved m");
  }

  @Test
  void aGangIsNotMovedIntoMoreZonesEvenIfItsRacksAreNoMore() {
    Host host =
        Host.of(
            firstFit().topology(Topology.of("zone", "rack")),
            Host.node("a1", 8).label("zone", "a").label("rack", "1").build(),
            Host.node("a2", 4).label("zone", "a").label("rack", "2").build(),
            Host.node("b1", 4).label("zone", "b").label("rack", "1").build(),
            Host.node("b2", 4).label("zone", "b").label("rack", "2").build(),
            Host.node("c1", 4).label("zone", "c").label("rack", "1").build());
    host.scheduler.restore(
        Allocation.builder(
                AllocationId.of("m"),
                Host.gang("m", 4, 4).movable(true).build(),
                host.clock.instant())
            .assignments(
                List.of(
                    Assignment.of(0, "a1"),
                    Assignment.of(1, "a2"),
                    Assignment.of(2, "b1"),
                    Assignment.of(3, "b2")))
            .build());
    assertThat(host.submit(job("large", 8))).isEmpty();
  }

  @Test
  void aRepairThatNoMoveHelpsDoesNotKeepWaitersFromTheirTurn() {
    Host host = scattered(firstFit(), true);
    for (int n = 0; n < 1_200; n++) {
      host.scheduler.putNode(Host.node("cpus" + n, 0).build());
    }
    for (String name : List.of("v1", "v2")) {
      host.scheduler.putNode(Host.node(name, 0).gpus(1, "V100", "16Gi").label("pool", "v").build());
    }
    host.run(
        Host.gang("train", 2, 1).constraints(Constraints.builder().nodeLabel("pool", "v").build()));
    host.scheduler.removeNode("v2");
    host.scheduler.replace(host.allocation("train").id(), 1, Duration.ofHours(1));
    host.schedule();
    assertThat(host.submit(job("large", 4))).startsWith("move newer");
  }

  @Test
  void nothingMovesAgainForAnAskerThatWasPreemptedMeanwhile() {
    Host host =
        Host.of(firstFit(), 3, 4)
            .run(
                job("mover", 2).movable(true),
                job("x", 2),
                job("y", 2).preemptible(false),
                job("z", 2),
                job("fixed", 2).preemptible(false));
    host.release("x", "z");
    host.after(Duration.ofMinutes(1));
    assertThat(host.submit(job("large", 4))).startsWith("move mover");
    host.release("mover");
    host.submit(job("mover", 2).movable(true));

    assertThat(host.submit(job("urgent", 4).priority(1))).startsWith("stop large");
    host.release("large");
    host.release(host.where("mover").get(0).startsWith("n2") ? "y" : "fixed");
    host.after(Duration.ofMinutes(1));

    assertThat(host.submit(job("large", 4))).isEmpty();
    host.scheduler.withdraw("large");
    assertThat(host.submit(job("other", 4))).startsWith("move mover");
  }

  @Test
  void workThatHasBeenStoppedThreeTimesStays() {
    Host host = scattered(firstFit(), false);
    Allocation newer = host.allocation("newer");
    host.release("newer");
    host.scheduler.restore(
        Allocation.builder(
                AllocationId.of("worn"), job("worn", 2).movable(true).build(), newer.startedAt())
            .assignments(newer.assignments())
            .earlierPreemptions(3)
            .build());

    assertThat(host.submit(job("large", 4))).isEmpty();
  }

  @Test
  void workThatHasNotSaidSoStays() {
    assertThat(scattered(firstFit(), false).submit(job("large", 4))).isEmpty();
  }

  @Test
  void nothingMovesForWorkThatLacksGpusOrQuotaOrMayNotPreempt() {
    Host host =
        scattered(firstFit().queues(tree(queue("default").max(Limits.of("gpu", "7")))), true);

    assertThat(host.submit(job("large", 4))).isEmpty();
    assertThat(
            scattered(firstFit(), true)
                .submit(gang("larger", 2, 3), job("meek", 4).mayPreempt(false)))
        .isEmpty();
  }

  @Test
  void theMinimumRuntimeHolds() {
    Host host =
        scattered(
            firstFit().queues(tree(queue("default").minRuntime(Duration.ofMinutes(3)))), true);
    assertThat(host.submit(job("large", 4))).isEmpty();

    assertThat(
            host.after(
                Duration.between(host.clock.instant(), host.scheduler.nextWakeUp().orElseThrow())))
        .startsWith("move older");
  }

  @Test
  void theVetoHolds() {
    VictimVeto veto =
        set -> set.victims().stream().anyMatch(victim -> victim.workload().id().equals("newer"));

    assertThat(scattered(firstFit().victimVeto(veto), true).submit(job("large", 4)))
        .startsWith("move older");
  }

  @Test
  void aMovedJobThatComesBackChangedKeepsItsRoom() {
    Host host = scattered(firstFit(), true);
    host.submit(job("large", 4));
    host.release("newer");

    assertThat(host.submit(job("newer", 2).movable(true).preemptedBefore(true)))
        .contains("start reserved newer");
  }

  @Test
  void theRoomOfOneThatDoesNotComeBackGoesToOthers() {
    Host late = scattered(firstFit(), true);
    Host finished = scattered(firstFit(), true);
    for (Host host : List.of(late, finished)) {
      host.submit(job("large", 4));
      host.release("newer");
      host.submit(job("small", 2));
    }

    assertThat(late.after(Duration.ofMinutes(5)))
        .containsExactly("unreserve newer not-resubmitted", "start small");
    assertThat(finished.scheduler.withdraw("newer")).isTrue();
    assertThat(finished.schedule()).containsExactly("unreserve newer withdrawn", "start small");
  }

  @Test
  void nothingMovesTwiceForOneWaiter() {
    Host host = scattered(firstFit(), true);
    host.submit(job("large", 4));
    List<String> decisions = new ArrayList<>();

    for (String id : List.of("newer", "older")) {
      host.scheduler.stopFailed(host.allocation(id).id());
      decisions.addAll(host.after(Duration.ofMinutes(6)));
    }

    assertThat(decisions)
        .filteredOn(decision -> decision.startsWith("move"))
        .containsExactly("move older");
  }

  @Test
  void amongManyItClearsAsManyNodesAsAGangNeedsAndNoMore() {
    Host host = Host.of(firstFit().policy(Policies.balanced()), 20, 4);
    host.submit(20, job("half", 2).movable(true));
    host.clock.advance(Duration.ofMinutes(1));

    assertThat(host.submit(gang("large", 6, 4)))
        .filteredOn(decision -> decision.startsWith("move"))
        .hasSize(6);
  }

  @Test
  void thePlannerAloneMovesTheCheapestSet() {
    ClusterSnapshot cluster =
        Sketch.ofNodes(4, 4)
            .running(job("dear", 2).movable(true), 5, "n1")
            .running(job("cheap1", 1).movable(true), 2, "n2")
            .running(job("cheap2", 1).movable(true).preemptible(false), 2, "n2")
            .build();
    PreemptionPlanner planner =
        PreemptionPlanners.builder()
            .victimCost(cost -> Double.parseDouble(cost.victim().workload().labels().get("cost")))
            .build();

    Plan plan = planner.consolidate(cluster, job("large", 4).build());

    assertThat(plan.victims())
        .extracting(victim -> victim.workload().id())
        .containsExactly("cheap1", "cheap2");
    assertThat(plan.moves())
        .extracting(room -> room.assignments().get(0).node())
        .containsExactly("n1", "n1");
    assertThat(cluster.with(plan).reservations()).hasSize(3);
    assertThat(planner.plan(cluster, job("large", 4).build()).isFeasible()).isFalse();
  }

  /** Returns two nodes of four GPUs, with a job of two on each. */
  private static Host scattered(Schedulers.Builder settings, boolean movable) {
    Host host = Host.of(settings, 2, 4).run(job("older", 2).movable(movable), job("filler", 2));
    host.clock.advance(Duration.ofMinutes(1));
    host.run(job("newer", 2).movable(movable)).release("filler");
    host.clock.advance(Duration.ofMinutes(1));
    return host;
  }
}

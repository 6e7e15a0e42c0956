package io.gpusched.scenario;

import static io.gpusched.scenario.Host.elastic;
import static io.gpusched.scenario.Host.firstFit;
import static io.gpusched.scenario.Host.gang;
import static io.gpusched.scenario.Host.job;
import static io.gpusched.scenario.Host.node;
import static io.gpusched.scenario.Host.numbers;
import static io.gpusched.scenario.Host.withGpu;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.gpusched.cluster.Node;
import io.gpusched.cluster.Topology;
import io.gpusched.core.PreemptionPlanners;
import io.gpusched.placement.ClusterSnapshot;
import io.gpusched.placement.Plan;
import io.gpusched.preemption.PreemptionPlanner;
import io.gpusched.request.Request;
import io.gpusched.workload.Allocation;
import io.gpusched.workload.AllocationId;
import io.gpusched.workload.Assignment;
import io.gpusched.workload.Constraints;
import io.gpusched.workload.Workload;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.Test;

/** A gang that loses a replica keeps running, and gets a replacement before new work gets room. */
class RepairTest {
  private static final Duration KEEP = Duration.ofMinutes(5);

  @Test
  void theReplacementGetsTheFreeNodeAndTheRankAheadOfANewJob() {
    Host host = Host.of(3, 4).run(gang("train", 2, 4));
    AllocationId id = host.allocation("train").id();
    host.scheduler.removeNode("n1");
    assertThat(host.schedule()).containsExactly("lost train n1[]");

    host.scheduler.submit(job("new", 4).build());
    host.scheduler.replace(id, 0, KEEP);

    assertThat(host.schedule()).containsExactly("repair train[0]");
    assertThat(host.where("train")).containsExactly("n3[0, 1, 2, 3]", "n2[0, 1, 2, 3]");
    assertThat(host.allocation("train").id()).isEqualTo(id);
  }

  @Test
  void workThatNoOneMayPreemptStillGivesItsOwnSurplusForIt() {
    Host host =
        Host.of(4, 4)
            .run(
                Workload.builder("train")
                    .elasticReplicas(2, 4, Request.gpus(4))
                    .preemptible(false));
    AllocationId id = host.allocation("train").id();
    host.scheduler.removeNode("n1");
    host.schedule();

    assertThat(replace(host, 0)).containsExactly("shrink train[3]", "reserve train");
    host.scheduler.release(id, 3);
    assertThat(host.schedule()).startsWith("repair train[0]");
  }

  @Test
  void movableWorkMakesWayForIt() {
    Host host =
        Host.of(4, 4)
            .run(gang("train", 2, 4), job("one", 2).movable(true), job("filler", 2), job("two", 2));
    host.release("filler");
    host.after(Duration.ofMinutes(1));
    host.scheduler.removeNode("n1");
    host.schedule();

    assertThat(replace(host, 0)).containsSubsequence("move one", "reserve train", "reserve one");
    assertThat(host.release("one")).startsWith("repair train[0]");
  }

  @Test
  void oneFailedGpuIsReplacedOnTheSameNode() {
    Host host = Host.of(1, 5).run(gang("train", 2, 2));
    host.put(withGpu(node("n1", 5).build(), 3, gpu -> gpu.healthy(false)));

    assertThat(replace(host, 1)).containsExactly("repair train[1]");
    assertThat(host.where("train")).containsExactly("n1[0, 1]", "n1[2, 4]");
  }

  @Test
  void itKeepsToTheRequiredDomainAndTheModelAndPreemptsThere() {
    Host host =
        Host.of(
            firstFit(),
            inRack("a1", "a"),
            inRack("a2", "a"),
            inRack("a3", "a"),
            inRack("b1", "b"),
            node("a4", 0).gpus(4, "V100", "16Gi").label("rack", "a").build());
    host.run(
        gang("train", 2, 4)
            .priority(1)
            .constraints(Constraints.builder().sameLabel("rack").build()),
        job("low", 4));
    host.scheduler.removeNode("a2");
    host.schedule();

    assertThat(replace(host, 1)).containsExactly("stop low", "reserve train");
    assertThat(host.release("low")).containsExactly("repair train[1]", "unreserve train started");
    assertThat(host.where("train").get(1)).startsWith("a3");
  }

  @Test
  void theOnlyReplicaOfItsKindKeepsItsModelToo() {
    Host host =
        Host.of(
            firstFit(),
            node("n1", 4).build(),
            node("n2", 1).build(),
            node("other", 0).gpus(4, "V100", "16Gi").build(),
            node("n3", 4).build());
    host.run(job("train", 4).replica(Request.gpus(1)));
    host.scheduler.removeNode("n1");
    host.schedule();

    replace(host, 0);

    assertThat(host.where("train").get(0)).startsWith("n3");
  }

  @Test
  void itTakesRoomThatANewJobHasReservedByWaiting() {
    Host host = Host.of(1, 4).run(gang("train", 2, 1));
    host.submit(job("large", 4));
    assertThat(host.after(Duration.ofMinutes(10))).containsExactly("reserve large");

    assertThat(replace(host, 1)).containsExactly("repair train[1]");
  }

  @Test
  void withNoRequirementItStaysInTheRackIfItCanAndOtherwiseLeavesIt() {
    Host host =
        Host.of(
            firstFit().topology(Topology.of("rack")),
            inRack("b1", "b"),
            inRack("a1", "a"),
            inRack("a2", "a"),
            inRack("a3", "a"));
    host.run(gang("train", 2, 4));

    for (String next : List.of("a3", "b1")) {
      host.scheduler.removeNode(host.allocation("train").assignments().get(1).node());
      host.schedule();
      replace(host, 1);
      assertThat(host.where("train").get(1)).startsWith(next);
    }
  }

  @Test
  void itGathersRoomAsThatFreesAndNewWorkGetsNone() {
    Host host = Host.of(3, 4).run(gang("train", 2, 4), job("half", 2), job("rest", 2));
    host.scheduler.removeNode("n2");
    host.schedule();
    assertThat(replace(host, 1)).containsExactly("reserve train");
    host.submit(job("new", 2));

    assertThat(host.release("half")).isEmpty();
    assertThat(host.scheduler.explain("train").message()).startsWith("The rest of train runs.");
    assertThat(host.release("rest")).startsWith("repair train[1]");
  }

  @Test
  void theOthersKeepTheirRoomForTheStatedTimeAndNoLonger() {
    Host host = Host.of(2, 4).run(gang("train", 2, 4));
    host.scheduler.removeNode("n2");
    host.submit(job("new", 4));
    assertThat(replace(host, 1)).isEmpty();
    assertThat(host.scheduler.nextWakeUp()).contains(host.clock.instant().plus(KEEP));

    assertThat(host.after(KEEP.minusSeconds(1))).isEmpty();
    assertThat(host.after(Duration.ofSeconds(1))).containsExactly("give up train", "reserve new");

    assertThat(host.release("train")).startsWith("start reserved new");
  }

  @Test
  void replicasThatAreLostOneAfterAnotherAreReplacedTogether() {
    Host host = Host.of(2, 2).run(gang("train", 4, 1));
    host.scheduler.removeNode("n2");
    host.schedule();
    replace(host, 3);
    replace(host, 2);

    assertThat(host.put(node("n3", 2).build())).containsExactly("repair train[2, 3]");
  }

  @Test
  void aGangThatLosesAllItsReplicasIsToldToStop() {
    Host host = Host.of(2, 2).run(gang("train", 2, 1));
    host.scheduler.removeNode("n1");
    host.schedule();
    host.scheduler.replace(host.allocation("train").id(), 0, KEEP);

    assertThat(replace(host, 1)).containsExactly("give up train");
    assertThat(host.scheduler.replace(host.allocation("train").id(), 1, KEEP)).isFalse();
  }

  @Test
  void anElasticGangGivesUpItsLastReplicaForItsFirst() {
    Host host = Host.of(3, 1).run(elastic("train", 1, 3));
    host.scheduler.removeNode("n1");
    host.schedule();

    assertThat(replace(host, 0)).containsExactly("shrink train[2]", "reserve train");
    assertThat(host.releaseStopping("train")).startsWith("repair train[0]");
    assertThat(host.put(node("n4", 1).build())).containsExactly("grow train[2]");
    assertThat(host.submit(gang("two", 2, 1))).startsWith("shrink train[1, 2]");
  }

  @Test
  void aLostReplicaAboveTheMinimumTakesItsStepAlongAndPreemptsNobody() {
    Host host =
        Host.of(5, 1)
            .run(
                Workload.builder("train").priority(1).elasticReplicas(2, 4, 2, Request.gpus(1)),
                job("low", 1));
    host.scheduler.removeNode("n4");
    host.schedule();

    assertThat(replace(host, 3)).containsExactly("shrink train[2]");
    assertThat(host.releaseStopping("train")).isEmpty();
    assertThat(host.release("low")).containsExactly("grow train[2, 3]");
  }

  @Test
  void thePlannerAlonePlansARepair() {
    PreemptionPlanner planner = PreemptionPlanners.builder().build();
    ClusterSnapshot cluster =
        Sketch.ofNodes(4, 4)
            .running(gang("train", 2, 4).priority(1), 0, "n1")
            .running(job("low", 4), 0, "n2")
            .build();
    AllocationId id = AllocationId.of("train");

    Plan plan = planner.repair(cluster, id);
    assertThat(numbers(plan.assignments())).containsExactly(1);
    cluster = cluster.with(plan).without(plan.victims().get(0).id());
    ClusterSnapshot repaired = cluster.with(planner.repair(cluster, id));

    assertThat(repaired.allocations())
        .singleElement()
        .matches(train -> train.assignments().size() == 2);
    assertThat(repaired.reservations()).isEmpty();
    assertThatThrownBy(() -> planner.repair(repaired, id)).hasMessageContaining("lacks no replica");
  }

  @Test
  void itsOwnSurplusGoesBeforeAStrangerEvenIfItIsNotPreemptible() {
    Host host = Host.of(4, 4).run(job("low", 4), rigidlyElastic().priority(5));
    host.scheduler.removeNode("n2");
    host.schedule();

    assertThat(replace(host, 0)).containsExactly("shrink train[2]", "reserve train");
  }

  @Test
  void itTakesItsOwnSurplusOnceThatHasHadItsMinimumRuntime() {
    Host host =
        Host.of(3, 4, Host.queue("default").minRuntime(Duration.ofMinutes(2)))
            .run(rigidlyElastic());
    host.scheduler.removeNode("n1");
    host.schedule();

    assertThat(replace(host, 0)).isEmpty();
    assertThat(host.after(Duration.ofMinutes(2)))
        .containsExactly("shrink train[2]", "reserve train");
  }

  @Test
  void workIsMovedForItThroughRoomThatAWaiterHasReserved() {
    Host host =
        Host.of(Host.firstFit().reserveAfter(Duration.ZERO), 4, 4)
            .run(
                gang("train", 2, 4),
                job("one", 2).movable(true),
                job("filler", 2),
                job("two", 2).preemptible(false));
    host.release("filler");
    host.after(Duration.ofMinutes(1));
    host.scheduler.removeNode("n1");
    host.submit(
        gang("big", 2, 4)
            .constraints(
                Constraints.builder().nodeFilter(node -> !node.name().equals("n2")).build()));
    assertThat(host.reservation("big").isByWaiting()).isTrue();

    assertThat(replace(host, 0))
        .containsSubsequence("unreserve big lapsed", "move one", "reserve train");
  }

  @Test
  void itTakesItsOwnSurplusAndAStrangerWhereNeitherAloneIsEnough() {
    Host host =
        Host.of(5, 4)
            .run(
                job("low", 4),
                Workload.builder("train")
                    .elasticReplicas(3, 4, Request.gpus(4))
                    .preemptible(false)
                    .priority(5));
    host.scheduler.removeNode("n2");
    host.scheduler.removeNode("n3");
    host.schedule();
    host.scheduler.replace(host.allocation("train").id(), 0, KEEP);
    assertThat(replace(host, 1))
        .containsExactlyInAnyOrder("shrink train[3]", "stop low", "reserve train");
  }

  @Test
  void aVetoDoesNotKeepItFromItsOwnSurplus() {
    Host host =
        Host.of(firstFit().victimVeto(victims -> true), 3, 4)
            .run(rigidlyElastic().preemptible(true));
    host.scheduler.removeNode("n1");
    host.schedule();
    assertThat(replace(host, 0)).containsExactly("shrink train[2]", "reserve train");
  }

  @Test
  void ofEqualVictimsItTakesTheOneInItsRack() {
    Host host = besideAndAway(job("near", 4), job("far", 4));
    assertThat(replace(host, 1)).containsExactly("stop near", "reserve train");
  }

  @Test
  void ofEqualMovesItTakesTheOneInItsRack() {
    Host host =
        besideAndAway(
            job("near", 2).movable(true).preemptible(false),
            job("far", 2).movable(true).preemptible(false));
    assertThat(replace(host, 1)).contains("move near").doesNotContain("move far");
  }

  /** The gang has lost a node of rack a. The work in rack b is newer, and so cheaper to stop. */
  private static Host besideAndAway(Workload.Builder near, Workload.Builder far) {
    Host host =
        Host.of(
            firstFit().topology(Topology.of("rack")),
            inRack("a1", "a"),
            inRack("a2", "a"),
            inRack("a3", "a"));
    host.run(gang("train", 2, 4).priority(1), near).after(Duration.ofSeconds(1));
    host.put(inRack("b1", "b"));
    host.scheduler.restore(
        Allocation.builder(AllocationId.of("far"), far.build(), host.clock.instant())
            .assignments(List.of(Assignment.of(0, "b1")))
            .build());
    host.after(Duration.ofSeconds(1));
    host.scheduler.removeNode("a2");
    host.schedule();
    return host;
  }

  private static Workload.Builder rigidlyElastic() {
    return Workload.builder("train").elasticReplicas(2, 3, Request.gpus(4)).preemptible(false);
  }

  private static Node inRack(String name, String rack) {
    return node(name, 4).label("rack", rack).build();
  }

  private static List<String> replace(Host host, int replica) {
    assertThat(host.scheduler.replace(host.allocation("train").id(), replica, KEEP)).isTrue();
    return host.schedule();
  }
}

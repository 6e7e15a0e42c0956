package io.gpusched.scenario;

import static io.gpusched.scenario.Host.cpu;
import static io.gpusched.scenario.Host.gang;
import static io.gpusched.scenario.Host.job;
import static io.gpusched.scenario.Host.node;
import static io.gpusched.scenario.Host.places;
import static io.gpusched.scenario.Host.queue;
import static io.gpusched.scenario.Host.tree;
import static org.assertj.core.api.Assertions.assertThat;

import io.gpusched.cluster.Gpu;
import io.gpusched.cluster.GpuUsage;
import io.gpusched.cluster.Node;
import io.gpusched.core.Placers;
import io.gpusched.core.Policies;
import io.gpusched.core.PreemptionPlanners;
import io.gpusched.placement.ClusterSnapshot;
import io.gpusched.placement.Explanation;
import io.gpusched.placement.Placer;
import io.gpusched.placement.Plan;
import io.gpusched.placement.Reason;
import io.gpusched.preemption.PreemptionPlanner;
import io.gpusched.request.GpuClaim;
import io.gpusched.request.Request;
import io.gpusched.workload.Allocation;
import io.gpusched.workload.AllocationId;
import io.gpusched.workload.Assignment;
import io.gpusched.workload.Constraints;
import io.gpusched.workload.Reservation;
import io.gpusched.workload.Workload;
import java.time.Instant;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class StandAloneTest {
  private static final PreemptionPlanner PLANNER = PreemptionPlanners.builder().build();

  /** Returns one node of four GPUs with jobs on it, described without queues or device ids. */
  private static ClusterSnapshot running(Workload.Builder... workloads) {
    ClusterSnapshot.Builder snapshot =
        ClusterSnapshot.builder(Instant.EPOCH).node(node("n1", 4).build());
    Stream.of(workloads)
        .map(Workload.Builder::build)
        .forEach(workload -> snapshot.allocation(Allocation.of(workload, "n1", Instant.EPOCH)));
    return snapshot.build();
  }

  private static List<String> victims(Plan plan) {
    return plan.victims().stream().map(victim -> victim.workload().id()).toList();
  }

  @Test
  void aDevicePolicyChoosesAmongPlainValues() {
    List<Gpu> gpus = node("n1", 4).build().gpus();
    List<GpuUsage> usage =
        List.of(
            GpuUsage.whole(gpus.get(0)),
            GpuUsage.builder(gpus.get(1)).shareMillis(200).build(),
            GpuUsage.idle(gpus.get(2)),
            GpuUsage.builder(gpus.get(3)).shareMillis(600).build());
    Request slice = Request.builder().cpu("4").claim(GpuClaim.share(0.4)).build();
    assertThat(Placers.of(Policies.packed()).chooseGpus(usage, slice))
        .contains(List.of(gpus.get(3)));
    assertThat(Placers.of(Policies.balanced()).chooseGpus(usage, slice))
        .contains(List.of(gpus.get(2)));
    assertThat(Placers.of(Policies.firstFit()).chooseGpus(usage, slice))
        .contains(List.of(gpus.get(1)));
    assertThat(Placers.builder().build().chooseGpus(usage, Request.gpus(1)))
        .contains(List.of(gpus.get(2)));
    assertThat(Placers.builder().build().chooseGpus(usage, Request.gpus(2))).isEmpty();
  }

  @Test
  void aPlacerTakesFreeRoomAndNoVictims() {
    Placer placer = Placers.builder().build();
    ClusterSnapshot snapshot = running(job("low", 2));
    Plan first = placer.place(snapshot, job("first", 2).build());
    assertThat(places(first.assignments())).containsExactly("n1[2, 3]");
    Explanation why =
        placer
            .place(snapshot.with(first), job("second", 2).priority(9).build())
            .whyNot()
            .orElseThrow();
    assertThat(why.message()).isEqualTo("There is no room: of 1 node, 1 short of gpu.");
  }

  @Test
  void twoPreemptorsNeverClaimTheSameRoom() {
    ClusterSnapshot snapshot = running(job("a", 2), job("b", 2).priority(1));
    Plan first = PLANNER.plan(snapshot, job("first", 2).priority(5).build());
    Plan second = PLANNER.plan(snapshot.with(first), job("second", 2).priority(5).build());
    Plan third =
        PLANNER.plan(snapshot.with(first).with(second), job("third", 1).priority(5).build());
    assertThat(victims(first)).containsExactly("a");
    assertThat(victims(second)).containsExactly("b");
    assertThat(third.isFeasible()).isFalse();
  }

  @Test
  void anOwnerKeepsItsReservationAndStartsFromItOnceItsVictimIsGone() {
    Workload high = job("high", 2).priority(5).build();
    ClusterSnapshot snapshot = running(job("a", 2), job("b", 2).priority(1));
    Plan plan = PLANNER.plan(snapshot, high);
    Plan again = PLANNER.plan(snapshot.with(plan), high);
    assertThat(again.victims()).isEmpty();
    assertThat(again.reservation()).isEqualTo(plan.reservation());
    assertThat(
            PLANNER
                .plan(snapshot.with(plan).without(AllocationId.of("a")), high)
                .allocation()
                .orElseThrow()
                .assignments())
        .isEqualTo(plan.assignments());
  }

  @Test
  void aReservationThatNamesNoDevicesStillHoldsItsRoom() {
    Reservation vague =
        Reservation.builder(job("owner", 3).priority(5).build())
            .assignments(List.of(Assignment.of(0, "n1")))
            .build();
    ClusterSnapshot snapshot = running().toBuilder().reservation(vague).build();
    assertThat(PLANNER.plan(snapshot, job("one", 1).build()).allocation()).isPresent();
    assertThat(PLANNER.plan(snapshot, job("two", 2).build()).whyNot().orElseThrow().reservedFor())
        .containsExactly("owner");
    assertThat(PLANNER.plan(snapshot, job("urgent", 2).priority(9).build()).displaced())
        .extracting(Reservation::workload)
        .containsExactly(vague.workload());
  }

  @Test
  void aWorkloadOutsideTheTreeIsRefusedAsAResult() {
    ClusterSnapshot snapshot = running().toBuilder().queues(tree(queue("a"))).build();
    assertThat(PLANNER.plan(snapshot, job("j", 1).build()).whyNot().orElseThrow().reason())
        .isEqualTo(Reason.UNKNOWN_QUEUE);
  }

  @Test
  void anOwnerKeepsItsReservationThoughOtherRoomWouldNeedFewerToLeave() {
    Sketch cluster =
        Sketch.ofNodes(2, 2)
            .stopping(job("a", 1), "n1")
            .stopping(job("b", 1), "n1")
            .stopping(job("other", 2), "n2")
            .reserved(job("owner", 2).priority(5), "n1", "a", "b");
    assertThat(cluster.awaitedBy(job("owner", 2))).containsExactly("a", "b");
  }

  @Test
  void anOwnerWhoseRoomHasShrunkIsPlannedAfresh() {
    Sketch cluster =
        Sketch.ofNodes(1, 2)
            .stopping(job("a", 1), "n1")
            .running(job("other", 2), 1, "n2")
            .reserved(job("owner", 2).priority(5), "n1", "a");
    assertThat(cluster.awaitedBy(job("owner", 2))).containsExactly("other");
  }

  @Test
  void ofTwoOwnersThatNoLongerFitTogetherTheOneThatAsksStarts() {
    Sketch cluster =
        Sketch.ofNodes(0)
            .reserved(cpu("a", "40").priority(5), "n1")
            .reserved(cpu("b", "40").priority(5), "n1");
    assertThat(cluster.plan(cpu("a", "40")).allocation()).isPresent();
    assertThat(
            cluster
                .running(cpu("fixed", "30").priority(9), 1, "n1")
                .plan(cpu("a", "40"))
                .isFeasible())
        .isFalse();
  }

  @Test
  void anOwnerStartsInItsOwnRoomThoughThePolicyPrefersOther() {
    Plan plan =
        Sketch.ofNodes(1, 1).reserved(job("owner", 1).priority(5), "n2").plan(job("owner", 1));
    assertThat(places(plan.assignments())).containsExactly("n2[0]");
  }

  @Test
  void aPlannedAllocationGetsAnIdThatIsNotInUse() {
    Workload workload = job("w", 1).build();
    ClusterSnapshot snapshot = running();
    for (String id : List.of("w", "w#2", "w#3")) {
      Plan plan = PLANNER.plan(snapshot, workload);
      assertThat(plan.allocation().orElseThrow().id()).hasToString(id);
      snapshot = snapshot.with(plan);
    }
  }

  @Test
  void eachReplicaOfAReservationThatNamesNoDevicesHoldsItsOwn() {
    Reservation vague =
        Reservation.builder(gang("owner", 2, 2).priority(5).build())
            .assignments(List.of(Assignment.of(0, "n1"), Assignment.of(1, "n1")))
            .waitsFor(List.of(AllocationId.of("victim")))
            .build();
    ClusterSnapshot snapshot = running(job("victim", 3)).toBuilder().reservation(vague).build();
    assertThat(PLANNER.plan(snapshot, job("one", 1).build()).isFeasible()).isFalse();
  }

  @Test
  void theDefaultPolicyLearnsFromTheWorkInTheSnapshot() {
    Constraints h100 = Constraints.builder().gpuModels("H100").build();
    ClusterSnapshot.Builder snapshot =
        ClusterSnapshot.builder(Instant.EPOCH)
            .node(Node.builder("wanted").gpus(8, "H100", "80Gi").build())
            .node(Node.builder("other").gpus(8, "A100", "80Gi").build())
            .allocation(Allocation.of(job("any", 1).build(), "other", Instant.EPOCH));
    IntStream.range(0, 6)
        .forEach(
            n ->
                snapshot.allocation(
                    Allocation.of(
                        job("choosy" + n, 1).constraints(h100).build(), "wanted", Instant.EPOCH)));
    assertThat(Placers.builder().build().place(snapshot.build(), job("w", 1).build()).assignments())
        .extracting(Assignment::node)
        .containsExactly("other");
  }
}

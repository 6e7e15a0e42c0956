package io.gpusched.scenario;

import static io.gpusched.scenario.Host.gang;
import static io.gpusched.scenario.Host.job;
import static io.gpusched.scenario.Host.node;
import static io.gpusched.scenario.Host.places;
import static io.gpusched.scenario.Host.queue;
import static io.gpusched.scenario.Host.withGpu;
import static org.assertj.core.api.Assertions.assertThat;

import io.gpusched.cluster.Node;
import io.gpusched.core.PreemptionPlanners;
import io.gpusched.placement.ClusterSnapshot;
import io.gpusched.placement.FitTest;
import io.gpusched.placement.Plan;
import io.gpusched.placement.Reason;
import io.gpusched.preemption.VictimVeto;
import io.gpusched.request.GpuClaim;
import io.gpusched.request.Request;
import io.gpusched.resource.Limits;
import io.gpusched.resource.Resources;
import io.gpusched.workload.Workload;
import java.util.List;
import java.util.Set;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

/** Plans in which the first victims that come to hand are not the right ones. */
class VictimChoiceTest {
  private static final Node LARGE = Node.builder("large").gpus(1, "H100", "80Gi").build();

  @Test
  void ofTwoVictimsThatAWideOneMakesSpareTheDearerIsSpared() {
    Sketch cluster =
        Sketch.ofNodes(1, 1, 1, 1)
            .running(job("cheap", 1), 1, "n1")
            .running(job("dear", 1), 2, "n2")
            .running(gang("wide", 2, 1), 9, "n3", "n4")
            .crowded();
    assertThat(cluster.awaitedBy(gang("preemptor", 3, 1))).containsExactly("cheap", "wide");
  }

  @Test
  void aVictimIsSparedIfTheWholeGangCanBeRearrangedWithoutItsRoom() {
    Sketch cluster =
        Sketch.ofNodes(4, 3, 2, 2)
            .running(job("dear", 2), 2, "n3")
            .running(job("cheap", 2), 1, "n4")
            .crowded();
    Workload.Builder mixed = gang("preemptor", 3, 2).replica(Request.gpus(3));
    assertThat(cluster.awaitedBy(mixed)).containsExactly("cheap");
    assertThat(places(cluster.plan(mixed).assignments()))
        .containsExactly("n1[0, 1]", "n1[2, 3]", "n4[0, 1]", "n2[0, 1, 2]");
  }

  @Test
  void aVictimIsSparedIfEqualReplicasCanSwapPlacesToPassTheHostsTest() {
    // Replica 2 may use n1 or n3, and replica 3 only n4. The others may go anywhere.
    FitTest test =
        context ->
            switch (context.replica()) {
              case 2 -> Set.of("n1", "n3").contains(context.node().name());
              case 3 -> context.node().name().equals("n4");
              default -> true;
            };
    ClusterSnapshot cluster =
        Sketch.ofNodes(1, 1, 1, 1, 1)
            .running(job("needless", 1), 1, "n3")
            .running(job("needed", 1), 1, "n4")
            .crowded()
            .build();
    Plan plan =
        PreemptionPlanners.builder()
            .fitTest(test)
            .build()
            .plan(cluster, gang("preemptor", 4, 1).priority(5).build());
    assertThat(plan.victims())
        .extracting(victim -> victim.workload().id())
        .containsExactly("needed");
  }

  @Test
  void workThatIsStoppingBesideAWideVictimSparesAnother() {
    Sketch cluster =
        Sketch.ofNodes(2, 2, 2)
            .running(job("wide", 2).replica(Request.gpus(1)), 9, "n1", "n2")
            .stopping(job("stopping", 1), "n2")
            .running(job("needless", 2), 1, "n3")
            .crowded();
    assertThat(cluster.awaitedBy(gang("preemptor", 2, 2))).containsExactly("wide", "stopping");
  }

  @Test
  void amongTwelveCandidatesOneWideVictimBeatsTwoThatAreEachCheaper() {
    Sketch cluster =
        Sketch.ofNodes(1, 1, 1, 1)
            .running(job("a", 1), 3, "n1")
            .running(job("b", 1), 3, "n2")
            .running(gang("wide", 2, 1), 5, "n3", "n4")
            .bystanders(9, "default");
    assertThat(cluster.awaitedBy(gang("preemptor", 2, 1))).containsExactly("wide");
  }

  @Test
  void oneVictimThatFreesRoomAndQuotaBeatsCheaperOnesForEach() {
    Sketch cluster =
        Sketch.ofNodes(2, 2, 1, 1)
            .queues(queue("a").max(Limits.of("gpu", "4")), queue("b"))
            .running(job("room", 2).queue("b"), 3, "n1")
            .running(job("both", 2).queue("a"), 4, "n2")
            .running(job("quota1", 1).queue("a"), 1, "n3")
            .running(job("quota2", 1).queue("a"), 1, "n4");
    assertThat(cluster.awaitedBy(job("preemptor", 2).queue("a"))).containsExactly("both");
  }

  @Test
  void whenTheCheapestVictimCanBeJoinedByNoOtherSetsWithoutItAreTried() {
    Sketch cluster = Sketch.ofNodes(1, 1, 1).bystanders(17, "default");
    cluster
        .running(job("b", 1), 1, "n2")
        .running(job("c", 1), 1, "n3")
        .running(job("alone", 1).priority(-1), 1, "n1");
    VictimVeto veto =
        set ->
            set.victims().size() > 1
                && set.victims().stream()
                    .anyMatch(victim -> victim.workload().id().equals("alone"));
    Plan plan =
        PreemptionPlanners.builder()
            .victimVeto(veto)
            .build()
            .plan(cluster.build(), gang("preemptor", 2, 1).priority(5).build());
    assertThat(plan.victims())
        .extracting(victim -> victim.workload().id())
        .containsExactly("b", "c");
  }

  @Test
  void aFormerVictimPassesOverACheapNodeThatItMayNotClear() {
    Sketch cluster =
        Sketch.ofNodes(2, 2)
            .queues(queue("default", 3))
            .running(job("small", 1), 1, "n1")
            .running(job("large", 2), 9, "n2")
            .crowded();
    assertThat(cluster.awaitedBy(job("preemptor", 2))).containsExactly("small");
    assertThat(cluster.awaitedBy(job("preemptor", 2).preemptedBefore(true)))
        .containsExactly("large");
  }

  @Test
  void aSliceReclaimsTheDeviceOnWhichItsChargeIsCovered() {
    for (GpuClaim slice : List.of(GpuClaim.memory("8Gi"), GpuClaim.slot())) {
      Sketch cluster =
          Sketch.ofNodes()
              .with(withGpu(node("small", 1).build(), 0, gpu -> gpu.slots(2)))
              .with(withGpu(LARGE, 0, gpu -> gpu.slots(10)))
              .queues(queue("owed").guaranteed(Resources.of("gpu", "0.2")), queue("rest"))
              .running(job("cheap", 1).queue("rest").priority(9), 1, "small")
              .running(job("dear", 1).queue("rest").priority(9), 2, "large");
      assertThat(cluster.awaitedBy(job("preemptor", slice).queue("owed"))).containsExactly("dear");
    }
  }

  @Test
  void withinOneVictimsRoomASliceTakesTheDeviceOnWhichItsChargeIsCovered() {
    Sketch cluster =
        Sketch.ofNodes(1)
            .with(LARGE)
            .queues(queue("owed").guaranteed(Resources.of("gpu", "0.2")), queue("rest"))
            .running(gang("borrower", 2, 1).queue("rest").priority(9), 1, "n1", "large")
            .bystanders(260, "rest");
    Plan plan = cluster.plan(job("preemptor", GpuClaim.memory("8Gi")).queue("owed"));
    assertThat(places(plan.assignments())).containsExactly("large[0]");
  }

  @Test
  void onEqualLostWorkTheFewestVictimsWin() {
    Sketch cluster =
        Sketch.ofNodes(2, 2)
            .running(job("one", 2), 2, "n2")
            .running(job("a", 1), 1, "n1")
            .running(job("b", 1), 1, "n1");
    assertThat(cluster.awaitedBy(job("preemptor", 2))).containsExactly("one");
  }

  @Test
  void onEqualPricesTheNodeThatWasAddedFirstIsCleared() {
    Sketch cluster = Sketch.ofNodes(1, 1, 1, 1).crowded();
    IntStream.of(2, 1, 4, 3).forEach(n -> cluster.running(job("j" + n, 1), 1, "n" + n));
    assertThat(cluster.awaitedBy(gang("preemptor", 2, 1))).containsExactly("j2", "j1");
  }

  @Test
  void aGangWaitsForAsFewStoppingJobsAsItCan() {
    Sketch cluster =
        Sketch.ofNodes(2, 2, 2)
            .stopping(job("a", 1), "n1")
            .stopping(job("b", 1), "n1")
            .stopping(job("c", 2), "n2")
            .stopping(job("d", 2), "n3");
    assertThat(cluster.awaitedBy(gang("preemptor", 2, 2))).containsExactly("c", "d");
  }

  @Test
  void asFewReservationsAsPossibleAreDisplaced() {
    Sketch cluster =
        Sketch.ofNodes(2, 2)
            .reserved(job("a", 1), "n1")
            .reserved(job("b", 1), "n1")
            .reserved(job("one", 2), "n2")
            .crowded();
    assertThat(cluster.plan(job("preemptor", 2)).displaced())
        .extracting(room -> room.workload().id())
        .containsExactly("one");
  }

  @Test
  void roomThatIsBeingVacatedIsPreferredToAReservation() {
    Sketch cluster =
        Sketch.ofNodes(2, 2)
            .stopping(job("beside", 1), "n1")
            .reserved(job("owner", 1), "n1")
            .stopping(job("alone", 2), "n2");
    assertThat(cluster.awaitedBy(job("preemptor", 2))).containsExactly("alone");
  }

  @Test
  void onOneNodeTheLowestTopPriorityIsFoundAmongManySlices() {
    Sketch cluster = Sketch.ofNodes(1);
    for (int i = 0; i < 40; i++) {
      cluster.running(job("j" + i, GpuClaim.share(0.025)).priority(i < 20 ? 0 : 1), 1, "n1");
    }
    assertThat(cluster.plan(job("preemptor", GpuClaim.share(0.5))).victims())
        .hasSize(20)
        .allMatch(victim -> victim.workload().priority() == 0);
  }

  @Test
  void aSetFromWhichOneVictimCouldBeSparedIsNoWayRoundARule() {
    // Alone, "needed" would leave the former victim uncovered. "extra" would only be a sacrifice.
    Sketch cluster =
        Sketch.ofNodes(2, 1)
            .queues(queue("default", 2))
            .running(job("extra", 1), 2, "n2")
            .running(job("needed", 1), 1, "n1");
    assertThat(cluster.plan(job("preemptor", 2).preemptedBefore(true)).isFeasible()).isFalse();
  }

  @Test
  void aSearchThatRunsOutOfBudgetAlsoSaysWhatStoodInItsWay() {
    Sketch cluster =
        Sketch.ofNodes(1, 1)
            .queues(queue("default", 2), queue("lender", 1))
            .running(job("a", GpuClaim.share(0.6)).queue("lender"), 1, "n1")
            .running(job("b", GpuClaim.share(0.6)).queue("lender"), 1, "n2");
    assertThat(cluster.plan(gang("preemptor", 2, 1)).whyNot().orElseThrow().whyNoVictims())
        .contains(Reason.PROTECTED);
    assertThat(cluster.crowded().plan(gang("preemptor", 2, 1)).whyNot().orElseThrow().message())
        .endsWith(
            "The search for victims ran out of budget. Some of the work that it tried is protected by a guarantee.");
  }

  @Test
  void workOutOfReachIsNoCandidateAndWorkWithinItsGuaranteeIsProtected() {
    Sketch cluster =
        Sketch.ofNodes(1)
            .queues(queue("owed", 1), queue("rest"), queue("holder", 1))
            .running(job("covered", 1).queue("holder"), 1, "n1");
    assertThat(
            cluster.plan(job("preemptor", 1).queue("rest")).whyNot().orElseThrow().whyNoVictims())
        .contains(Reason.NO_CANDIDATES);
    assertThat(
            cluster.plan(job("preemptor", 1).queue("owed")).whyNot().orElseThrow().whyNoVictims())
        .contains(Reason.PROTECTED);
  }

  @Test
  void aMixedGangIsRearrangedInItsVictimsRoomUntilItsChargeIsCovered() {
    Sketch cluster =
        Sketch.ofNodes()
            .with(LARGE)
            .with(node("small", 1).build())
            .queues(queue("owed").guaranteed(Resources.of("gpu", "1.2")), queue("rest"))
            .running(gang("borrower", 2, 1).queue("rest").priority(9), 1, "large", "small");
    Plan plan =
        cluster.plan(job("preemptor", 1).replica(Request.of(GpuClaim.memory("8Gi"))).queue("owed"));
    assertThat(places(plan.assignments())).containsExactly("small[0]", "large[0]");
  }
}

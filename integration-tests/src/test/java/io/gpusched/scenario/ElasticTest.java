package io.gpusched.scenario;

import static io.gpusched.scenario.Host.elastic;
import static io.gpusched.scenario.Host.firstFit;
import static io.gpusched.scenario.Host.job;
import static io.gpusched.scenario.Host.node;
import static io.gpusched.scenario.Host.numbers;
import static io.gpusched.scenario.Host.queue;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.gpusched.cluster.Topology;
import io.gpusched.core.Placers;
import io.gpusched.core.PreemptionPlanners;
import io.gpusched.placement.ClusterSnapshot;
import io.gpusched.placement.Placer;
import io.gpusched.placement.Plan;
import io.gpusched.request.Request;
import io.gpusched.resource.Limits;
import io.gpusched.scheduler.Decision;
import io.gpusched.workload.AllocationId;
import io.gpusched.workload.Workload;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;

/** An elastic workload grows into room that nobody waits for, and gives that back first. */
class ElasticTest {
  @Test
  void itGivesUpExactlyWhatACoveredJobNeedsAndGrowsBackAfterwards() {
    Host host =
        Host.of(1, 8, queue("a"), queue("b", 4)).run(elastic("train", 2, 8).queue("a").priority(5));
    assertThat(host.size("train")).isEqualTo(8);

    assertThat(host.submit(job("owed", 3).queue("b")))
        .containsExactly("shrink train[5, 6, 7]", "reserve owed");
    assertThat(host.releaseStopping("train")).startsWith("start reserved owed");

    assertThat(host.release("owed")).containsExactly("grow train[5, 6, 7]");
  }

  @Test
  void twoThatComeTogetherShareTheRoomByTheirGuaranteesAndThenEqually() {
    Host equal = Host.of(1, 8, queue("a"), queue("b"));
    Host owed = Host.of(1, 8, queue("a", 2), queue("b", 5));

    for (Host host : List.of(equal, owed)) {
      assertThat(host.submit(elastic("one", 2, 8).queue("a"), elastic("other", 2, 8).queue("b")))
          .hasSize(2);
      assertThat(host.after(Duration.ofDays(9))).isEmpty();
    }

    assertThat(List.of(equal.size("one"), equal.size("other"))).containsExactly(4, 4);
    assertThat(List.of(owed.size("one"), owed.size("other"))).containsExactly(3, 5);
  }

  @Test
  void aLaterOneOfTheSamePriorityGetsItsMinimumAndThenNothingChanges() {
    Host host = Host.of(1, 8, queue("a"), queue("b")).run(elastic("one", 2, 8).queue("a"));

    assertThat(host.submit(elastic("other", 2, 8).queue("b"))).startsWith("shrink one[6, 7]");
    assertThat(host.releaseStopping("one")).startsWith("start reserved other");

    assertThat(host.after(Duration.ofDays(9))).isEmpty();
    assertThat(host.scheduler.nextWakeUp()).isEmpty();
  }

  @Test
  void itShrinksBeforeEvenLowerWorkIsStoppedWhole() {
    Host host = Host.of(2, 4).run(job("low", 4).priority(-5), elastic("train", 1, 4).priority(3));

    assertThat(host.submit(job("urgent", 2).priority(4)))
        .containsExactly("shrink train[2, 3]", "reserve urgent");
  }

  @Test
  void itStopsWholeIfItsMinimumIsNeededAndNobodyElseLosesAnything() {
    Host host =
        Host.of(2, 4).run(elastic("train", 4, 6), elastic("other", 1, 2).preemptible(false));

    assertThat(host.submit(job("urgent", 4).priority(1)))
        .containsExactly("stop train", "reserve urgent");

    assertThat(((Decision.Preempted) host.last.get(0)).allocation().assignments()).hasSize(6);
    assertThat(host.release("train")).startsWith("start reserved urgent");
    assertThat(host.chargedGpuMillis()).isEqualTo(6000);
  }

  @Test
  void aGuaranteeCoversAsMuchOfItAsOtherWorkLeavesAndLowerWorkTakesNone() {
    Host host = Host.of(1, 8, queue("a", 6), queue("b")).run(elastic("train", 2, 8).queue("a"));

    assertThat(host.submit(job("low", 1).queue("b").priority(-1), job("three", 3).queue("b")))
        .isEmpty();
    assertThat(host.submit(job("two", 2).queue("b")))
        .containsExactly("shrink train[6, 7]", "reserve two");
  }

  @Test
  void growthTakesNoProtectionFromTheOtherWorkOfItsQueue() {
    Host host =
        Host.of(2, 4, queue("a", 5), queue("b", 4))
            .run(job("rigid", 4).queue("a"), elastic("train", 1, 4).queue("a"));

    assertThat(host.submit(job("owed", 4).queue("b"))).isEmpty();

    assertThat(host.submit(job("less", 3).queue("b"))).startsWith("shrink train[1, 2, 3]");
  }

  @Test
  void itLeavesRoomThatAWaiterCouldUseButNotForOneThatCanNeverStart() {
    Host host = Host.of(1, 8).run(job("first", 3), job("second", 3), elastic("train", 2, 8));
    host.submit(job("large", 6), job("never", 9));

    assertThat(host.release("first")).isEmpty();

    host.scheduler.withdraw("large");
    assertThat(host.schedule()).containsExactly("grow train[2, 3, 4]");
  }

  @Test
  void itLeavesQuotaThatAWaiterNeedsAndKeepsToTheMax() {
    Host host = Host.of(1, 8, queue("a").max(Limits.of("gpu", "5")));
    host.run(
        job("first", 2).queue("a"),
        job("second", 2).queue("a"),
        elastic("train", 1, 8).queue("a").priority(1));
    host.submit(job("large", 4).queue("a"));

    assertThat(host.release("first")).isEmpty();
    assertThat(host.release("second")).containsExactly("start large");
    assertThat(host.release("large")).containsExactly("grow train[1, 2, 3, 4]");
  }

  @Test
  void itsCountKeepsToItsStep() {
    Host host =
        Host.of(1, 8)
            .run(
                job("other", 1),
                Workload.builder("train").elasticReplicas(2, 8, 2, Request.gpus(1)));
    assertThat(host.size("train")).isEqualTo(6);

    assertThat(host.submit(job("two", 2))).containsExactly("shrink train[4, 5]", "reserve two");
    assertThat(host.releaseStopping("train"))
        .containsExactly("start reserved two", "unreserve two started");
  }

  @Test
  void itPausesItsGrowthBesideAStreamOfShortJobs() {
    Host host = Host.of(1, 4).run(elastic("train", 2, 4));
    List<String> growth = new ArrayList<>();
    for (int job = 0; job < 9; job++) {
      host.submit(job("short", 1));
      host.releaseStopping("train");
      host.clock.advance(Duration.ofSeconds(30));
      growth.addAll(host.release("short"));
    }

    assertThat(growth).hasSize(2);
    assertThat(host.after(Duration.ofMinutes(10))).containsExactly("grow train[3]");
  }

  @Test
  void itStartsInTheRackThatHoldsMostOfItAndGrowsOnlyOnItsModel() {
    Host host =
        Host.of(
            firstFit().topology(Topology.of("rack")),
            node("small", 2).label("rack", "a").build(),
            node("large", 4).label("rack", "b").build(),
            node("other", 0).gpus(2, "V100", "16Gi").label("rack", "b").build());

    host.run(elastic("train", 1, 4));
    assertThat(host.where("train")).allMatch(place -> place.startsWith("large"));
    host.release("train");

    assertThat(host.run(elastic("more", 1, 8)).where("more"))
        .hasSize(6)
        .noneMatch(place -> place.startsWith("other"));
  }

  @Test
  void eachGroupHasItsOwnMinimum() {
    Request launcher = Request.builder().cpu("1").build();
    Host host =
        Host.of(1, 4)
            .run(
                Workload.builder("train").replica(launcher).elasticReplicas(1, 8, Request.gpus(1)));

    assertThat(numbers(host.allocation("train").assignments())).containsExactly(0, 1, 2, 3, 4);
    assertThat(host.submit(job("three", 3))).startsWith("shrink train[2, 3, 4]");
  }

  @Test
  void itDoesNotGrowWhileItHasALostReplica() {
    Host host = Host.of(1, 2).run(elastic("train", 1, 4));
    host.scheduler.removeNode("n1");

    assertThat(host.put(node("n2", 4).build())).containsExactly("lost train n1[]");
  }

  @Test
  void oneWhoseReplicasFinishIsGivenNoMore() {
    Host host = Host.of(1, 4).run(elastic("train", 1, 4));
    AllocationId id = host.allocation("train").id();

    for (int replica : List.of(3, 0, 1)) {
      host.scheduler.release(id, replica);
      assertThat(host.schedule()).isEmpty();
    }

    assertThat(numbers(host.allocation("train").assignments())).containsExactly(2);
  }

  @Test
  void aShrinkSurvivesARestartOfTheScheduler() {
    Host host = Host.of(1, 4).run(elastic("train", 1, 4));
    host.submit(job("two", 2));
    Host restarted = host.restarted();
    restarted.scheduler.restore(host.allocation("train"));
    restarted.put(node("n1", 4).build());

    assertThat(restarted.submit(job("two", 2))).containsExactly("reserve two");
    assertThat(restarted.releaseStopping("train")).startsWith("start reserved two");
  }

  @Test
  void thePlannerAloneStartsShrinksAndGrowsIt() {
    Placer placer = Placers.builder().build();
    ClusterSnapshot cluster = Sketch.ofNodes(4).build();
    cluster = cluster.with(placer.place(cluster, elastic("train", 1, 8).build()));
    AllocationId id = cluster.allocations().get(0).id();

    Plan plan = PreemptionPlanners.builder().build().plan(cluster, job("two", 2).build());

    assertThat(plan.victims()).isEmpty();
    assertThat(plan.shrunk().get(0).stoppingReplicas()).containsOnlyKeys(2, 3);
    assertThat(
            PreemptionPlanners.builder()
                .build()
                .plan(cluster.with(plan), job("two", 2).build())
                .shrunk())
        .isEmpty();
    assertThat(placer.grow(cluster.withNode(node("n2", 2).build()), id).assignments()).hasSize(6);
  }

  @Test
  void boundsThatContradictEachOtherAreRefused() {
    assertThatThrownBy(() -> elastic("job", 3, 2))
        .hasMessageContainingAll("minimum", "maximum of 2");
    assertThatThrownBy(() -> Workload.builder("job").elasticReplicas(2, 7, 2, Request.gpus(1)))
        .hasMessageContainingAll("step", "from 2 to 7");
  }
}

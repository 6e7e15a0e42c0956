package io.gpusched.scenario;

import static io.gpusched.scenario.Host.firstFit;
import static io.gpusched.scenario.Host.gang;
import static io.gpusched.scenario.Host.job;
import static io.gpusched.scenario.Host.node;
import static io.gpusched.scenario.Host.places;
import static io.gpusched.scenario.Host.queue;
import static io.gpusched.scenario.Host.tree;
import static org.assertj.core.api.Assertions.assertThat;

import io.gpusched.cluster.Node;
import io.gpusched.core.Policies;
import io.gpusched.placement.ClusterSnapshot;
import io.gpusched.placement.Plan;
import io.gpusched.placement.Reason;
import io.gpusched.request.GpuClaim;
import io.gpusched.request.Request;
import io.gpusched.resource.Limits;
import io.gpusched.scheduler.Decision;
import io.gpusched.workload.Allocation;
import io.gpusched.workload.Constraints;
import io.gpusched.workload.Workload;
import java.time.Duration;
import java.time.Instant;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class PreemptionTest {
  private static final Duration MINUTE = Duration.ofMinutes(1);

  @Test
  void aFullParentStillGetsVictimsAndAReservationInOneStep() {
    Host host =
        Host.of(
            1,
            8,
            queue("org")
                .max(Limits.of("gpu", "8"))
                .child(queue("a", 4).build())
                .child(queue("b", 4).build()));
    host.submit(4, job("b", 2).queue("org.b"));

    assertThat(host.submit(job("preemptor", 4).queue("org.a")))
        .containsExactly("stop b3", "stop b4", "reserve preemptor");
    assertThat(host.release("b3")).isEmpty();
    assertThat(host.submit(job("third", 1).queue("org.b"))).isEmpty();
    assertThat(host.scheduler.explain("third").reservedFor()).containsExactly("preemptor");
    assertThat(host.release("b4"))
        .containsExactly("start reserved preemptor", "unreserve preemptor started");
  }

  @Test
  void oneVictimIsEnoughForOneGpu() {
    Host host = Host.of(1, 11);
    host.submit(11, job("low", 1).priority(10));
    assertThat(host.submit(job("high", 1).priority(100)))
        .containsExactly("stop low11", "reserve high");
  }

  @Test
  void noOneIsStoppedUnlessTheWholeGangGetsRoom() {
    Host host =
        Host.of(2, 4)
            .run(
                job("borrower", 4).queue("other"),
                job("pinned", 4).queue("other").preemptible(false));
    host.scheduler.setQueues(Host.tree(queue("owed", 8), queue("other")));
    assertThat(host.submit(gang("gang", 2, 4).queue("owed"))).isEmpty();
    assertThat(host.whyNoVictims("gang")).isEqualTo(Reason.NO_ROOM);
  }

  @Test
  void oneSliceMakesRoomForOneSlice() {
    Host host = Host.of(1, 1);
    host.submit(4, job("low", GpuClaim.memory("4Gi")));
    assertThat(host.submit(job("high", GpuClaim.memory("4Gi")).priority(1)))
        .containsExactly("stop low4", "reserve high");
  }

  @Test
  void freeRoomCountsFirstAndIsReservedToo() {
    Host host = Host.of(1, 4).run(job("low", 2));
    assertThat(host.submit(job("high", 4).priority(1))).containsExactly("stop low", "reserve high");
    assertThat(host.submit(job("small", 1))).isEmpty();
    assertThat(host.why("small")).isEqualTo(Reason.RESERVED_FOR_OTHERS);
  }

  @Test
  void equalsWithNoGuaranteeDoNotPreemptEachOther() {
    Host host = Host.of(1, 4).run(job("a", 4).queue("a"));
    assertThat(host.submit(job("b", 1).queue("b"))).isEmpty();
    assertThat(host.whyNoVictims("b")).isEqualTo(Reason.NO_CANDIDATES);
  }

  @Test
  void aGangGoesWhole() {
    Host host =
        Host.of(2, 4, queue("owed", 4), queue("other")).run(gang("gang", 2, 4).queue("other"));
    assertThat(host.submit(job("one", 1).queue("owed")))
        .containsExactly("stop gang", "reserve one");
    assertThat(((Decision.Preempted) host.last.get(0)).allocation().assignments()).hasSize(2);
  }

  @Test
  void equalJobsRunInWaves() {
    Host host = Host.of(3, 4);
    assertThat(host.submit(24, job("j", 1))).hasSize(12);
    assertThat(
            host.release(
                IntStream.rangeClosed(1, 12).mapToObj(n -> "j" + n).toArray(String[]::new)))
        .hasSize(12);
    assertThat(host.scheduler.stats().preemptedTotal()).isZero();
  }

  @Test
  void aVictimDoesNotWinItsRoomBack() {
    Host host = Host.of(1, 6, queue("a", 3), queue("e")).run(job("e", 1).queue("e"));
    host.submit(5, job("a", 1).queue("a").priority(5));
    assertThat(host.submit(job("more", 1).queue("a").priority(5)))
        .containsExactly("stop e", "reserve more");
    host.scheduler.release(host.allocation("e").id());
    assertThat(host.submit(job("e", 1).queue("e")))
        .containsExactly("start reserved more", "unreserve more started");
  }

  @Test
  void thePreemptorWaitsForItsSlowestVictimAndPreemptsNoMore() {
    Host host = Host.of(1, 8).run(job("quick", 4), job("slow", 4));
    assertThat(host.submit(job("p", 8).priority(1)))
        .containsExactly("stop quick", "stop slow", "reserve p");
    host.clock.advance(Duration.ofSeconds(1));
    assertThat(host.release("quick")).isEmpty();
    assertThat(host.submit(job("quick", 4))).isEmpty();
    assertThat(host.scheduler.explain("p").message())
        .isEqualTo("It has reserved room on n1, and waits for the release of slow.");
    host.clock.advance(Duration.ofSeconds(29));
    assertThat(host.release("slow")).startsWith("start reserved p");
    assertThat(host.scheduler.stats().preemptedTotal()).isEqualTo(2);
  }

  @Test
  void theCheapestRackIsClearedForAGang() {
    Host host =
        Host.of(
            firstFit(),
            Stream.of("a1", "a2", "b1", "b2")
                .map(name -> node(name, 4).label("rack", name.substring(0, 1)).build())
                .toArray(Node[]::new));
    host.run(
        job("a1", 4), job("a2", 4).priority(2), job("b1", 4).priority(1), job("b2", 4).priority(1));
    assertThat(
            host.submit(
                gang("gang", 2, 4)
                    .priority(5)
                    .constraints(Constraints.builder().sameLabel("rack").build())))
        .containsExactly("stop b1", "stop b2", "reserve gang");
    assertThat(host.release("b1", "b2")).startsWith("start reserved gang");
  }

  @Test
  void resourcesThatNoGuaranteeNamesDoNotStandInTheWay() {
    Host host = Host.of(1, 2, queue("owed", 2), queue("other"));
    host.submit(
        2,
        Workload.builder("b")
            .queue("other")
            .replica(Request.builder().gpus(1).memory("20Gi").build()));
    assertThat(
            host.submit(
                Workload.builder("preemptor")
                    .queue("owed")
                    .replica(Request.builder().gpus(2).memory("10Gi").build())))
        .containsExactly("stop b1", "stop b2", "reserve preemptor");
  }

  @Test
  void aQueueIsNotTheAncestorOfOneWhoseNameItBegins() {
    Host host = Host.of(1, 4, queue("a", 2).fence(true), queue("ab")).run(job("ab", 4).queue("ab"));
    assertThat(host.submit(job("a", 2).queue("a").priority(9))).isEmpty();
    assertThat(host.scheduler.queueStats().get("a").allocated().isEmpty()).isTrue();
  }

  @Test
  void preemptionsStopWhenPriorityAndGuaranteePullAgainstEachOther() {
    assertThat(
            preemptionsUntilCalm(
                Host.of(1, 8, queue("a", 4), queue("b")),
                job("a4", 4).queue("a"),
                job("a8", 8).queue("a").priority(10),
                job("b8", 8).queue("b").priority(50)))
        .isLessThan(10);
    assertThat(
            preemptionsUntilCalm(
                Host.of(1, 4, queue("a", 1), queue("b")),
                job("a1", 1).queue("a"),
                job("a2", 2).queue("a"),
                job("b4", 4).queue("b").priority(1)))
        .isLessThan(10);
  }

  /** Submits in reverse, one at a time, and sends each victim straight back. */
  private static long preemptionsUntilCalm(Host host, Workload.Builder... workloads) {
    for (int i = workloads.length - 1; i >= 0; i--) {
      host.submit(workloads[i]);
      for (int round = 0; round < 100 && host.scheduler.stats().stopping() > 0; round++) {
        for (Allocation victim : host.scheduler.snapshot().allocations()) {
          if (victim.isStopping()) {
            host.scheduler.release(victim.id());
            host.scheduler.submit(victim.workload());
          }
        }
        host.schedule();
      }
    }
    return host.scheduler.stats().preemptedTotal();
  }

  @Test
  void aGuaranteeProtectsAgainstAnyPriority() {
    Host host = Host.of(1, 4, queue("a", 4), queue("b", 3));
    host.submit(4, job("b", 1).queue("b"));
    assertThat(host.submit(job("two", 2).queue("a").priority(99))).isEmpty();
    assertThat(host.whyNoVictims("two")).isEqualTo(Reason.PROTECTED);
    assertThat(host.submit(job("one", 1).queue("a").priority(-5)))
        .containsExactly("stop b4", "reserve one");
  }

  @Test
  void anUrgentJobLargerThanItsGuaranteeDisplacesItsOwnTeamOnItsFirstAttemptOnly() {
    Host host = Host.of(1, 8, queue("a", 4)).run(job("covered", 4).queue("a"));
    assertThat(host.submit(job("again", 8).queue("a").priority(1).preemptedBefore(true))).isEmpty();
    assertThat(host.submit(job("first", 8).queue("a").priority(1)))
        .containsExactly("stop covered", "reserve first");
  }

  @Test
  void aFenceKeepsItsOwnWorkInAndNoOneOut() {
    Host host =
        Host.of(1, 2, queue("fenced").fence(true), queue("open"))
            .run(job("inside", 1).queue("fenced").priority(5), job("outside", 1).queue("open"));
    assertThat(host.submit(job("held", 1).queue("fenced").priority(3))).isEmpty();
    assertThat(host.submit(job("in", 2).queue("open").priority(9)))
        .containsExactly("stop inside", "stop outside", "reserve in");
  }

  @Test
  void victimsOnOtherNodesAreTakenWhenOnlyQuotaIsShort() {
    Host host =
        Host.of(2, 4, queue("default").max(Limits.of("gpu", "4")))
            .run(job("low", 2), job("mid", 2).priority(1));
    assertThat(host.submit(job("high", 2).priority(2))).containsExactly("stop low", "reserve high");
    assertThat(host.submit(job("small", 1))).isEmpty();
    assertThat(host.release("low"))
        .containsExactly("start reserved high", "unreserve high started");
  }

  @Test
  void theLowestTopPriorityWinsThenTheLeastLostWorkThenTheFewestVictims() {
    Host host = Host.of(4, 2).run(job("old", 2));
    host.clock.advance(MINUTE);
    host.run(job("half1", 1), job("half2", 1), job("young", 2));
    host.clock.advance(MINUTE);
    host.run(job("newest", 2).priority(1));
    assertThat(host.submit(job("first", 2).priority(5)))
        .containsExactly("stop young", "reserve first");
    assertThat(host.submit(job("second", 2).priority(5)))
        .containsExactly("stop half1", "stop half2", "reserve second");
    assertThat(host.submit(job("third", 2).priority(5)))
        .containsExactly("stop old", "reserve third");
  }

  @Test
  void aCheckpointMakesAVictimCheaper() {
    Host host = Host.of(1, 2).run(job("old", 1));
    host.clock.advance(MINUTE);
    host.run(job("young", 1)).clock.advance(MINUTE);
    host.scheduler.checkpoint(host.allocation("old").id());
    assertThat(host.submit(job("high", 1).priority(1))).startsWith("stop old");
  }

  @Test
  void theHostMaySupplyTheCost() {
    Host host =
        Host.of(firstFit().victimCost(context -> context.victim().workload().id().length()), 1, 3)
            .run(job("dear", 1), job("x", 1), job("dearer", 1));
    assertThat(host.submit(job("high", 1).priority(1))).startsWith("stop x");
  }

  @Test
  void theHostMayVetoASetAndChangeItsMind() {
    int[] budget = {1};
    Host host =
        Host.of(
                firstFit()
                    .victimVeto(
                        context ->
                            context.victims().size() + context.alreadyStopping().size()
                                > budget[0]),
                1,
                2)
            .run(job("a", 1), job("b", 1));
    assertThat(host.submit(job("high", 2).priority(1))).isEmpty();
    assertThat(host.whyNoVictims("high")).isEqualTo(Reason.VETOED);
    budget[0] = 2;
    host.scheduler.reconsider();
    assertThat(host.schedule()).containsExactly("stop a", "stop b", "reserve high");
  }

  @Test
  void theHostsFitTestSeesTheVictimsRemoved() {
    Host host =
        Host.of(firstFit().fitTest(context -> context.neighbors().isEmpty()), 1, 4)
            .run(job("low", 1));
    assertThat(host.submit(job("high", 1).priority(1))).containsExactly("stop low", "reserve high");
  }

  @Test
  void thePreemptorWaitsOutItsDelayAndTheVictimHasItsMinimumRuntime() {
    Host host =
        Host.of(
                1,
                1,
                queue("team")
                    .preemptionDelay(MINUTE)
                    .minRuntime(MINUTE.multipliedBy(3))
                    .child(queue("leaf").build()))
            .run(job("low", 1).queue("team.leaf"));
    assertThat(host.submit(job("high", 1).queue("team.leaf").priority(1))).isEmpty();
    assertThat(host.whyNoVictims("high")).isEqualTo(Reason.PREEMPTION_DELAY);
    assertThat(host.scheduler.nextWakeUp()).contains(Instant.EPOCH.plus(MINUTE));
    assertThat(host.after(MINUTE)).isEmpty();
    assertThat(host.whyNoVictims("high")).isEqualTo(Reason.MIN_RUNTIME);
    assertThat(host.scheduler.nextWakeUp()).contains(Instant.EPOCH.plus(MINUTE.multipliedBy(3)));
    assertThat(host.after(MINUTE.multipliedBy(2))).containsExactly("stop low", "reserve high");
  }

  @Test
  void preemptionCanBeTurnedOffForAWorkloadOrAScheduler() {
    Host host = Host.of(1, 1).run(job("low", 1));
    assertThat(host.submit(job("polite", 1).priority(1).mayPreempt(false))).isEmpty();
    assertThat(host.whyNoVictims("polite")).isEqualTo(Reason.MAY_NOT_PREEMPT);
    assertThat(
            Host.of(firstFit().preemption(false), 1, 1)
                .run(job("low", 1))
                .submit(job("high", 1).priority(1)))
        .isEmpty();
  }

  @Test
  void roomThatIsBeingVacatedIsReservedWithNoNewVictim() {
    Host host = Host.of(2, 4).run(job("large", 4), job("other", 4).priority(1));
    assertThat(host.submit(job("first", 2).priority(5)))
        .containsExactly("stop large", "reserve first");
    assertThat(host.submit(job("second", 2).priority(5))).containsExactly("reserve second");
    assertThat(host.release("large")).contains("start reserved first", "start reserved second");
  }

  @Test
  void aStartThatWouldBePreemptedInTheSameRoundIsNeverMade() {
    Host host = Host.of(1, 2).run(job("busy", 1).queue("b").priority(9));
    assertThat(host.submit(job("low", 1).queue("a"), job("high", 1).queue("b").priority(5)))
        .containsExactly("start high");
    assertThat(host.release("high")).containsExactly("start low");
  }

  @Test
  void aLargeVictimThatFreesEnoughSparesTheSmallOnesChosenBeforeIt() {
    Host host = Host.of(firstFit(), 40, 1);
    host.run(gang("wide", 20, 1)).clock.advance(MINUTE);
    host.submit(20, job("small", 1));
    host.clock.advance(MINUTE);
    assertThat(host.submit(gang("high", 21, 1).priority(1)))
        .hasSize(3)
        .contains("stop wide", "reserve high");
  }

  @Test
  void aLargeClusterStillYieldsItsCheapestNode() {
    Host host = Host.of(300, 2);
    host.submit(300, job("mid", 1).priority(1).policy(Policies.balanced()));
    host.submit(299, job("low", 1));
    assertThat(host.submit(job("high", 2).priority(5)))
        .containsExactly("stop mid300", "reserve high");
  }

  @Test
  void thePolicyChoosesWithinTheRoomThatVictimsLeave() {
    Host host = Host.of(1, 4).run(job("low", 4));
    host.submit(
        job("high", 1).priority(1).devicePolicy(candidate -> candidate.usage().gpu().index()));
    assertThat(places(host.reservation("high").assignments())).containsExactly("n1[3]");
  }

  @Test
  void aGangTakesAFreeRackWhenHundredsOfCandidatesElsewhereHoldItsQuota() {
    Host host =
        Host.of(
            firstFit().queues(tree(queue("default").max(Limits.of("gpu", "300")))),
            node("bare", 300).build(),
            node("racked", 2).label("rack", "a").build());
    host.submit(300, job("low", 1));
    assertThat(
            host.submit(
                gang("gang", 2, 1)
                    .priority(1)
                    .constraints(Constraints.builder().sameLabel("rack").build())))
        .containsExactly("stop low299", "stop low300", "reserve gang");
    assertThat(places(host.reservation("gang").assignments()))
        .containsExactly("racked[0]", "racked[1]");
  }

  @Test
  void eachKindOfReplicaInAMixedGangGetsItsOwnCheapestNode() {
    Host host =
        Host.of(
            firstFit(),
            node("wide", 4).build(),
            node("narrow", 2).build(),
            node("crowded", 300).build());
    host.run(job("four", 4).priority(1), job("two", 2));
    host.submit(300, job("mid", 1).priority(2));
    assertThat(host.submit(job("mixed", 4).replica(Request.gpus(2)).priority(3)))
        .containsExactly("stop four", "stop two", "reserve mixed");
  }

  @Test
  void aPreviewShowsThePlanAndChangesNothing() {
    Host host = Host.of(1, 4).run(job("low", 4));
    ClusterSnapshot before = host.scheduler.snapshot();
    Plan plan = host.scheduler.preview(job("high", 2).priority(1).build());
    assertThat(plan.victims()).containsExactly(host.allocation("low"));
    assertThat(places(plan.assignments())).containsExactly("n1[0, 1]");
    assertThat(host.scheduler.snapshot()).isEqualTo(before);
    assertThat(host.schedule()).isEmpty();
  }
}

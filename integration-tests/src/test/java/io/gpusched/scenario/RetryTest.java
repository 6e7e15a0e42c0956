package io.gpusched.scenario;

import static io.gpusched.scenario.Host.cpu;
import static io.gpusched.scenario.Host.firstFit;
import static io.gpusched.scenario.Host.gang;
import static io.gpusched.scenario.Host.job;
import static io.gpusched.scenario.Host.node;
import static io.gpusched.scenario.Host.queue;
import static io.gpusched.scenario.Host.tree;
import static org.assertj.core.api.Assertions.assertThat;

import io.gpusched.core.Policies;
import io.gpusched.core.Schedulers;
import io.gpusched.request.GpuClaim;
import io.gpusched.request.Request;
import io.gpusched.resource.Limits;
import io.gpusched.workload.Allocation;
import io.gpusched.workload.Constraints;
import io.gpusched.workload.Workload;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

/** A workload that found no room is passed over until a change could help it, and no longer. */
class RetryTest {
  private static final Constraints ONE_RACK = Constraints.builder().sameLabel("rack").build();

  private int victimsWeighed;

  /** Returns settings that count how often a search gets as far as to weigh a victim. */
  private Schedulers.Builder counting() {
    return firstFit().reserveByWaiting(false).victimCost(victim -> ++victimsWeighed);
  }

  private static Workload.Builder fixed(String id, int gpus) {
    return job(id, gpus).preemptible(false);
  }

  @Test
  void aReleaseOnANodeThatStaysTooSmallRepeatsNoSearch() {
    Host host = Host.of(counting(), 2, 2).run(job("low", 2), fixed("a", 1), fixed("b", 1));
    host.submit(gang("gang", 2, 2).priority(1));
    victimsWeighed = 0;
    assertThat(host.release("a")).isEmpty();
    assertThat(victimsWeighed).isZero();
    assertThat(host.release("b")).containsExactly("stop low", "reserve gang");
  }

  @Test
  void aReleaseInARackThatStaysTooSmallRepeatsNoSearch() {
    Host host = Host.of(counting());
    IntStream.range(0, 4)
        .forEach(n -> host.put(node("n" + n, 2).label("rack", "r" + n / 2).build()));
    host.run(job("low", 2), fixed("a", 2), fixed("b", 2), fixed("c", 2));
    host.submit(gang("gang", 2, 2).priority(1).constraints(ONE_RACK));
    victimsWeighed = 0;
    assertThat(host.release("b")).isEmpty();
    assertThat(victimsWeighed).isZero();
    assertThat(host.release("c")).containsExactly("start gang");
  }

  @Test
  void aReleaseThatFreesTooFewCoresOrPlacesForAGangRepeatsNoSearch() {
    Request cores = Request.builder().cpu("40").build();
    Constraints apart = Constraints.builder().maxPerNode(1).build();
    for (Workload.Builder gang :
        List.of(
            Workload.builder("gang").replicas(3, cores), gang("gang", 3, 1).constraints(apart))) {
      Request all = Request.builder().cpu("64").gpus(4).build();
      Host host = Host.of(counting(), 3, 4);
      host.run(
          Workload.builder("low").replica(all),
          Workload.builder("a").replica(all).preemptible(false),
          Workload.builder("b").replica(all).preemptible(false));
      host.submit(gang.priority(1));
      victimsWeighed = 0;
      assertThat(host.release("a")).isEmpty();
      assertThat(victimsWeighed).isZero();
      assertThat(host.release("b")).containsExactly("stop low", "reserve gang");
    }
  }

  @Test
  void aReleaseOnANodeThatAConstraintRulesOutRepeatsNoSearch() {
    Host host =
        Host.of(counting(), node("n1", 2).label("pool", "x").build(), node("n2", 4).build());
    host.run(job("low", 2), fixed("a", 4));
    host.submit(
        gang("gang", 2, 2)
            .priority(1)
            .constraints(Constraints.builder().nodeLabel("pool", "x").build()));
    victimsWeighed = 0;
    assertThat(host.release("a")).isEmpty();
    assertThat(victimsWeighed).isZero();
  }

  @Test
  void aMixedGangIsTriedWhenRoomAppearsForAnyOfItsReplicas() {
    Host host =
        Host.of(counting(), node("n1", 2).build(), node("n2", 1).build(), node("n3", 0).build());
    host.run(
        job("low", 2),
        fixed("a", 1),
        cpu("b", "64").preemptible(false).policy(Policies.balanced()));
    host.submit(job("mixed", 2).replica(Request.gpus(1)).priority(1));
    victimsWeighed = 0;
    assertThat(host.release("b")).isEmpty();
    assertThat(victimsWeighed).isZero();
    assertThat(host.release("a")).containsExactly("stop low", "reserve mixed");
  }

  @Test
  void aWorkloadReclaimsOnceAReleaseElsewhereLeavesItCovered() {
    Host host =
        Host.of(
            firstFit().queues(tree(queue("a", 2), queue("b"))),
            node("n1", 1).build(),
            node("n2", 2).build());
    host.run(job("own", 1).queue("a"), job("borrower", 2).queue("b"));
    assertThat(host.submit(job("preemptor", 2).queue("a"))).isEmpty();
    assertThat(host.release("own")).containsExactly("stop borrower", "reserve preemptor");
  }

  @Test
  void aWorkloadReclaimsOnceAStartElsewhereEndsAProtection() {
    Host host =
        Host.of(
            firstFit().queues(tree(queue("a", 2), queue("b", 2))),
            node("n1", 2).build(),
            node("n2", 1).build());
    host.run(job("covered", 2).queue("b"));
    assertThat(host.submit(job("preemptor", 2).queue("a"))).isEmpty();
    assertThat(host.submit(job("more", 1).queue("b")))
        .containsExactly("start more", "stop covered", "reserve preemptor");
  }

  @Test
  void aWorkloadAtItsMaxStartsOnceAReleaseElsewhereFreesQuota() {
    for (GpuClaim claim : List.of(GpuClaim.whole(1), GpuClaim.memory("16Gi"))) {
      Host host =
          Host.of(
              firstFit().queues(tree(queue("default").max(Limits.of("gpu", "1.5")))),
              node("n1", 1).build(),
              node("n2", 1).label("pool", "x").build());
      host.run(job("first", 1));
      assertThat(
              host.submit(
                  job("second", claim)
                      .constraints(Constraints.builder().nodeLabel("pool", "x").build())))
          .isEmpty();
      assertThat(host.release("first")).containsExactly("start second");
    }
  }

  @Test
  void aVetoIsAskedAgainOnceWorkElsewhereHasStopped() {
    Host host =
        Host.of(
            firstFit().victimVeto(set -> !set.alreadyStopping().isEmpty()),
            node("n1", 2).build(),
            node("n2", 1).build());
    host.run(job("low", 2), job("leaving", 1));
    host.scheduler.markStopping(host.allocation("leaving").id());
    assertThat(host.submit(job("high", 2).priority(1))).isEmpty();
    assertThat(host.release("leaving")).containsExactly("stop low", "reserve high");
  }

  @Test
  void backfillBeginsOnceAReleaseElsewhereGivesTheRoomADueTime() {
    Host host = Host.of(firstFit(), node("n1", 2).build(), node("n2", 2).build());
    host.run(job("timed", 1).timeLimit(Duration.ofHours(1)), job("endless", 2));
    host.submit(gang("large", 2, 2));
    assertThat(host.after(Duration.ofMinutes(10))).containsExactly("reserve large");
    Constraints onFirst =
        Constraints.builder().nodeFilter(node -> node.name().equals("n1")).build();
    assertThat(
            host.submit(
                job("short", 1)
                    .timeLimit(Duration.ofMinutes(5))
                    .preemptible(false)
                    .constraints(onFirst)))
        .isEmpty();
    assertThat(host.release("endless")).containsExactly("backfill short");
  }

  @Test
  void noReleaseIsMissedAmongHundredsBetweenTwoRounds() {
    Host host = Host.of(firstFit(), node("n1", 1).build(), node("n2", 0).build());
    host.run(job("gpu", 1)).submit(300, job("cpu", 0).policy(Policies.balanced()));
    host.submit(job("waiter", 1));
    host.scheduler.release(host.allocation("gpu").id());
    assertThat(
            host.release(
                IntStream.rangeClosed(1, 300).mapToObj(n -> "cpu" + n).toArray(String[]::new)))
        .containsExactly("start waiter");
  }

  @Test
  void whatAVictimFreesBeyondThePreemptorsNeedGoesToTheFirstInLine() {
    Host host = Host.of(1, 2).run(job("low", 2));
    host.submit(job("first", 1).priority(9).mayPreempt(false));
    assertThat(host.submit(job("preemptor", 1).priority(5), job("last", 1)))
        .containsExactly("stop low", "reserve preemptor", "reserve first");
  }

  @Test
  void aProtectionEndsByALaterStartOfTheRoundToo() {
    Host host =
        Host.of(
            firstFit().queues(tree(queue("a", 2), queue("b", 2), queue("c", 1))),
            node("n1", 2).build(),
            node("n2", 1).build());
    host.run(job("covered", 2).queue("b"));
    host.submit(job("preemptor", 2).queue("a"));
    assertThat(host.submit(job("unrelated", 0).queue("c"), job("more", 1).queue("b")))
        .containsExactly("start unrelated", "start more", "stop covered", "reserve preemptor");
  }

  @Test
  void aWorkloadReclaimsOnceRestoredWorkEndsAProtection() {
    Host host = Host.of(1, 2, queue("a", 2), queue("b", 2)).run(job("covered", 2).queue("b"));
    assertThat(host.submit(job("preemptor", 2).queue("a"))).isEmpty();
    host.scheduler.restore(
        Allocation.of(job("found", 1).queue("b").build(), "elsewhere", Instant.EPOCH));
    assertThat(host.schedule()).containsExactly("stop covered", "reserve preemptor");
  }

  @Test
  void anOwnerByWaitingPreemptsOnceOnlyVictimsAreLeftInItsRoom() {
    Host host = Host.of(1, 2).run(job("low", 1), fixed("fixed", 1));
    host.submit(job("large", 2).priority(1));
    assertThat(host.after(Duration.ofMinutes(10))).containsExactly("reserve large");
    host.scheduler.reconsider();
    host.schedule();
    assertThat(host.release("fixed"))
        .containsExactly("stop low", "unreserve large replaced", "reserve large");
  }

  @Test
  void reservedRoomThatAWorkloadMayNeitherBorrowNorTakeRepeatsNoSearch() {
    Host host = Host.of(counting(), 2, 2).run(job("low", 2), job("a", 1), job("b", 1));
    assertThat(
            host.submit(
                job("owner", 2)
                    .priority(9)
                    .constraints(
                        Constraints.builder()
                            .nodeFilter(node -> node.name().equals("n2"))
                            .build())))
        .containsExactly("stop a", "stop b", "reserve owner");
    host.submit(gang("gang", 2, 2).priority(1));
    victimsWeighed = 0;
    assertThat(host.release("a")).isEmpty();
    assertThat(victimsWeighed).isZero();
  }

  @Test
  void aReleaseThatCameWhileAWorkloadWasUncoveredCountsOnceItIsCoveredAgain() {
    Host host =
        Host.of(
            firstFit().queues(tree(queue("a", 2), queue("b"))),
            node("n1", 2).build(),
            node("n2", 1).build());
    host.run(job("borrower", 1).queue("b"), fixed("fixed", 1).queue("b"));
    assertThat(host.submit(job("preemptor", 2).queue("a"))).isEmpty();
    host.run(job("own", 1).queue("a"));
    assertThat(host.release("fixed")).isEmpty();
    assertThat(host.release("own")).containsExactly("stop borrower", "reserve preemptor");
  }
}

package io.gpusched.scenario;

import static io.gpusched.scenario.Host.cpu;
import static io.gpusched.scenario.Host.firstFit;
import static io.gpusched.scenario.Host.job;
import static io.gpusched.scenario.Host.queue;
import static io.gpusched.scenario.Host.tree;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import io.gpusched.core.Schedulers;
import io.gpusched.placement.Explanation;
import io.gpusched.placement.Reason;
import io.gpusched.queue.QueueSpec;
import io.gpusched.resource.Limits;
import io.gpusched.resource.Resources;
import io.gpusched.state.Past;
import io.gpusched.state.State;
import io.gpusched.workload.Allocation;
import io.gpusched.workload.Workload;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Function;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** Queues and users get their share over time. */
class FairShareTest {
  private static final Duration HOUR = Duration.ofHours(1);

  /** Lets each job run for an hour, one at a time, and returns the first letters of their ids. */
  private static String turns(Host host, int count) {
    StringBuilder turns = new StringBuilder();
    while (turns.length() < count) {
      String running = host.scheduler.snapshot().allocations().get(0).workload().id();
      turns.append(running.charAt(0));
      host.after(HOUR);
      host.release(running);
    }
    return turns.toString();
  }

  private static Host twoQueues(Schedulers.Builder settings, int weightOfA) {
    Host host = Host.of(settings.queues(tree(queue("a").weight(weightOfA), queue("b"))), 1, 8);
    host.submit(40, job("a", 8).queue("a"));
    host.submit(40, job("b", 8).queue("b"));
    return host;
  }

  private static Host sharingFairly(int gpus, QueueSpec.Builder... children) {
    QueueSpec.Builder root = queue("root").reclaim(QueueSpec.Reclaim.FAIR_SHARE);
    Stream.of(children).forEach(child -> root.child(child.build()));
    return Host.of(1, gpus, root);
  }

  /** Releases each victim and submits it again, until no one is preempted. Returns the victims. */
  private static List<String> settle(Host host) {
    List<String> victims = new ArrayList<>();
    while (true) {
      List<Allocation> stopping =
          host.scheduler.snapshot().allocations().stream().filter(Allocation::isStopping).toList();
      if (stopping.isEmpty()) {
        return victims;
      }
      for (Allocation victim : stopping) {
        victims.add(victim.workload().id());
        host.scheduler.release(victim.id());
        host.scheduler.submit(victim.workload());
      }
      host.schedule();
    }
  }

  @Test
  void twoEqualQueuesTakeTurnsEvenOnceAllHaveWaitedLongEnoughToReserve() {
    assertThat(turns(twoQueues(firstFit(), 1), 40)).isEqualTo("ab".repeat(20));
  }

  @Test
  void unequalQueuesAreServedInProportionToTheirWeights() {
    assertThat(turns(twoQueues(firstFit(), 3), 40).replace("b", "")).hasSizeBetween(29, 31);
  }

  @Test
  void pastUsageCountsForLongerWithALongerHalfLife() {
    Function<Duration, String> afterALongRunOfA =
        halfLife -> {
          Host host = Host.of(firstFit().halfLife(halfLife), 1, 8).run(job("long", 8).queue("a"));
          host.after(HOUR.multipliedBy(6));
          host.submit(10, job("a", 8).queue("a"));
          host.submit(10, job("b", 8).queue("b"));
          host.release("long");
          return turns(host, 7);
        };
    assertThat(afterALongRunOfA.apply(Duration.ofMinutes(10))).isEqualTo("bababab");
    assertThat(afterALongRunOfA.apply(Duration.ofDays(100))).isEqualTo("bbbbbba");
  }

  @Test
  void aHalfLifeMustBePositive() {
    assertThatIllegalArgumentException()
        .isThrownBy(() -> Schedulers.builder().halfLife(Duration.ZERO))
        .withMessageContaining("halfLife");
  }

  @Test
  void aColleagueGetsTheNextFreeGpuHoweverLongTheOtherUsersJobsHaveWaited() {
    Host host = Host.of(1, 4);
    host.submit(500, job("bulk", 1).user("ann"));
    host.after(HOUR);
    host.submit(job("one", 1).user("bo"));
    assertThat(host.scheduler.explain("bulk9").message()).contains("user bo", "user ann");
    assertThat(host.release("bulk1")).contains("start one");
  }

  @Test
  void priorityComesBeforeTheUsersShare() {
    Host host = Host.of(1, 1).run(job("first", 1).user("ann").priority(1));
    host.submit(job("light", 1).user("bo"), job("urgent", 1).user("ann").priority(1));
    assertThat(host.release("first")).containsExactly("start urgent");
  }

  @Test
  void aUsersCapHoldsAcrossTheLeavesOfAQueueAndIsNamed() {
    Host host =
        Host.of(
                1,
                8,
                queue("lab")
                    .maxPerUser(Limits.of("gpu", "2"))
                    .child(QueueSpec.of("x"))
                    .child(QueueSpec.of("y")))
            .run(job("x1", 1).queue("lab.x").user("ann"), job("y1", 1).queue("lab.y").user("ann"));
    assertThat(
            host.submit(
                job("y2", 1).queue("lab.y").user("ann"), job("other", 2).queue("lab.y").user("bo")))
        .containsExactly("start other");
    Explanation why = host.scheduler.explain("y2");
    assertThat(why.reason()).isEqualTo(Reason.USER_LIMIT);
    assertThat(why.limitingQueue()).contains("lab");
    assertThat(why.message()).contains("user ann", "maxPerUser");
    assertThat(host.release("x1")).containsExactly("start y2");
  }

  @Test
  void aCappedUserPreemptsTheirOwnWorkAndNoOneElses() {
    Host host =
        Host.of(1, 8, queue("default").maxPerUser(Limits.of("gpu", "2")))
            .run(job("own", 2).user("ann"), job("other", 2).user("bo"));
    assertThat(host.submit(job("urgent", 1).user("ann").priority(1)))
        .containsExactly("stop own", "reserve urgent");
  }

  @Test
  void aChildBelowItsShareReclaimsUpToItAndNoMore() {
    Host host = sharingFairly(8, queue("a"), queue("b"));
    host.submit(8, job("a", 1).queue("a"));
    host.submit(8, job("b", 1).queue("b"));
    assertThat(settle(host)).hasSize(4).allMatch(id -> id.startsWith("a"));
    assertThat(host.whyNoVictims("b8")).isEqualTo(Reason.FAIR_SHARE);
  }

  @Test
  void sharesFollowTheWeights() {
    Host host = sharingFairly(8, queue("a"), queue("b").weight(3));
    host.submit(8, job("a", 1).queue("a"));
    host.submit(8, job("b", 1).queue("b"));
    assertThat(settle(host)).hasSize(6);
  }

  @Test
  void workWithoutGpusSharesTheCores() {
    Host host = sharingFairly(0, queue("a"), queue("b"));
    host.submit(4, cpu("a", "16").queue("a"));
    host.submit(4, cpu("b", "16").queue("b"));
    assertThat(settle(host)).hasSize(2);
  }

  @Test
  void byDefaultOnlyGuaranteesAreReclaimed() {
    Host host = Host.of(1, 8, queue("a"), queue("b"));
    host.submit(8, job("a", 1).queue("a"));
    assertThat(host.submit(8, job("b", 1).queue("b"))).isEmpty();
  }

  @Test
  void aVictimKeepsItsPlaceInLine() {
    Host host = Host.of(1, 4).run(job("victim", 4));
    host.submit(3, job("later", 4));
    host.submit(job("urgent", 4).priority(1));
    settle(host);
    assertThat(host.release("urgent")).containsExactly("start victim");
    assertThat(host.allocation("victim").earlierPreemptions()).isEqualTo(1);
  }

  @Test
  void aVictimThatHasJustRestartedIsNotChosenEveryTime() {
    Host host = Host.of(1, 2).run(job("a", 1), job("b", 1));
    List<String> victims = new ArrayList<>();
    for (int round = 0; round < 6; round++) {
      host.after(Duration.ofMinutes(1));
      host.submit(job("urgent" + round, 1).priority(1));
      victims.addAll(settle(host));
      host.release("urgent" + round);
    }
    assertThat(victims).hasSize(6).filteredOn("a"::equals).hasSize(3);
  }

  @Test
  void workThatIsReclaimedAgainAndAgainBacksOffFromBorrowing() {
    Host host =
        Host.of(1, 8, queue("a", 1), queue("b", 7))
            .run(job("steady", 5).queue("b"), job("borrower", 3).queue("a"));
    for (int round = 0; round < 3; round++) {
      host.submit(job("owed" + round, 1).queue("b"));
      assertThat(settle(host)).containsExactly("borrower");
      host.release("owed" + round);
    }
    assertThat(host.why("borrower")).isEqualTo(Reason.BACKING_OFF);
    assertThat(host.scheduler.nextWakeUp()).contains(Instant.EPOCH.plus(HOUR));
    assertThat(host.release("steady")).containsExactly("start borrower");
  }

  @Test
  void aReclaimTakesFromTheQueuesThatAreFurthestAboveTheirShares() {
    for (int jobs : new int[] {1, 6}) {
      Host host = Host.of(1, 16, queue("a", 6), queue("b", 2), queue("c", 2));
      host.submit(8, job("b", 1).queue("b"));
      host.after(HOUR);
      host.submit(8, job("c", 1).queue("c"));
      host.after(Duration.ofMinutes(1));
      host.submit(jobs, job("a", 6 / jobs).queue("a"));
      assertThat(settle(host)).hasSize(6).filteredOn(id -> id.startsWith("b")).hasSize(3);
    }
  }

  @Test
  void aRunOfDaysIsSparedBeforeTheFurthestQueueIsChosen() {
    Host host = Host.of(1, 4, queue("a", 1), queue("b"), queue("c"));
    host.submit(3, job("b", 1).queue("b"));
    host.after(Duration.ofDays(2));
    host.run(job("c", 1).queue("c"));
    assertThat(host.submit(job("a", 1).queue("a"))).containsExactly("stop c", "reserve a");
  }

  @Test
  void aSmallJobGetsItsTurnInAnOldBacklogOfWholeNodes() {
    for (Workload.Builder small :
        List.of(
            job("small", 1).user("colleague"),
            job("small", 1).queue("b"),
            job("small", 1).priority(1))) {
      Host host = Host.of(1, 8);
      host.submit(30, job("large", 8).preemptible(false));
      assertThat(host.after(Duration.ofDays(1))).containsExactly("reserve large2");
      host.submit(small);
      assertThat(host.release("large1")).contains("start small");
    }
  }

  @Test
  void explainNamesTheShareOfOneThatHasReservedAndOnlyWaitsItsTurn() {
    Host host = twoQueues(Host.firstFit(), 1);
    host.after(Duration.ofDays(1));
    assertThat(host.scheduler.explain("a2").message()).containsIgnoringCase("queue b");
  }

  @Test
  void aMinuteOfLongRunsDoesNotDecideWhomAReclaimTakesFrom() {
    Host host = Host.of(1, 16, queue("a", 6), queue("b", 2), queue("c", 2));
    host.submit(10, job("b", 1).queue("b"));
    host.after(Duration.ofMinutes(1));
    host.submit(6, job("c", 1).queue("c"));
    host.after(Duration.ofHours(6));
    assertThat(host.submit(job("a", 4).queue("a")))
        .filteredOn(line -> line.startsWith("stop b"))
        .hasSize(4);
  }

  @Test
  void aTeamThatBorrowsMostGivesBackHoweverManyLeavesItHas() {
    QueueSpec.Builder team = queue("b");
    List.of("w", "x", "y", "z").forEach(leaf -> team.child(QueueSpec.of(leaf)));
    Host host = Host.of(1, 16, queue("a", 2), team, queue("c"));
    List.of("w", "x", "y", "z")
        .forEach(leaf -> host.submit(3, job("b" + leaf, 1).queue("b." + leaf)));
    host.submit(4, job("c", 1).queue("c"));
    assertThat(host.submit(job("a", 2).queue("a")))
        .filteredOn(line -> line.startsWith("stop b"))
        .hasSize(2);
  }

  @Test
  void whatAGuaranteeByModelCoversIsNotBorrowed() {
    Host host =
        Host.of(
            1,
            16,
            queue("a", 2),
            queue("b").guaranteed(Resources.of("gpu/T4", "8")),
            queue("c").guaranteed(Resources.of("gpu/T4", "2")));
    host.submit(6, job("c", 1).queue("c"));
    host.submit(10, job("b", 1).queue("b"));
    assertThat(host.submit(job("a", 2).queue("a")))
        .filteredOn(line -> line.startsWith("stop c"))
        .hasSize(2);
  }

  @Test
  void workOfALeafThatBecameAParentDoesNotDisturbTheRecordOfUsage() {
    Host host = Host.of(1, 2, queue("team")).run(job("old", 1).queue("team"));
    host.scheduler.setQueues(tree(queue("team").child(queue("project").build())));
    host.run(job("new", 1).queue("team.project"));
    host.after(Duration.ofHours(1));
    List<Past.Usage> before = ((State) host.scheduler.state()).past().usages();

    host.scheduler.reconsiderWorkload("old");
    host.schedule();

    assertThat(((State) host.scheduler.state()).past().usages()).isEqualTo(before);
  }
}

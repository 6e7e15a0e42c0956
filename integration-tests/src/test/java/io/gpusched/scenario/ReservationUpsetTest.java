package io.gpusched.scenario;

import static io.gpusched.scenario.Host.firstFit;
import static io.gpusched.scenario.Host.gang;
import static io.gpusched.scenario.Host.job;
import static io.gpusched.scenario.Host.node;
import static io.gpusched.scenario.Host.queue;
import static io.gpusched.scenario.Host.tree;
import static org.assertj.core.api.Assertions.assertThat;

import io.gpusched.placement.Reason;
import io.gpusched.request.Request;
import io.gpusched.resource.Limits;
import io.gpusched.workload.Allocation;
import io.gpusched.workload.AllocationId;
import io.gpusched.workload.Assignment;
import io.gpusched.workload.Workload;
import java.time.Duration;
import java.time.Instant;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import org.junit.jupiter.api.Test;

/** Reservations under the changes that can upset them. */
class ReservationUpsetTest {
  private static final Duration RESERVE_AFTER = Duration.ofMinutes(10);

  private static Allocation on(String node, Workload.Builder workload, String... gpus) {
    Workload built = workload.build();
    return Allocation.builder(AllocationId.of(built.id()), built, Instant.EPOCH)
        .assignment(Assignment.of(0, node, List.of(gpus)))
        .build();
  }

  @Test
  void oneEndsWithItsNode() {
    Host host = Host.of(1, 1).run(job("low", 1));
    host.submit(job("high", 1).priority(1));
    host.scheduler.removeNode("n1");
    assertThat(host.schedule()).containsExactly("lost low n1[]", "unreserve high room-lost");
  }

  @Test
  void oneEndsWhenRestoredWorkTurnsOutToBeInItsRoom() {
    Host host = Host.of(1, 2).run(job("low", 1));
    host.submit(job("high", 2).priority(1));
    host.scheduler.restore(on("n1", job("found", 1).preemptible(false), "1"));
    assertThat(host.schedule()).containsExactly("unreserve high room-lost");
  }

  @Test
  void oneEndsWhenItsOwnerTurnsOutToRunAlready() {
    Host host = Host.of(1, 1).run(job("low", 1));
    host.submit(job("high", 1).priority(1));
    host.scheduler.restore(on("n2", job("high", 1).priority(1), "0"));
    assertThat(host.schedule()).containsExactly("unreserve high started");
    assertThat(host.scheduler.stats().waiting()).isZero();
  }

  @Test
  void oneEndsIfTheHostsTestFailsItAtTheLastMoment() {
    Set<String> barred = new HashSet<>();
    Host host =
        Host.of(firstFit().fitTest(test -> !barred.contains(test.workload().id())), 1, 1)
            .run(job("low", 1));
    host.submit(job("high", 1).priority(1), job("other", 1));
    barred.add("high");
    assertThat(host.release("low")).containsExactly("unreserve high room-lost", "start other");
  }

  @Test
  void whenTwoNoLongerFitTogetherTheOneMadeByPreemptionStartsFirst() {
    Request.Builder cores = Request.builder().cpu("30");
    Host host = Host.of(1, 3).run(job("fixed", 2).preemptible(false), job("low", 1));
    host.submit(Workload.builder("patient").replica(cores.gpus(2).build()));
    assertThat(host.after(RESERVE_AFTER)).containsExactly("reserve patient");
    assertThat(
            host.submit(
                Workload.builder("high")
                    .priority(1)
                    .replica(Request.builder().cpu("30").gpus(1).build())))
        .containsExactly("stop low", "reserve high");
    assertThat(host.put(node("n1", 3).cpu("40").build())).isEmpty();
    assertThat(host.release("low")).contains("start reserved high");
  }

  @Test
  void oneMadeByWaitingOutlastsAStopThatFailed() {
    Host host = Host.of(1, 2).run(job("a", 1), job("b", 1));
    host.submit(job("large", 2));
    host.after(RESERVE_AFTER);
    host.scheduler.markStopping(host.allocation("a").id());
    host.scheduler.stopFailed(host.allocation("a").id());
    assertThat(host.schedule()).isEmpty();
    assertThat(host.why("large")).isEqualTo(Reason.AWAITING_RELEASE);
  }

  @Test
  void eachReleaseOfAwaitedWorkPutsOffTheLapse() {
    Host host = Host.of(1, 3).run(job("a", 1), gang("b", 2, 1));
    host.submit(job("large", 3));
    host.after(RESERVE_AFTER);
    host.after(Duration.ofMinutes(9));
    host.release("a");
    host.submit(job("pinned", 1).preemptible(false));
    assertThat(host.after(Duration.ofMinutes(9))).isEmpty();
    host.scheduler.release(host.allocation("b").id(), 0);
    assertThat(host.after(Duration.ofMinutes(9))).isEmpty();
    assertThat(host.after(Duration.ofMinutes(1)))
        .containsExactly("unreserve large lapsed", "start pinned");
  }

  @Test
  void aHeadThatFoundNoRoomBesideAnOverdueVictimReservesOnceThatHasGone() {
    Host host = Host.of(1, 2).run(job("stuck", 1), job("running", 1));
    host.scheduler.markStopping(host.allocation("stuck").id());
    host.submit(job("large", 2));
    assertThat(host.after(RESERVE_AFTER)).isEmpty();
    assertThat(host.release("stuck")).containsExactly("reserve large");
  }

  @Test
  void aHeadThatFoundNoRoomReservesOnceTheClockGoesBackToBeforeAVictimWasOverdue() {
    Host host = Host.of(1, 2).run(job("stuck", 1), job("running", 1));
    host.submit(job("large", 2));
    host.after(Duration.ofMinutes(9));
    host.scheduler.markStopping(host.allocation("stuck").id());
    assertThat(host.after(RESERVE_AFTER)).isEmpty();
    assertThat(host.after(Duration.ofMinutes(-8))).containsExactly("reserve large");
  }

  @Test
  void workThatItsMaxForbidsIsNotTheHeadUntilTheMaxIsRaised() {
    Host host = Host.of(1, 4, queue("default").max(Limits.of("gpu", "3"))).run(job("running", 2));
    host.submit(job("over", 4), job("within", 3));
    assertThat(host.scheduler.nextWakeUp()).contains(Instant.EPOCH.plus(RESERVE_AFTER));
    host.after(Duration.ofMinutes(5));
    host.scheduler.setQueues(tree(queue("default")));
    host.schedule();
    assertThat(host.after(RESERVE_AFTER)).containsExactly("reserve over");
  }

  @Test
  void workThatItsMaxForbidsDoesNotKeepTheNextFromReserving() {
    Host host = Host.of(1, 4, queue("default").max(Limits.of("gpu", "3"))).run(job("running", 2));
    host.submit(job("over", 4), job("within", 3));
    assertThat(host.after(RESERVE_AFTER)).containsExactly("reserve within");
  }

  @Test
  void theNextOfItsKindLeadsOnceTheHeadIsWithdrawn() {
    Host host = Host.of(1, 2).run(job("running", 1));
    host.submit(2, job("large", 2));
    host.scheduler.withdraw("large1");
    host.schedule();
    assertThat(host.after(RESERVE_AFTER)).containsExactly("reserve large2");
  }

  @Test
  void withNoWaitSetAHeadReservesInTheRoundOfItsArrival() {
    Host host = Host.of(firstFit().reserveAfter(Duration.ZERO), 1, 2).run(job("running", 1));
    assertThat(host.submit(job("large", 2))).containsExactly("reserve large");
  }

  @Test
  void aPreemptorBackfillsWithTheCoresThatItHasReserved() {
    Host host =
        Host.of(firstFit(), node("n1", 2).cpu("2").build(), node("n2", 1).cpu("0").build())
            .run(
                job("victim", 1),
                job("brief", 1).preemptible(false).timeLimit(Duration.ofHours(5)),
                job("long", 1).preemptible(false).timeLimit(Duration.ofHours(10)));
    host.submit(gang("head", 2, 1).preemptible(false));
    assertThat(host.after(RESERVE_AFTER)).containsExactly("reserve head");
    Request request = Request.builder().cpu("2").gpus(1).build();
    assertThat(
            host.submit(
                Workload.builder("urgent")
                    .priority(9)
                    .timeLimit(Duration.ofMinutes(1))
                    .replica(request)))
        .containsExactly("stop victim", "reserve urgent");

    assertThat(host.release("brief")).contains("backfill urgent");
  }
}

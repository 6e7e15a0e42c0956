package io.gpusched.scenario;

import static io.gpusched.scenario.Host.firstFit;
import static io.gpusched.scenario.Host.job;
import static io.gpusched.scenario.Host.node;
import static io.gpusched.scenario.Host.places;
import static io.gpusched.scenario.Host.queue;
import static io.gpusched.scenario.Host.tree;
import static io.gpusched.scenario.Host.withGpu;
import static org.assertj.core.api.Assertions.assertThat;

import io.gpusched.placement.Reason;
import io.gpusched.request.Request;
import io.gpusched.resource.Limits;
import io.gpusched.scheduler.Scheduler;
import io.gpusched.workload.Workload;
import java.time.Duration;
import java.time.Instant;
import java.util.Map;
import java.util.function.Consumer;
import org.junit.jupiter.api.Test;

class ReservationTest {
  private static final Duration RESERVE_AFTER = Duration.ofMinutes(10);
  private static final Duration VICTIM_TIMEOUT = Duration.ofMinutes(5);
  private static final Duration HOUR = Duration.ofHours(1);

  @Test
  void aWorkloadThatCouldPreemptTheOwnerTakesItsReservedRoom() {
    Host host = Host.of(1, 8).run(job("low", 4));
    assertThat(host.submit(job("middle", 6).priority(5)))
        .containsExactly("stop low", "reserve middle");
    assertThat(host.submit(job("high", 3).priority(9)))
        .containsExactly("unreserve middle displaced", "start high");
    assertThat(host.why("middle")).isEqualTo(Reason.NO_ROOM);
  }

  @Test
  void aVictimThatNeverExitsIsGivenUpOnAndStaysBusy() {
    Host host = Host.of(2, 4).run(job("stuck", 4), job("other", 4).priority(1));
    assertThat(host.submit(job("high", 4).priority(5)))
        .containsExactly("stop stuck", "reserve high");
    assertThat(host.scheduler.nextWakeUp()).contains(Instant.EPOCH.plus(VICTIM_TIMEOUT));
    assertThat(host.after(VICTIM_TIMEOUT))
        .containsExactly("unreserve high victim-stayed", "stop other", "reserve high");
    assertThat(host.release("other")).startsWith("start reserved high");
    assertThat(host.submit(job("small", 1).preemptible(false))).isEmpty();
  }

  @Test
  void aVictimThatCouldNotBeStoppedIsLeftAloneForAWhile() {
    Host host = Host.of(1, 1).run(job("low", 1));
    host.submit(job("high", 1).priority(1));
    assertThat(host.scheduler.stopFailed(host.allocation("low").id())).isTrue();
    assertThat(host.schedule()).containsExactly("unreserve high victim-stayed");
    assertThat(host.after(VICTIM_TIMEOUT)).containsExactly("stop low", "reserve high");
  }

  @Test
  void aCoveredJobDisplacesOneReservationMadeByWaitingAndPreemptsThere() {
    Host host =
        Host.of(2, 4, queue("owed", 4), queue("x"), queue("y"))
            .run(job("x1", 4).queue("x"), job("y1", 4).queue("y"));
    host.submit(job("x2", 4).queue("x"), job("y2", 4).queue("y"));
    assertThat(host.after(RESERVE_AFTER)).containsExactly("reserve x2", "reserve y2");
    assertThat(host.submit(job("covered", 4).queue("owed")))
        .containsExactly("unreserve x2 displaced", "stop x1", "reserve covered");
  }

  @Test
  void aReservationHoldsItsOwnRoomAndNoMore() {
    Host host =
        Host.of(1, 4)
            .run(Workload.builder("low").replica(Request.builder().gpus(3).cpu("40").build()));
    host.submit(
        Workload.builder("high").priority(1).replica(Request.builder().gpus(2).cpu("50").build()));
    Request.Builder request = Request.builder().gpus(1).cpu("14");
    assertThat(host.submit(Workload.builder("beside").replica(request.build())))
        .containsExactly("start beside");
    assertThat(host.submit(Workload.builder("core").replica(Request.builder().cpu("1").build())))
        .isEmpty();
  }

  @Test
  void theOwnerStartsSoonerElsewhereIfRoomAppears() {
    Host host = Host.of(1, 4).run(job("low", 4));
    host.submit(job("high", 4).priority(1));
    assertThat(host.put(node("n2", 4).build()))
        .containsExactly("start high", "unreserve high started");
  }

  @Test
  void aReservationEndsWithItsOwnerItsDeviceOrItsQuota() {
    Map<String, Consumer<Scheduler>> causes =
        Map.of(
            "withdrawn", scheduler -> scheduler.withdraw("high"),
            "room-lost",
                scheduler ->
                    scheduler.putNode(withGpu(node("n1", 4).build(), 3, gpu -> gpu.healthy(false))),
            "room-lost ",
                scheduler ->
                    scheduler.setQueues(tree(queue("default").max(Limits.of("gpu", "3")))));
    causes.forEach(
        (reason, cause) -> {
          Host host = Host.of(1, 4).run(job("low", 2));
          host.submit(job("high", 4).priority(1));
          host.submit(job("small", 1));
          cause.accept(host.scheduler);
          assertThat(host.schedule())
              .containsExactly("unreserve high " + reason.strip(), "start small");
        });
  }

  @Test
  void aLargeJobReservesTheRoomThatFreesSoonestAndSoDoesNotStarve() {
    Host host =
        Host.of(3, 2)
            .run(
                job("endless", 1),
                job("a", 1).timeLimit(HOUR),
                job("late", 2).timeLimit(HOUR.multipliedBy(3)),
                job("b", 1).timeLimit(HOUR),
                job("c", 1).timeLimit(HOUR.multipliedBy(2)));
    host.submit(job("large", 2));
    assertThat(host.scheduler.nextWakeUp()).contains(Instant.EPOCH.plus(RESERVE_AFTER));
    assertThat(host.after(RESERVE_AFTER)).containsExactly("reserve large");
    assertThat(places(host.reservation("large").assignments())).containsExactly("n3[0, 1]");
    assertThat(host.reservation("large").dueAt())
        .contains(Instant.EPOCH.plus(HOUR.multipliedBy(2)));
    host.submit(job("small", 1).preemptible(false));
    assertThat(host.release("b")).isEmpty();
    assertThat(host.release("c")).startsWith("start reserved large");
  }

  @Test
  void workThatIsStoppingIsTakenToEndSoonestUntilItOverstays() {
    Map.of(Duration.ofMinutes(9), "n2[0, 1]", Duration.ofMinutes(1), "n1[0, 1]")
        .forEach(
            (stoppedAt, room) -> {
              Host host =
                  Host.of(2, 2)
                      .run(
                          job("hour", 2).timeLimit(HOUR),
                          job("endless", 1),
                          job("soon", 1).timeLimit(HOUR.dividedBy(2)));
              host.submit(job("large", 2));
              host.after(stoppedAt);
              host.scheduler.markStopping(host.allocation("endless").id());
              assertThat(host.after(RESERVE_AFTER.minus(stoppedAt)))
                  .containsExactly("reserve large");
              assertThat(places(host.reservation("large").assignments())).containsExactly(room);
            });
  }

  @Test
  void aReservationDoesNotWaitForWorkThatEndsSoonerBesideItsRoom() {
    Host host =
        Host.of(1, 4)
            .run(job("big", 3).timeLimit(HOUR), job("small", 1).timeLimit(HOUR.dividedBy(2)));
    host.submit(job("large", 3));
    host.after(RESERVE_AFTER);
    assertThat(host.reservation("large").waitsFor()).containsExactly(host.allocation("big").id());
  }

  @Test
  void workThatEndsInTimeBackfillsAndOtherWorkDoesNot() {
    Host host = Host.of(1, 4).run(job("running", 2).timeLimit(HOUR));
    host.submit(job("large", 4));
    host.after(RESERVE_AFTER);
    assertThat(
            host.submit(
                job("unlimited", 1).preemptible(false),
                job("long", 1).preemptible(false).timeLimit(Duration.ofMinutes(51)),
                job("short", 1).timeLimit(Duration.ofMinutes(50))))
        .containsExactly("backfill short");
    assertThat(host.release("running")).isEmpty();
    assertThat(host.release("short")).startsWith("start reserved large");
    assertThat(host.scheduler.stats().backfilledTotal()).isEqualTo(1);
  }

  @Test
  void aReservationBehindEndlessWorkLapsesForWorkThatCannotBeProvisional() {
    Host host = Host.of(1, 4).run(job("endless", 1), job("finite", 1));
    host.submit(job("large", 4));
    assertThat(host.after(RESERVE_AFTER)).containsExactly("reserve large");
    assertThat(host.submit(job("small", 1).preemptible(false))).isEmpty();
    assertThat(host.after(RESERVE_AFTER)).containsExactly("unreserve large lapsed", "start small");
    assertThat(host.after(HOUR)).isEmpty();
    assertThat(host.release("small")).isEmpty();

    assertThat(host.release("finite")).containsExactly("reserve large");
    assertThat(host.scheduler.nextWakeUp())
        .contains(host.clock.instant().plus(RESERVE_AFTER.multipliedBy(2)));
  }

  @Test
  void workThatCanNeverFitReservesNothingAndIsNotTheHead() {
    Host host = Host.of(1, 4).run(job("running", 1));
    host.submit(job("giant", 5), job("large", 4));
    assertThat(host.after(RESERVE_AFTER)).containsExactly("reserve large");
  }

  @Test
  void aJobThatItsOwnQueuesMaxHoldsBackReservesQuota() {
    Host host = Host.of(2, 4, queue("default").max(Limits.of("gpu", "4"))).run(job("running", 1));
    host.submit(job("large", 4));
    assertThat(host.after(RESERVE_AFTER)).containsExactly("reserve large");
    assertThat(host.submit(job("small", 1).preemptible(false))).isEmpty();
    assertThat(host.release("running")).startsWith("start reserved large");
  }

  @Test
  void aReservationByPreemptionReplacesOneByWaiting() {
    Host host =
        Host.of(1, 1, queue("default").minRuntime(Duration.ofMinutes(15))).run(job("low", 1));
    host.submit(job("high", 1).priority(1));
    assertThat(host.after(RESERVE_AFTER)).containsExactly("reserve high");
    assertThat(host.after(Duration.ofMinutes(5)))
        .containsExactly("stop low", "unreserve high replaced", "reserve high");
  }

  @Test
  void anOwnerThatWouldBePreemptedAsItStartsIsDisplacedInstead() {
    Host host = Host.of(1, 1).run(job("low", 1));
    host.submit(job("middle", 1).priority(1));
    host.scheduler.release(host.allocation("low").id());
    assertThat(host.submit(job("high", 1).priority(2)))
        .containsExactly("unreserve middle displaced", "start high");
  }

  @Test
  void reservingByWaitingCanBeTurnedOff() {
    Host host = Host.of(firstFit().reserveByWaiting(false), 1, 2).run(job("running", 1));
    host.submit(job("large", 2));
    assertThat(host.scheduler.nextWakeUp()).isEmpty();
  }
}

package io.gpusched.scenario;

import static io.gpusched.scenario.Host.job;
import static io.gpusched.scenario.Host.queue;
import static org.assertj.core.api.Assertions.assertThat;

import io.gpusched.request.GpuClaim;
import io.gpusched.workload.Reservation;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.Test;

/** A backlog of whole-node jobs gets its share among small jobs: no more, and no less. */
class LargeBacklogShareTest {
  private static final Duration RESERVE_AFTER = Duration.ofMinutes(10);

  /** Queue a has half the GPUs and a tenth of the weight. Its head gathers the node of queue b. */
  private static Host aboveItsShare(int waitersOfB) {
    Host host = Host.of(2, 8, queue("a"), queue("b").weight(9));
    host.submit(2, job("old", 4).queue("b"));
    host.run(job("own", 8).queue("a"));
    host.submit(2, job("large", 8).queue("a"));
    host.after(RESERVE_AFTER.dividedBy(2));
    host.submit(waitersOfB, job("small", 4).queue("b").preemptible(false));
    assertThat(host.after(RESERVE_AFTER.dividedBy(2))).containsExactly("reserve large1");
    return host;
  }

  @Test
  void aQueueThatHasTakenRoomFromOneWithLessDoesNotReserveAgainForAWhile() {
    Host host = aboveItsShare(1);
    assertThat(host.release("old1", "old2"))
        .contains("start reserved large1")
        .doesNotContain("reserve large2");
    assertThat(host.scheduler.explain("large2").message())
        .contains("does not again until " + host.clock.instant().plus(RESERVE_AFTER));
    host.scheduler.withdraw("small1");
    assertThat(host.after(RESERVE_AFTER.minusSeconds(1))).isEmpty();
    assertThat(host.after(Duration.ofSeconds(1))).containsExactly("reserve large2");
  }

  @Test
  void itReservesAgainAtOnceIfTheOtherHasNoWaiters() {
    assertThat(aboveItsShare(0).release("old1", "old2"))
        .contains("start reserved large1", "reserve large2");
  }

  @Test
  void norDoesAWaiterOfAThirdQueueStopIt() {
    Host host = Host.of(1, 8, queue("a"), queue("b"), queue("c"));
    host.submit(2, job("old", 4).queue("b"));
    host.submit(job("hopeless", 9).queue("c"));
    host.submit(2, job("large", 8).queue("a"));
    host.after(RESERVE_AFTER);
    assertThat(host.release("old1", "old2")).contains("start reserved large1", "reserve large2");
  }

  /** Queue a has one node of four and a backlog, and small jobs of queue b have the rest. */
  private static Host belowItsShare() {
    Host host = Host.of(4, 8, queue("a"), queue("b"));
    host.run(job("own", 8).queue("a"));
    host.submit(6, job("old", 4).queue("b"));
    host.submit(5, job("large", 8).queue("a"));
    assertThat(host.after(RESERVE_AFTER)).containsExactly("reserve large1");
    return host;
  }

  @Test
  void aQueueWithLessGathersSeveralNodesOfOneWithMoreUpToTheLimit() {
    Host host = belowItsShare();
    host.submit(job("small", 4).queue("b"));
    assertThat(host.release("old6"))
        .containsExactly("start small", "reserve large2", "reserve large3");
    assertThat(List.of("large2", "large3"))
        .map(host::reservation)
        .map(Reservation::assignments)
        .flatMap(Host::places)
        .allMatch(place -> !place.startsWith("n1"));
  }

  @Test
  void roomThatIsHalfGatheredPassesToTheNextWhenItsOwnerStartsElsewhere() {
    Host host = belowItsShare();
    host.submit(2, job("small", 4).queue("b"));
    host.release("old6");
    assertThat(host.release("old1")).contains("provisional small2");
    assertThat(host.release("own")).contains("start reserved large1");

    assertThat(host.release("large1")).contains("start large2", "reserve large4");

    assertThat(host.release("old2")).contains("stop small2");
    assertThat(host.release("small2")).contains("start reserved large4");
  }

  @Test
  void roomThatIsPassedOnStillStallsBehindWorkThatNeverEnds() {
    Host host = belowItsShare();
    host.submit(job("small", 4).queue("b"));
    host.release("old6");
    host.release("own");
    host.after(RESERVE_AFTER.minusSeconds(1));
    assertThat(host.release("large1")).contains("start large2", "reserve large4");
    List<String> gathered = Host.places(host.reservation("large4").assignments());

    host.after(Duration.ofSeconds(1));

    assertThat(Host.places(host.reservation("large4").assignments())).isNotEqualTo(gathered);
  }

  @Test
  void aWholeGpuIsLargeAmongShares() {
    Host host = Host.of(1, 4, queue("a"), queue("b"));
    host.submit(9, job("half", GpuClaim.share(0.5)).queue("b"));
    host.submit(3, job("whole", 1).queue("a"));
    host.after(RESERVE_AFTER);
    assertThat(host.release("half8")).contains("reserve whole2");
  }

  @Test
  void theNextHeadAvoidsTheWorkThatTheLastOneWaitedForInVain() {
    Host host = Host.of(2, 8).run(job("endless", 1), job("own", 8));
    host.submit(3, job("large", 8));
    host.after(RESERVE_AFTER);
    assertThat(host.reservation("large1").assignments().get(0).node()).isEqualTo("n1");
    host.after(RESERVE_AFTER);

    assertThat(host.release("own")).contains("start reserved large1", "reserve large2");

    assertThat(host.reservation("large2").assignments().get(0).node()).isEqualTo("n2");
  }
}

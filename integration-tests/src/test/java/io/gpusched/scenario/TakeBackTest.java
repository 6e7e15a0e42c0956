package io.gpusched.scenario;

import static io.gpusched.scenario.Host.firstFit;
import static io.gpusched.scenario.Host.job;
import static io.gpusched.scenario.Host.node;
import static org.assertj.core.api.Assertions.assertThat;

import java.time.Duration;
import org.junit.jupiter.api.Test;

/** Nothing is launched only to be preempted by the same round. */
class TakeBackTest {
  private static final Duration RESERVE_AFTER = Duration.ofMinutes(10);

  @Test
  void anOwnerByWaitingIsDisplacedAsItsRoomComesFree() {
    Host host = Host.of(1, 2).run(job("fixed", 1).preemptible(false));
    host.submit(job("patient", 2));
    assertThat(host.after(RESERVE_AFTER)).containsExactly("reserve patient");
    assertThat(host.submit(job("high", 2).priority(1))).isEmpty();
    assertThat(host.release("fixed"))
        .containsExactly(
            "unreserve patient replaced",
            "reserve patient",
            "unreserve patient displaced",
            "start high",
            "reserve patient");
    assertThat(host.release("high")).startsWith("start reserved patient");
  }

  @Test
  void anOwnerThatFindsOtherRoomIsDisplacedThere() {
    Host host =
        Host.of(2, 1).run(job("a", 1).queue("x").priority(9), job("b", 1).queue("x").priority(9));
    host.submit(job("patient", 1).queue("y"));
    assertThat(host.after(RESERVE_AFTER)).containsExactly("reserve patient");
    host.submit(job("high", 1).queue("x").priority(5));
    assertThat(host.release("b"))
        .containsExactly(
            "unreserve patient replaced",
            "reserve patient",
            "unreserve patient displaced",
            "start high",
            "reserve patient");
    assertThat(host.where("high")).containsExactly("n2[0]");
  }

  @Test
  void aStartThatAnotherPreemptionRestsOnStaysOnRecordAsAReservation() {
    Host host = Host.of(firstFit(), node("n1", 2).build(), node("n2", 2).build());
    host.run(job("low", 1).queue("x"), job("busy", 1).queue("x").priority(9));
    assertThat(
            host.submit(
                job("first", 2).queue("y").priority(4),
                job("second", 1).queue("z").priority(3),
                job("third", 2).queue("x").priority(5)))
        .containsExactly(
            "reserve first",
            "stop low",
            "reserve second",
            "unreserve first displaced",
            "start third");
    assertThat(host.scheduler.stats().preemptedTotal()).isEqualTo(1);
  }

  @Test
  void aStartThatAReservationWaitsForIsAnnouncedAndThenStopped() {
    Host host = Host.of(1, 3).run(job("fixed", 1).queue("x").priority(9));
    host.submit(job("large", 3).queue("z"));
    host.after(RESERVE_AFTER);
    assertThat(host.submit(job("small", 2).queue("y"), job("high", 2).queue("x").priority(5)))
        .startsWith("provisional small", "unreserve large displaced", "stop small", "reserve high");
  }
}

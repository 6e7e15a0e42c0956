package io.gpusched.scenario;

import static io.gpusched.scenario.Host.gang;
import static io.gpusched.scenario.Host.job;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.gpusched.core.Placers;
import io.gpusched.placement.Reason;
import io.gpusched.placement.Window;
import io.gpusched.workload.Assignment;
import java.time.Duration;
import java.time.Instant;
import java.util.Map;
import org.junit.jupiter.api.Test;

/** Nodes and GPUs that are set aside are free in time, and are used until then. */
class WindowTest {
  private static final Duration HOUR = Duration.ofHours(1);

  /** Returns a window that begins in an hour and lasts for one. */
  private static Window.Builder soon(Host host, String id) {
    Instant from = host.clock.instant().plus(HOUR);
    return Window.builder(id, from, from.plus(HOUR));
  }

  private static Map<String, Integer> chosen(Host host) {
    return host.scheduler.snapshot().windows().get(0).gpusByNode();
  }

  @Test
  void onlyWorkThatEndsInTimeStartsBeforeItAndTheRestStartsAtItsEnd() {
    Host host = Host.of(Host.firstFit().reserveByWaiting(false), 1, 4);
    host.scheduler.putWindow(soon(host, "upgrade").nodes("n1").build());

    assertThat(
            host.submit(
                job("endless", 1),
                job("long", 1).timeLimit(HOUR.plusSeconds(1)),
                job("short", 1).timeLimit(HOUR)))
        .containsExactly("start short");
    assertThat(host.why("long")).isEqualTo(Reason.SET_ASIDE);
    assertThat(host.scheduler.explain("long").message()).contains("upgrade");
    host.after(HOUR);
    host.release("short");
    assertThat(host.submit(job("during", 1).timeLimit(Duration.ofMinutes(1)))).isEmpty();
    assertThat(host.scheduler.nextWakeUp()).contains(host.clock.instant().plus(HOUR));
    assertThat(host.after(HOUR)).containsExactly("start endless", "start long", "start during");
    assertThat(host.scheduler.snapshot().windows()).isEmpty();
  }

  @Test
  void itsQueueAndThoseBelowRunInIt() {
    Host host = Host.of(1, 4);
    host.scheduler.putWindow(soon(host, "demo").nodes("n1").queue("vision").build());
    assertThat(host.submit(job("other", 1).queue("visionary"), job("own", 1).queue("vision.eval")))
        .containsExactly("start own");
  }

  @Test
  void itStopsNothingAndNamesTheWorkInItsWay() {
    Host host = Host.of(1, 4).run(job("endless", 1), job("short", 1).timeLimit(HOUR));
    assertThat(host.scheduler.putWindow(soon(host, "upgrade").nodes("n1").build()))
        .containsExactly(host.allocation("endless"));
    assertThat(host.after(HOUR)).isEmpty();
  }

  @Test
  void nobodyIsPreemptedForRoomThatIsSetAside() {
    Host host = Host.of(1, 4).run(job("short", 4).timeLimit(HOUR));
    host.scheduler.putWindow(soon(host, "upgrade").nodes("n1").build());
    assertThat(host.submit(job("urgent", 4).priority(1))).isEmpty();
  }

  @Test
  void aReservationEndsOnceItsOwnerCouldNoLongerEndInTime() {
    Host host = Host.of(1, 4).run(job("a", 2), job("b", 2));
    host.scheduler.putWindow(soon(host, "upgrade").nodes("n1").build());
    host.submit(job("large", 4).timeLimit(Duration.ofMinutes(45)));
    assertThat(host.after(Duration.ofMinutes(10))).containsExactly("reserve large");
    assertThat(host.after(Duration.ofMinutes(6))).containsExactly("unreserve large room-lost");
  }

  @Test
  void aNumberOfGpusLeavesTheRestOfANodeToOthers() {
    Host host = Host.of(1, 8);
    host.scheduler.putWindow(soon(host, "demo").gpus(3).queue("vision").build());

    assertThat(host.submit(6, job("other", 1))).hasSize(5);
    assertThat(host.why("other6")).isEqualTo(Reason.SET_ASIDE);
    assertThat(host.submit(job("own", 3).queue("vision"))).containsExactly("start own");
    assertThat(host.release("other1")).containsExactly("start other6");
  }

  @Test
  void urgentWorkPreemptsWithinWhatIsLeftOfTheNode() {
    Host host = Host.of(1, 4).run(job("low", 2));
    host.scheduler.putWindow(soon(host, "demo").gpus(2).build());
    assertThat(host.submit(job("urgent", 2).priority(1)))
        .containsExactly("stop low", "reserve urgent");
    assertThat(host.release("low")).startsWith("start reserved urgent");
  }

  @Test
  void twoQueuesEachGetWhatTheyHaveBooked() {
    Host host = Host.of(1, 8);
    host.scheduler.putWindow(soon(host, "one").gpus(4).queue("a").build());
    host.scheduler.putWindow(soon(host, "two").gpus(2).queue("b").build());
    assertThat(host.submit(8, job("a", 1).queue("a"))).hasSize(6);
    assertThat(host.submit(8, job("b", 1).queue("b"))).hasSize(2);
  }

  @Test
  void itsGpusAreThoseThatAreFreeInTimeAndOthersIfTheyFail() {
    Host host =
        Host.of(4, 4).run(job("endless", 4), gang("short", 2, 4).timeLimit(HOUR), job("half", 2));
    assertThat(host.scheduler.putWindow(soon(host, "demo").gpus(6).build())).isEmpty();
    assertThat(chosen(host)).isEqualTo(Map.of("n2", 4, "n4", 2));

    host.scheduler.removeNode("n2");

    assertThat(chosen(host)).isEqualTo(Map.of("n3", 4, "n4", 2));
  }

  @Test
  void onAFullClusterItGetsTheFirstGpusThatAreReleasedAndGivesUpTheOthers() {
    Host host = Host.of(2, 4).run(job("stays", 4), job("ends", 4));
    host.scheduler.putWindow(soon(host, "demo").gpus(4).queue("vision").build());
    host.submit(job("backlog", 4));

    assertThat(host.release("ends")).isEmpty();

    assertThat(chosen(host)).isEqualTo(Map.of("n2", 4));
    assertThat(host.release("stays")).containsExactly("start backlog");
  }

  @Test
  void ofANodeThatItTakesPartOfOnlyEnoughWorkIsInItsWay() {
    Host host = Host.of(1, 8);
    host.submit(8, job("w", 1));
    assertThat(host.scheduler.putWindow(soon(host, "demo").gpus(1).build()))
        .containsExactly(host.allocation("w8"));
  }

  @Test
  void elasticWorkDoesNotGrowIntoItAndRunningWorkIsNotExtendedIntoIt() {
    Host host = Host.of(2, 1);
    host.scheduler.putWindow(soon(host, "upgrade").nodes("n2").build());
    host.run(Host.elastic("train", 1, 2), job("short", 1).timeLimit(HOUR));

    assertThat(host.size("train")).isEqualTo(1);
    assertThatThrownBy(
            () -> host.scheduler.edit("short", work -> work.timeLimit(HOUR.plusSeconds(1))))
        .hasMessageContaining("window upgrade");
    host.release("short");
    host.scheduler.removeWindow("upgrade");
    assertThat(host.schedule()).containsExactly("grow train[1]");
  }

  @Test
  void thePlacerAloneKeepsToASnapshotsWindows() {
    Host host = Host.of(2, 1);
    host.scheduler.putWindow(soon(host, "upgrade").nodes("n1").build());
    assertThat(
            Placers.builder()
                .build()
                .place(host.scheduler.snapshot(), job("w", 1).build())
                .assignments())
        .extracting(Assignment::node)
        .containsExactly("n2");
  }

  @Test
  void oneThatCannotHoldIsRefusedByName() {
    Host host = Host.of(1, 4, Host.queue("default"));
    host.scheduler.putWindow(soon(host, "first").gpus(3).build());
    Map.of(
            "no node n9", soon(host, "w").nodes("n9"),
            "no queue typo", soon(host, "w").gpus(1).queue("typo"),
            "only 1", soon(host, "w").gpus(2),
            "model H100", soon(host, "w").gpus(1).gpuModel("H100"),
            "either nodes or", soon(host, "w").gpus(1).nodes("n1"))
        .forEach(
            (words, window) ->
                assertThatThrownBy(() -> host.scheduler.putWindow(window.build()))
                    .hasMessageContaining(words));
    assertThat(host.scheduler.snapshot().windows()).hasSize(1);
  }
}

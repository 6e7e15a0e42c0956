package io.gpusched.scenario;

import static io.gpusched.scenario.Host.firstFit;
import static io.gpusched.scenario.Host.gang;
import static io.gpusched.scenario.Host.job;
import static io.gpusched.scenario.Host.queue;
import static org.assertj.core.api.Assertions.assertThat;

import io.gpusched.cluster.Node;
import io.gpusched.core.PreemptionPlanners;
import io.gpusched.placement.ClusterSnapshot;
import io.gpusched.workload.Constraints;
import io.gpusched.workload.Workload;
import java.time.Duration;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** A workload reserves by its own wait, and its room is used while it waits. */
class StarvationTest {
  private static final Duration RESERVE_AFTER = Duration.ofMinutes(10);

  /** Returns one node of 4 GPUs, which "large" has reserved while "running" still has one. */
  private static Host reserved(Host host) {
    host.run(job("running", 1));
    host.submit(job("large", 4));
    assertThat(host.after(RESERVE_AFTER)).containsExactly("reserve large");
    return host;
  }

  private static Workload.Builder on(String model, Workload.Builder job) {
    return job.constraints(Constraints.builder().gpuModels(model).build());
  }

  @Test
  void preemptibleWorkRunsInReservedRoomAndYieldsWhenTheOwnerCanStart() {
    Host host = reserved(Host.of(1, 4));
    assertThat(host.submit(job("guest", 2))).containsExactly("provisional guest");
    assertThat(host.reservation("large").provisional())
        .containsExactly(host.allocation("guest").id());
    assertThat(host.after(Duration.ofDays(30))).isEmpty();
    assertThat(host.release("running"))
        .containsExactly("stop guest", "unreserve large replaced", "reserve large");
    assertThat(host.submit(job("late", 1))).isEmpty();
    assertThat(host.release("guest")).startsWith("start reserved large");
  }

  @Test
  void workGoesToUnreservedRoomIfItCan() {
    Host host = Host.of(firstFit(), Host.node("n1", 4).build(), Host.node("n2", 1).build());
    assertThat(reserved(host).submit(2, job("guest", 1)))
        .containsExactly("start guest1", "provisional guest2");
  }

  @Test
  void noOneIsLetInWhoCouldNotBeStoppedInTime() {
    assertThat(reserved(Host.of(1, 4)).submit(job("guest", 1).preemptible(false))).isEmpty();
    Stream.of(
            Host.of(1, 4, queue("default").provisional(false)),
            Host.of(1, 4, queue("default").minRuntime(Duration.ofMinutes(1))),
            Host.of(firstFit().preemption(false), 1, 4))
        .forEach(host -> assertThat(reserved(host).submit(job("guest", 1))).isEmpty());
  }

  @Test
  void thePlannerAloneTakesProvisionalWorkForItsOwner() {
    Host host = reserved(Host.of(1, 4));
    host.submit(job("guest", 2));
    ClusterSnapshot later = host.scheduler.snapshot().without(host.allocation("running").id());
    assertThat(PreemptionPlanners.builder().build().plan(later, job("large", 4).build()).victims())
        .containsExactly(host.allocation("guest"));
  }

  @Test
  void aLargeJobThatIsStuckOnOneModelDoesNotStopOneForAnother() {
    Host host =
        Host.of(
                firstFit(),
                Node.builder("x").gpus(8, "X", "16Gi").build(),
                Node.builder("y").gpus(8, "Y", "16Gi").build())
            .run(on("X", job("endless", 1)), on("Y", job("stream1", 1)));
    host.submit(on("X", job("stuck", 8)), on("Y", job("second", 8)));
    assertThat(host.after(RESERVE_AFTER)).containsExactly("reserve stuck", "reserve second");
    assertThat(host.submit(on("Y", job("stream2", 1)))).containsExactly("provisional stream2");
    assertThat(host.release("stream1")).contains("stop stream2");
    assertThat(host.release("stream2")).startsWith("start reserved second");
  }

  @Test
  void aReservationThatWaitsForEndlessWorkMovesToOtherRoom() {
    Host host = Host.of(2, 2).run(job("endless", 1), job("a", 1), job("b", 1), job("c", 1));
    host.release("a");
    host.submit(job("large", 2));
    host.after(RESERVE_AFTER);
    assertThat(Host.places(host.reservation("large").assignments())).containsExactly("n1[0, 1]");
    assertThat(host.after(RESERVE_AFTER))
        .containsExactly("unreserve large replaced", "reserve large");
    assertThat(host.release("b", "c")).startsWith("start reserved large");
  }

  @Test
  void aJobReservesInsideTheRoomOfOneThatIsStuck() {
    Host host = Host.of(2, 2).run(job("stream1", 1), job("endless", 2));
    host.submit(gang("stuck", 2, 2), job("medium", 2));
    assertThat(host.after(RESERVE_AFTER)).containsExactly("reserve stuck");
    assertThat(host.after(RESERVE_AFTER)).containsExactly("reserve medium");
    assertThat(host.submit(job("stream2", 1))).containsExactly("provisional stream2");
    assertThat(host.release("stream1")).contains("stop stream2");
    assertThat(host.release("stream2")).startsWith("provisional medium");
    assertThat(host.release("endless")).contains("stop medium");
  }

  @Test
  void workThatWaitsBrieflyAheadOfItDoesNotRestartItsWait() {
    Host host = Host.of(1, 2).run(job("running", 1));
    host.submit(job("large", 2));
    host.after(RESERVE_AFTER.minusMinutes(1));
    host.submit(job("brief", 2).priority(1).mayPreempt(false));
    host.scheduler.withdraw("brief");
    assertThat(host.after(Duration.ofMinutes(1))).containsExactly("reserve large");
  }

  @Test
  void theNextPeerPausesWhenAHeadStartsOutsideItsReservation() {
    Host host = Host.of(1, 2).run(job("a", 1), job("b", 1));
    host.submit(2, job("old", 1));
    assertThat(host.after(RESERVE_AFTER)).containsExactly("reserve old1");
    assertThat(host.release("b")).containsExactly("start old1", "unreserve old1 started");
    assertThat(host.after(RESERVE_AFTER.dividedBy(12))).containsExactly("reserve old2");
  }

  /** Returns a cluster where "large" has reserved n1, and its user has used the most. */
  private static Host withAHead() {
    Host host = Host.of(3, 2);
    host.run(job("first", 2).user("heavy"), job("second", 2).user("heavy"));
    host.run(job("own", 1).user("light"), job("third", 1).user("heavy"));
    host.submit(job("large", 2).user("heavy"));
    assertThat(host.after(RESERVE_AFTER)).containsExactly("reserve large");
    return host;
  }

  @Test
  void aHeadGetsFreeRoomBeforeSmallerWorkThatCameLately() {
    Host host = withAHead();
    host.submit(job("small", 1).user("light"));
    assertThat(host.release("second")).containsExactly("start large", "unreserve large started");
  }

  @Test
  void aHeadDoesNotPassAUserWithNothingRunningOrWorkAsLarge() {
    for (Workload.Builder other :
        List.of(job("other", 1).user("new"), job("other", 2).user("light"))) {
      Host host = withAHead();
      host.submit(other);
      assertThat(host.release("second")).containsExactly("start other");
    }
  }

  @Test
  void queuesThatReclaimReserveOnlySoMuchAtOnceAndOldestFirst() {
    Host host = Host.of(5, 8, queue("a", 1), queue("b", 1), queue("c", 1), queue("d", 1));
    host.submit(10, job("running", 4).queue("a"));
    for (String queue : List.of("a", "b", "c", "d")) {
      host.submit(job("large-" + queue, 8).queue(queue));
    }
    assertThat(host.after(RESERVE_AFTER))
        .containsExactly("reserve large-a", "reserve large-b", "reserve large-c");
    host.scheduler.withdraw("large-a");
    assertThat(host.schedule()).endsWith("reserve large-d");
  }
}

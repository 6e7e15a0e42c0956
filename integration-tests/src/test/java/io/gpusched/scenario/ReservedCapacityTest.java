package io.gpusched.scenario;

import static io.gpusched.scenario.Host.cpu;
import static io.gpusched.scenario.Host.gang;
import static io.gpusched.scenario.Host.job;
import static io.gpusched.scenario.Host.node;
import static io.gpusched.scenario.Host.queue;
import static org.assertj.core.api.Assertions.assertThat;

import io.gpusched.resource.Limits;
import io.gpusched.workload.Constraints;
import io.gpusched.workload.Workload;
import java.time.Duration;
import org.junit.jupiter.api.Test;

/** Reservations keep what the work that they wait for will not give them, and no more. */
class ReservedCapacityTest {
  private static Workload.Builder owner(String id, String cores) {
    return cpu(id, cores).priority(9);
  }

  private static void assertFreeCores(Sketch cluster, int cores) {
    assertThat(cluster.plan(cpu("fits", Integer.toString(cores))).allocation()).isPresent();
    assertThat(cluster.plan(cpu("more", Integer.toString(cores + 1))).allocation()).isEmpty();
  }

  @Test
  void oneVictimsRoomIsNotCountedOnTwice() {
    assertFreeCores(
        Sketch.ofNodes(0)
            .stopping(cpu("victim", "40"), "n1")
            .reserved(owner("a", "30"), "n1", "victim")
            .reserved(owner("b", "30"), "n1", "victim"),
        4);
  }

  @Test
  void aReservationDrawsOnItsOwnVictimBeforeOneThatItShares() {
    assertFreeCores(
        Sketch.ofNodes(0)
            .stopping(cpu("shared", "40"), "n1")
            .stopping(cpu("own", "20"), "n1")
            .reserved(owner("a", "30"), "n1", "shared", "own")
            .reserved(owner("b", "30"), "n1", "shared"),
        4);
  }

  @Test
  void aReservationGetsNothingFromWorkThatOnlyOthersWaitFor() {
    assertFreeCores(
        Sketch.ofNodes(0, 0)
            .stopping(cpu("large", "40"), "n1")
            .stopping(cpu("x", "1"), "n2")
            .stopping(cpu("y", "1"), "n2")
            .stopping(cpu("z", "1"), "n2")
            .running(cpu("filler", "61").priority(9), 1, "n2")
            .reserved(owner("a", "10"), "n1", "large")
            .reserved(owner("b", "20"), "n1", "x", "y", "z"),
        4);
  }

  @Test
  void aVictimInAnotherQueueFreesNoQuotaForTheReservation() {
    Host host = Host.of(1, 3, queue("a").max(Limits.of("gpu", "2")), queue("b"));
    host.run(job("victim", 3).queue("b")).submit(job("owner", 2).queue("a").priority(1));
    host.scheduler.putNode(node("n2", 1).build());
    assertThat(host.submit(job("small", 1).queue("a"))).isEmpty();
    assertThat(host.scheduler.explain("small").reservedFor()).containsExactly("owner");
  }

  @Test
  void aVictimInTheSameQueueDoesAndTheRestOfTheQuotaStaysUsable() {
    Host host = Host.of(1, 2, queue("default").max(Limits.of("gpu", "3")));
    host.run(job("victim", 2)).submit(job("owner", 2).priority(1));
    host.scheduler.putNode(node("n2", 1).build());
    assertThat(host.submit(job("small", 1))).containsExactly("start small");
  }

  @Test
  void roomThatBackfillHasBorrowedIsNotHeldASecondTime() {
    Host host = Host.of(1, 0).run(cpu("long", "30").timeLimit(Duration.ofHours(1)));
    host.submit(cpu("large", "50"));
    host.after(Duration.ofMinutes(10));
    assertThat(host.submit(cpu("short", "20").timeLimit(Duration.ofMinutes(5))))
        .containsExactly("backfill short");
    assertThat(host.submit(cpu("beside", "14"), cpu("more", "1"))).containsExactly("start beside");
  }

  @Test
  void eachMemberOfAGroupThatLeavesMakesWayForOneSuccessor() {
    Constraints web = Constraints.builder().group("web").maxPerNode(2).build();
    Sketch cluster =
        Sketch.ofNodes(0)
            .stopping(cpu("old", "1").constraints(web), "n1")
            .reserved(owner("a", "1").constraints(web), "n1", "old")
            .reserved(owner("b", "1").constraints(web), "n1", "old");
    assertThat(cluster.plan(cpu("third", "1").constraints(web)).isFeasible()).isFalse();
  }

  @Test
  void bothMembersOfAGroupThatAGangWaitsForMakeWayForIt() {
    Constraints web = Constraints.builder().group("web").maxPerNode(3).build();
    Host host = Host.of(1, 2).run(job("a", 1).constraints(web), job("b", 1).constraints(web));
    host.submit(gang("new", 2, 1).priority(1).constraints(web));
    assertThat(host.submit(2, job("cpu", 0).constraints(web))).containsExactly("start cpu1");
  }

  @Test
  void aReservedMembersLimitBindsItsGroupOnlyFromItsStart() {
    Constraints web = Constraints.builder().group("web").build();
    Sketch cluster =
        Sketch.ofNodes(0)
            .stopping(gang("old", 2, 0).constraints(web), "n1", "n1")
            .reserved(
                owner("strict", "1").constraints(web.toBuilder().maxPerNode(2).build()),
                "n1",
                "old");
    assertThat(cluster.plan(gang("one", 1, 0).constraints(web)).allocation()).isPresent();
    assertThat(cluster.plan(gang("two", 2, 0).constraints(web)).isFeasible()).isFalse();
  }

  @Test
  void pastSixReservationsOfAGroupOnANodeNoMemberIsCountedOnToLeave() {
    Constraints web = Constraints.builder().group("web").maxPerNode(8).build();
    Sketch cluster = Sketch.ofNodes(0);
    for (int pairs = 1; pairs <= 7; pairs++) {
      cluster
          .stopping(cpu("old" + pairs, "1").constraints(web), "n1")
          .reserved(owner("new" + pairs, "1").constraints(web), "n1", "old" + pairs);
      assertThat(cluster.plan(cpu("more", "1").constraints(web)).allocation().isPresent())
          .isEqualTo(pairs <= 6);
    }
  }
}

package io.gpusched.scenario;

import static io.gpusched.scenario.Host.firstFit;
import static io.gpusched.scenario.Host.gang;
import static io.gpusched.scenario.Host.job;
import static io.gpusched.scenario.Host.node;
import static io.gpusched.scenario.Host.queue;
import static io.gpusched.scenario.Host.tree;
import static org.assertj.core.api.Assertions.assertThat;

import io.gpusched.cluster.Node;
import io.gpusched.core.Schedulers;
import io.gpusched.placement.Plan;
import io.gpusched.placement.Reason;
import io.gpusched.request.Request;
import io.gpusched.resource.Limits;
import io.gpusched.workload.Allocation;
import io.gpusched.workload.Constraints;
import io.gpusched.workload.Workload;
import java.time.Duration;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.function.BiConsumer;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** Clusters with far too many possible victims to try every set of them. */
class ManyCandidatesTest {
  private static final int NODES = 140;
  private static final Constraints ONE_RACK = Constraints.builder().sameLabel("rack").build();

  /** Returns nodes of two GPUs, in racks of two nodes. */
  private static Host cluster(Schedulers.Builder settings, int nodes) {
    return Host.of(
        settings,
        IntStream.range(0, nodes)
            .mapToObj(n -> node("n" + n, 2).label("rack", "r" + n / 2).build())
            .toArray(Node[]::new));
  }

  /** Starts j0, j1 and so on, one on each GPU in order, a second apart. */
  private static Host fill(Host host, int jobs, BiConsumer<Integer, Workload.Builder> settings) {
    for (int i = 0; i < jobs; i++) {
      Workload.Builder job = job("j" + i, 1);
      settings.accept(i, job);
      host.scheduler.submit(job.build());
      host.scheduler.schedule();
      host.clock.advance(Duration.ofSeconds(1));
    }
    return host;
  }

  private static Host fullWithLowAt(Schedulers.Builder settings, Integer... low) {
    return fill(
        cluster(settings, NODES),
        2 * NODES,
        (i, job) -> job.priority(Set.of(low).contains(i) ? 0 : 1));
  }

  private static List<String> victims(Host host, Workload.Builder preemptor) {
    Plan plan = host.scheduler.preview(preemptor.priority(5).build());
    assertThat(plan.whyNot()).isEmpty();
    return plan.victims().stream().map(victim -> victim.workload().id()).toList();
  }

  private static Reason whyNoVictims(Host host, Workload.Builder preemptor) {
    return host.scheduler
        .preview(preemptor.priority(5).build())
        .whyNot()
        .orElseThrow()
        .whyNoVictims()
        .orElseThrow();
  }

  @Test
  void aGangTakesTheNodesOfLowestPriorityAndThenThoseWithLeastLostWork() {
    Host host = fullWithLowAt(firstFit(), 6, 7, 20, 100, 101);

    assertThat(victims(host, job("one", 2))).containsExactly("j100", "j101");
    assertThat(victims(host, gang("two", 2, 2))).containsExactly("j6", "j7", "j100", "j101");
    assertThat(victims(host, gang("three", 3, 2)))
        .containsExactly("j6", "j7", "j100", "j101", "j278", "j279");
    assertThat(victims(host, gang("small", 5, 1)))
        .containsExactly("j6", "j7", "j20", "j100", "j101");
  }

  @Test
  void eachKindOfReplicaInAMixedGangGetsItsOwnCheapestRoom() {
    Host host = fullWithLowAt(firstFit(), 6, 7, 20);

    assertThat(victims(host, job("mixed", 1).replica(Request.gpus(2))))
        .containsExactly("j6", "j7", "j20");
  }

  @Test
  void aGangMayNeedEveryNode() {
    Host host = fullWithLowAt(firstFit());

    assertThat(victims(host, gang("all", NODES, 2))).hasSize(2 * NODES);
    assertThat(whyNoVictims(host, gang("more", NODES + 1, 2))).isEqualTo(Reason.NO_ROOM);
  }

  @Test
  void theRackOfLowestPriorityIsClearedAndThenTheOneWithLeastLostWork() {
    Host host = fullWithLowAt(firstFit(), 8, 9, 10, 11, 40, 41, 42, 43, 80, 81, 82);

    assertThat(victims(host, gang("rack", 2, 2).constraints(ONE_RACK)))
        .containsExactly("j40", "j41", "j42", "j43");
    assertThat(victims(host, gang("most", 3, 1).constraints(ONE_RACK)))
        .containsExactly("j80", "j81", "j82");
  }

  @Test
  void aRackThatIsBeingVacatedIsPreferredHoweverManyOthersArePartlySo() {
    Host host = fullWithLowAt(firstFit());
    IntStream.concat(IntStream.range(0, 30).map(rack -> 4 * rack), IntStream.range(200, 204))
        .forEach(i -> host.scheduler.markStopping(host.allocation("j" + i).id()));

    assertThat(victims(host, gang("rack", 2, 2).constraints(ONE_RACK))).isEmpty();
  }

  @Test
  void aNodeThatIsBeingVacatedIsPreferredHoweverManyOthersArePartlySo() {
    Host host = fullWithLowAt(firstFit());
    IntStream.concat(IntStream.range(0, NODES).map(node -> 2 * node), IntStream.of(277))
        .forEach(i -> host.scheduler.markStopping(host.allocation("j" + i).id()));

    assertThat(victims(host, job("one", 2))).isEmpty();
    assertThat(victims(host, gang("two", 2, 2))).containsExactly("j279");
  }

  @Test
  void whenOnlyQuotaIsShortTheNewestWorkThatUsesItGoes() {
    Host host =
        cluster(firstFit().queues(tree(queue("default").max(Limits.of("gpu", "270")))), NODES);
    fill(host, 270, (i, job) -> {}).run(job("no-gpu", 0));

    assertThat(victims(host, job("one", 1))).containsExactly("j269");
    assertThat(victims(host, gang("rack", 2, 1).constraints(ONE_RACK)))
        .containsExactly("j268", "j269");
  }

  @Test
  void aVictimTakenForQuotaSparesTheOneTakenForRoom() {
    Host host =
        cluster(firstFit().queues(tree(queue("a").max(Limits.of("gpu", "1")), queue("b"))), NODES);
    fill(host, 2 * NODES, (i, job) -> job.queue(i == 3 ? "a" : "b"));

    assertThat(victims(host, job("preemptor", 1).queue("a"))).containsExactly("j3");
  }

  @Test
  void aQueueLosesWhatItBorrowedAndNoMore() {
    Host host = cluster(firstFit().queues(tree(queue("a", 8), queue("b", 2 * NODES - 4))), NODES);
    fill(host, 2 * NODES, (i, job) -> job.queue("b").priority(9));

    assertThat(victims(host, gang("four", 2, 2).queue("a")))
        .containsExactly("j276", "j277", "j278", "j279");
    assertThat(whyNoVictims(host, gang("six", 3, 2).queue("a"))).isEqualTo(Reason.PROTECTED);
  }

  @Test
  void aVetoedNodeIsPassedOverForTheNextCheapest() {
    Host host =
        fullWithLowAt(
            firstFit()
                .victimVeto(
                    set -> set.victims().stream().anyMatch(v -> v.workload().id().equals("j279"))));

    assertThat(victims(host, job("one", 2))).containsExactly("j276", "j277");
  }

  @Test
  void aVetoOfEverythingIsGivenAsTheReason() {
    Host host = fullWithLowAt(firstFit().victimVeto(set -> true));

    assertThat(whyNoVictims(host, job("one", 1))).isEqualTo(Reason.VETOED);
  }

  @Test
  void theSearchWeighsABoundedNumberOfVictims() {
    Set<Allocation> weighed = new HashSet<>();
    Schedulers.Builder settings =
        firstFit()
            .victimCost(
                victim -> {
                  weighed.add(victim.victim());
                  return victim.lostGpuSeconds();
                });
    int nodes = 700;
    Host host = fill(cluster(settings, nodes), 2 * nodes, (i, job) -> job.priority(i == 7 ? 0 : 1));

    victims(host, job("lowest", 1));
    assertThat(weighed).hasSizeLessThan(10);
    victims(host, job("one", 2));
    assertThat(weighed).hasSizeLessThan(2 * nodes);
    weighed.clear();
    victims(host, gang("rack", 2, 2).constraints(ONE_RACK));
    assertThat(weighed).hasSizeLessThan(nodes / 2);
  }

  @Test
  void aWaitingGangReservesTheWorkThatEndsSoonestAndNoOther() {
    Host host = cluster(firstFit(), NODES);
    fill(
        host,
        2 * NODES,
        (i, job) -> job.timeLimit(Duration.ofHours(i / 2 % 50 == 9 || i % 2 == 0 ? 1 : 9)));
    host.submit(gang("gang", 2, 2));

    assertThat(host.after(Duration.ofMinutes(10))).containsExactly("reserve gang");
    assertThat(host.reservation("gang").waitsFor())
        .isEqualTo(
            Stream.of("j18", "j19", "j118", "j119").map(id -> host.allocation(id).id()).toList());
  }
}

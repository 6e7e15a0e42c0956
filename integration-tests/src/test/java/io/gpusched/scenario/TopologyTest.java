package io.gpusched.scenario;

import static io.gpusched.scenario.Host.gang;
import static io.gpusched.scenario.Host.job;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import io.gpusched.cluster.Node;
import io.gpusched.cluster.Topology;
import io.gpusched.core.Placers;
import io.gpusched.core.Policies;
import io.gpusched.placement.ClusterSnapshot;
import io.gpusched.placement.Placer;
import io.gpusched.placement.Reason;
import io.gpusched.request.Request;
import io.gpusched.workload.Assignment;
import io.gpusched.workload.Constraints;
import io.gpusched.workload.Workload;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.constraints.IntRange;
import net.jqwik.api.constraints.Size;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Gangs get the narrowest domain that holds them. A node is named for its zone, rack and place. */
class TopologyTest {
  private static final Topology LEVELS = Topology.of("zone", "rack");
  private static final String TWO_RACKS = "a11 a12 a13 a14 a21 a22 a23 a24";

  private static Node node(String name) {
    return Host.node(name, 8)
        .label("zone", name.substring(0, 1))
        .label("rack", name.substring(1, 2))
        .label("host", name)
        .build();
  }

  private static Host cluster(String names) {
    return Host.of(
        Host.firstFit().topology(LEVELS),
        Stream.of(names.split(" ")).map(TopologyTest::node).toArray(Node[]::new));
  }

  /** Fills some nodes, each with a job of its own name. */
  private static Host busy(Host host, String names) {
    for (String name : names.split(" ", -1)) {
      host.run(job(name, 8).constraints(Constraints.builder().nodeLabel("host", name).build()));
    }
    return host;
  }

  private static List<String> nodesOf(Host host, String id) {
    return host.allocation(id).assignments().stream().map(Assignment::node).toList();
  }

  private static Workload.Builder preferring(Workload.Builder gang, Duration wait) {
    return gang.constraints(Constraints.builder().preferLabel("rack", wait).build());
  }

  @Test
  void aGangWithNoRuleGetsOneRackWhereThePolicyWouldSplitIt() {
    Host host = busy(cluster(TWO_RACKS), "a12 a13 a14 a24").run(gang("g", 2, 8));
    assertThat(nodesOf(host, "g")).containsExactly("a21", "a22");
  }

  @Test
  void ofTheRacksThatHoldItItGetsTheFullest() {
    Host host = busy(cluster(TWO_RACKS), "a21 a23").run(gang("g", 4, 4));
    assertThat(nodesOf(host, "g")).containsExactly("a22", "a22", "a24", "a24");
  }

  @Test
  void withNoSuchRackItGetsOneZoneAndTheFewestRacksThereInRankOrder() {
    Host host = cluster("a11 b11 b21 b31 a21 b22 b32 b33 b41").run(gang("g", 5, 8));
    assertThat(nodesOf(host, "g")).containsExactly("b21", "b22", "b31", "b32", "b33");
  }

  @Test
  void aPreferenceTakesFewerRacksOverAFullerZone() {
    String nodes = "a11 a21 a31 b11 b12 b21 b22";
    assertThat(nodesOf(cluster(nodes).run(gang("g", 3, 8)), "g"))
        .containsExactly("a11", "a21", "a31");
    assertThat(nodesOf(cluster(nodes).run(preferring(gang("g", 3, 8), Duration.ZERO)), "g"))
        .containsExactly("b11", "b12", "b21");
  }

  @Test
  void aPreferenceStartsAtOnceWhereARequirementWaitsOrPreemptsWithinOneRack() {
    Host host = busy(cluster(TWO_RACKS), "a12 a13 a14 a24");
    Constraints oneRack = Constraints.builder().sameLabel("rack").build();
    assertThat(host.submit(gang("required", 4, 8).constraints(oneRack))).isEmpty();
    assertThat(
            host.scheduler
                .preview(gang("urgent", 4, 8).constraints(oneRack).priority(1).build())
                .victims())
        .extracting(victim -> victim.workload().id())
        .containsExactly("a24");
    assertThat(host.submit(preferring(gang("preferred", 4, 8), Duration.ZERO)))
        .containsExactly("start preferred");
  }

  @Test
  void itWaitsForOneRackAsLongAsItSaidAndNoLonger() {
    Duration wait = Duration.ofMinutes(5);
    Host host = busy(cluster(TWO_RACKS), "a12 a13 a14 a24");
    assertThat(host.submit(preferring(gang("g", 4, 8), wait))).isEmpty();
    assertThat(host.scheduler.explain("g").message()).contains("waits for one rack until");
    assertThat(host.scheduler.nextWakeUp()).contains(host.clock.instant().plus(wait));
    assertThat(host.after(wait)).containsExactly("start g");

    Host lucky = busy(cluster(TWO_RACKS), "a12 a13 a14 a24");
    lucky.submit(preferring(gang("g", 4, 8), wait));
    assertThat(lucky.release("a24")).containsExactly("start g");
    assertThat(nodesOf(lucky, "g")).containsExactly("a21", "a22", "a23", "a24");
  }

  @Test
  void victimsAreTakenInOneRackIfThatTakesNoMoreOfThem() {
    Host host = busy(cluster("a11 a12 a21 a22"), "a12");
    host.after(Duration.ofMinutes(1));
    busy(host, "a21 a22");
    assertThat(host.submit(gang("g", 2, 8).priority(1))).containsExactly("stop a12", "reserve g");
  }

  /** The youngest jobs, which are the cheapest victims, are one in each rack. */
  @ParameterizedTest
  @CsvSource({"4, 2, 4, 2", "4, 2, 3, 2", "9, 20, 150, 8"})
  void aGangThatIsLargerThanARackTakesItsVictimsInTheFewest(
      int racks, int nodesEach, int replicas, int fewest) {
    List<String> names = new ArrayList<>();
    for (int place = 0; place < nodesEach; place++) {
      for (int rack = 0; rack < racks; rack++) {
        names.add("a" + rack + place);
      }
    }
    Host host = cluster(String.join(" ", names));
    for (String name : names) {
      busy(host, name).after(Duration.ofSeconds(1));
    }
    assertThat(host.submit(gang("g", replicas, 8).priority(1))).hasSize(replicas + 1);
    assertThat(
            host.reservation("g").assignments().stream()
                .map(place -> place.node().charAt(1))
                .distinct())
        .hasSize(fewest);
  }

  @Test
  void racksOfLongRunsDoNotHideTheFewestRacksOfShortOnes() {
    Host host = cluster("a10 a11 a20 a21 a30 a31 a40 a41 a50 a51 a60 a61");
    List.of("a11", "a21", "a31", "a41").forEach(name -> busy(host, name));
    host.after(Duration.ofDays(2));
    List.of("a50", "a51", "a60", "a61", "a10", "a20", "a30", "a40")
        .forEach(name -> busy(host, name).after(Duration.ofSeconds(1)));

    host.submit(gang("g", 4, 8).priority(1));
    assertThat(host.reservation("g").assignments())
        .extracting(Assignment::node)
        .containsExactlyInAnyOrder("a50", "a51", "a60", "a61");
  }

  @Test
  void aGangTakesTheGpuModelThatIsInOneRack() {
    Host host = cluster("a11 a21");
    for (String name : List.of("a31", "a32")) {
      Node plain = node(name);
      host.put(
          plain.toBuilder()
              .gpus(
                  plain.gpus().stream().map(gpu -> gpu.toBuilder().model("H100").build()).toList())
              .build());
    }
    assertThat(nodesOf(host.run(gang("g", 2, 8)), "g")).containsExactly("a31", "a32");
  }

  @Test
  void noOneMoreIsStoppedToGetOneRack() {
    Host host = busy(cluster("a11 a21 a22"), "a21 a22");
    assertThat(host.submit(gang("g", 2, 8).priority(1))).containsExactly("stop a21", "reserve g");
  }

  @Test
  void whileItWaitsForOneRackItStopsNoOne() {
    Host host = busy(cluster("a11 a12 a21 a22"), "a11 a21");
    assertThat(host.submit(preferring(gang("g", 2, 8).priority(1), Duration.ofSeconds(1))))
        .isEmpty();
    assertThat(host.after(Duration.ofSeconds(1))).containsExactly("start g");
  }

  @Test
  void aReservationOfOneRackEndsWithTheWaitForThat() {
    Host host = busy(cluster("a11 a12 a21 a22"), "a11 a21 a22 a12");
    host.submit(preferring(gang("g", 2, 8), Duration.ofMinutes(15)));
    host.after(Duration.ofMinutes(10));
    assertThat(Host.places(host.reservation("g").assignments()))
        .allMatch(place -> place.startsWith("a2"));
    host.after(Duration.ofMinutes(5));
    assertThat(host.release("a11", "a21")).contains("start reserved g");
  }

  @Test
  void anOwnerTakesCloserRoomThanItReservedIfThatIsFreeToo() {
    Host host = busy(cluster("a11 a12 a21 a22"), "a11 a21 a12 a22");
    host.submit(gang("g", 2, 8));
    host.after(Duration.ofMinutes(10));
    host.release("a11", "a12", "a21", "a22");
    assertThat(nodesOf(host, "g")).containsExactly("a11", "a12");
  }

  @Test
  void aPreferenceForRacksLooksPastTheZones() {
    Host host =
        cluster("a11 a21 a31 b11 b12 c11 c12").run(preferring(gang("g", 4, 8), Duration.ZERO));
    assertThat(nodesOf(host, "g")).containsExactly("b11", "b12", "c11", "c12");
  }

  @Test
  void aMasterThatIsALittleLargerCountsAsOneMoreWorker() {
    Workload.Builder training =
        Workload.builder("g")
            .replica(Request.builder().cpu("9").gpus(8).build())
            .replicas(3, Request.gpus(8));
    assertThat(nodesOf(cluster("a11 a21 a31 a32 a41 a42").run(training), "g"))
        .containsExactlyInAnyOrder("a31", "a32", "a41", "a42");
  }

  @Test
  void aGangKeepsItsLinkedGpus() {
    Host host = cluster("a11 a12");
    for (String name : List.of("a21", "a22")) {
      Node plain = node(name);
      host.put(
          plain.toBuilder()
              .gpus(
                  plain.gpus().stream()
                      .map(gpu -> gpu.toBuilder().linkGroup("all").build())
                      .toList())
              .build());
    }
    assertThat(nodesOf(host.run(gang("g", 2, 8)), "g")).containsExactly("a21", "a22");
  }

  @Test
  void aLauncherGoesBesideItsWorkers() {
    Workload.Builder training =
        Workload.builder("g")
            .replica(Request.builder().cpu("4").build())
            .replicas(2, Request.gpus(8));
    assertThat(nodesOf(cluster("a11 a21 a22").run(training), "g"))
        .allMatch(name -> name.startsWith("a2"));
  }

  @Test
  void racksOfOneNameInTwoZonesAreTwoAndANodeWithNoLabelIsItsOwn() {
    Constraints oneRack = Constraints.builder().sameLabel("rack").build();
    Host host = cluster("a11 b11");
    assertThat(host.submit(gang("g", 2, 8).constraints(oneRack))).isEmpty();
    busy(host, "a11 b11");
    host.put(Host.node("bare", 8).build());
    host.put(Host.node("bare2", 8).build());
    assertThat(host.why("g")).isEqualTo(Reason.NEVER_FITS);
    assertThat(nodesOf(host.run(gang("small", 2, 4).constraints(oneRack)), "small"))
        .containsOnly("bare");
  }

  @Test
  void aNodeThatIsMovedToAnotherRackCountsThere() {
    Host host = cluster("a11 a21 a31 a41 a51").run(gang("first", 2, 8));
    host.put(node("a51").toBuilder().label("rack", "3").build());
    assertThat(nodesOf(host.run(gang("g", 2, 8)), "g")).containsExactly("a31", "a51");
  }

  @Test
  void thePlacerAloneFollowsTheLevelsOfItsSnapshot() {
    ClusterSnapshot snapshot = busy(cluster(TWO_RACKS), "a12 a13 a14 a24").scheduler.snapshot();
    Placer placer = Placers.of(Policies.firstFit());
    Workload gang = gang("g", 2, 8).build();
    assertThat(placer.place(snapshot, gang).assignments())
        .extracting(Assignment::node)
        .containsExactly("a21", "a22");
    assertThat(
            placer
                .place(snapshot.toBuilder().topology(Topology.none()).build(), gang)
                .assignments())
        .extracting(Assignment::node)
        .containsExactly("a11", "a21");
  }

  @Test
  void settingsThatContradictEachOtherOrTheClusterAreRefusedByName() {
    Host host = cluster("a11");
    Map.of(
            Constraints.builder().preferLabel("row"), "prefers row, which is not among",
            Constraints.builder().preferLabel("zone").sameLabel("rack"), "must be a wider level",
            Constraints.builder().preferLabel("rack").sameLabel("host"), "but is host",
            Constraints.builder().preferLabel("rack").sameLabel("rack"), "narrower")
        .forEach(
            (constraints, cause) ->
                assertThatIllegalArgumentException()
                    .isThrownBy(() -> host.submit(gang("g", 2, 8).constraints(constraints.build())))
                    .withMessageContaining(cause));
    assertThat(host.scheduler.stats().waiting()).isZero();
    assertThatIllegalArgumentException()
        .isThrownBy(() -> Constraints.builder().sameLabel("zone").sameLabel("rack"))
        .withMessageContainingAll("zone", "rack");
    assertThatIllegalArgumentException()
        .isThrownBy(() -> Topology.of("rack", "rack"))
        .withMessageContaining("rack");
  }

  @Property(seed = "1")
  void noSmallerSetOfRacksHasRoomForAGang(
      @ForAll @Size(min = 1, max = 6) List<@IntRange(min = 1, max = 4) Integer> sizes,
      @ForAll @Size(min = 1, max = 8) List<@IntRange(min = 2, max = 7) Integer> gangs) {
    List<String> names = new ArrayList<>();
    for (int place = 0; place < 4; place++) {
      for (int rack = 0; rack < sizes.size(); rack++) {
        names.addAll(place < sizes.get(rack) ? List.of("a" + rack + place) : List.of());
      }
    }
    Host host = cluster(String.join(" ", names));
    int[] room = sizes.stream().mapToInt(nodes -> 2 * nodes).toArray();
    for (int n = 0; n < gangs.size() && gangs.get(n) <= IntStream.of(room).sum(); n++) {
      int replicas = gangs.get(n);
      int fewest =
          IntStream.range(1, 1 << room.length)
              .filter(
                  set ->
                      IntStream.range(0, room.length)
                              .map(rack -> (set >> rack & 1) * room[rack])
                              .sum()
                          >= replicas)
              .map(Integer::bitCount)
              .min()
              .orElseThrow();
      List<Integer> racks =
          nodesOf(host.run(gang("g" + n, replicas, 4)), "g" + n).stream()
              .map(name -> name.charAt(1) - '0')
              .toList();
      assertThat(racks).isSorted();
      assertThat(Set.copyOf(racks)).hasSize(fewest);
      racks.forEach(rack -> room[rack]--);
    }
  }

  @Test
  void aNodeThatComesBackIsRankedAsANewOneWouldBe() {
    Node first = Host.node("n1", 2).label("rack", "a").build();
    Host host =
        Host.of(
            Host.firstFit().topology(Topology.of("rack")),
            first,
            Host.node("n2", 2).label("rack", "b").build());
    host.run(Host.gang("stays", 2, 1));
    host.scheduler.removeNode("n1");
    host.scheduler.putNode(first);
    host.release("stays");

    host.run(Host.gang("next", 2, 2));

    assertThat(host.where("next")).containsExactly("n2[0, 1]", "n1[0, 1]");
  }
}

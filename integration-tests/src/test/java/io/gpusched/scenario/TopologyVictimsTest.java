package io.gpusched.scenario;

import static io.gpusched.scenario.Host.gang;
import static io.gpusched.scenario.Host.job;
import static org.assertj.core.api.Assertions.assertThat;

import io.gpusched.cluster.Node;
import io.gpusched.cluster.Topology;
import io.gpusched.request.Request;
import io.gpusched.workload.Assignment;
import io.gpusched.workload.Constraints;
import io.gpusched.workload.Workload;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.stream.Stream;
import net.jqwik.api.Assume;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.constraints.IntRange;
import org.junit.jupiter.api.Test;

/**
 * A gang that needs victims gets the domains that it would get if their room were free. A node is
 * named for its zone, block, rack and place, and ends in H if its GPUs are of another model.
 */
class TopologyVictimsTest {
  private static final List<String> LEVELS = List.of("zone", "block", "rack");

  private static Host cluster(List<String> names) {
    return Host.of(
        Host.firstFit().topology(Topology.of("zone", "block", "rack")),
        names.stream().map(TopologyVictimsTest::node).toArray(Node[]::new));
  }

  private static Node node(String name) {
    Node.Builder node =
        Node.builder(name)
            .gpus(8, name.endsWith("H") ? "H100" : "A100", "80Gi")
            .label("host", name);
    for (int depth = 0; depth < LEVELS.size(); depth++) {
      node.label(LEVELS.get(depth), name.substring(depth, depth + 1));
    }
    return node.build();
  }

  private static void fill(Host host, String node, int priority) {
    Constraints there = Constraints.builder().nodeLabel("host", node).build();
    host.run(job(node, 8).priority(priority).constraints(there)).after(Duration.ofSeconds(1));
  }

  /** Fills every node in the order given, so that the last are the cheapest victims. */
  private static Host full(String names) {
    List<String> nodes = List.of(names.split(" "));
    Host host = cluster(nodes);
    nodes.forEach(node -> fill(host, node, 0));
    return host;
  }

  private static Workload.Builder urgent(int replicas, String preferred) {
    Constraints.Builder constraints = Constraints.builder();
    if (!preferred.isEmpty()) {
      constraints.preferLabel(preferred);
    }
    return gang("g", replicas, 8).priority(1).constraints(constraints.build());
  }

  private static List<String> nodesFor(Host host, Workload.Builder gang) {
    return host.scheduler.preview(gang.build()).assignments().stream()
        .map(Assignment::node)
        .toList();
  }

  @Test
  void itGetsTheFewestBlocksEvenWhereThatSavesNoRack() {
    String nodes = "a110 a210 a120 a220 a310 a410";

    assertThat(nodesFor(full(nodes), urgent(4, "block")))
        .containsExactly("a110", "a120", "a210", "a220");
    assertThat(nodesFor(full(nodes), urgent(4, "")))
        .containsExactly("a110", "a120", "a210", "a220");
  }

  @Test
  void aPreferenceTakesAnotherZoneThatHoldsItInFewerRacks() {
    assertThat(nodesFor(full("b110 b111 b210 b211 a110 a210 a310 a410"), urgent(4, "rack")))
        .containsExactly("b110", "b111", "b210", "b211");
  }

  @Test
  void itGetsTheGpuModelOnWhichItIsTightest() {
    assertThat(nodesFor(full("a510H a511H a610H a611H a110 a210 a310 a410"), urgent(4, "")))
        .containsExactly("a510H", "a511H", "a610H", "a611H");
  }

  @Test
  void aTighterPlanDoesNotStopAFarLargerWorkload() {
    Host host = cluster(List.of("a110", "a111", "a112", "a210", "a310"));
    host.run(gang("large", 3, 8)).after(Duration.ofSeconds(1));
    fill(host, "a210", 0);
    fill(host, "a310", 0);
    assertThat(host.submit(urgent(2, "")))
        .containsExactlyInAnyOrder("stop a210", "stop a310", "reserve g");
  }

  @Test
  void aTighterPlanDoesNotShrinkWorkOfAHigherPriority() {
    Host host = cluster(List.of("a110", "a111", "a112", "b110", "b210", "b310"));
    host.run(elasticIn("a", "high").priority(3), elasticIn("b", "low"));
    assertThat(host.submit(urgent(2, "").priority(5)))
        .containsExactly("shrink low[1, 2]", "reserve g");
  }

  private static Workload.Builder elasticIn(String zone, String id) {
    return Workload.builder(id)
        .elasticReplicas(1, 3, Request.gpus(8))
        .constraints(Constraints.builder().nodeLabel("zone", zone).build());
  }

  @Test
  void noVictimIsAddedToOneThatAloneMakesEnoughRoom() {
    Host host = cluster(List.of("a110", "a111", "b110"));
    Constraints apart =
        Constraints.builder().nodeFilter(node -> !node.name().equals("a111")).build();
    host.run(gang("wide", 2, 8).constraints(apart)).after(Duration.ofSeconds(1));
    fill(host, "a111", 0);
    assertThat(host.submit(urgent(2, ""))).containsExactly("stop wide", "reserve g");
  }

  /** Without a preference, free room goes by the fullest zone, so only its level is compared. */
  @Property(seed = "1", tries = 300)
  void onAFullClusterItIsAsTightAsOnOneWithoutTheVictims(
      @ForAll long seed, @ForAll @IntRange(min = 2, max = 14) int replicas) {
    Random random = new Random(seed);
    List<String> names = new ArrayList<>();
    for (int place = 0; place < 40; place++) {
      names.add(
          "%d%d%d-%d%s"
              .formatted(
                  random.nextInt(3),
                  random.nextInt(3),
                  random.nextInt(3),
                  place,
                  place % 3 == 0 ? "H" : ""));
    }
    Host full = cluster(names);
    Host cleared = cluster(names);
    for (String name : names) {
      int priority = random.nextInt(4) == 0 ? 2 : 0;
      fill(full, name, priority);
      if (priority > 0) {
        fill(cleared, name, priority);
      }
    }
    String preferred = Stream.of("", "block", "rack").toList().get(random.nextInt(3));
    List<String> free = nodesFor(cleared, urgent(replicas, preferred));
    Assume.that(!free.isEmpty());

    List<String> taken = nodesFor(full, urgent(replicas, preferred));

    int around = depthAround(free);
    assertThat(taken).hasSize(replicas);
    assertThat(depthAround(taken)).as("%s against %s", taken, free).isEqualTo(around);
    int counted = Math.max(around, LEVELS.indexOf(preferred)) + 1;
    if (counted <= LEVELS.size() && (around == 0 || LEVELS.indexOf(preferred) >= around)) {
      assertThat(spread(taken, counted))
          .as("%s against %s", taken, free)
          .isEqualTo(spread(free, counted));
    }
  }

  private static int depthAround(List<String> nodes) {
    int depth = 0;
    while (depth < LEVELS.size() && spread(nodes, depth + 1) == 1) {
      depth++;
    }
    return depth;
  }

  private static long spread(List<String> nodes, int depth) {
    return nodes.stream().map(node -> node.substring(0, depth)).distinct().count();
  }
}

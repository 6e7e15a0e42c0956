package io.gpusched.kubernetes;

import static io.gpusched.kubernetes.rig.Specs.label;
import static io.gpusched.kubernetes.rig.Specs.limits;
import static io.gpusched.kubernetes.rig.Specs.node;
import static io.gpusched.kubernetes.rig.Specs.pod;
import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.collect.Maps;
import com.google.common.collect.Streams;
import io.gpusched.kubernetes.rig.Cluster;
import io.gpusched.kubernetes.rig.Storage;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Random;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/**
 * Gives the same random pods to us and to kube-scheduler. Where we bind one, its twin is kept to
 * that node by a resource that only it has, since a node selector would change which domains count.
 *
 * <p>Many series of pods run side by side. Each has a label key of its own, so none sees another's
 * pods, and the twins that were bound are the later pods' neighbours.
 */
final class OracleTest {
  private static final long SEED = Long.getLong("gpusched.kubernetes.seed", 1);
  private static final int NODES = 7;
  private static final int SERIES = 24;
  private static final int STEPS = 6;
  private static final List<String> KEYS =
      List.of("zone", "zone", "rack", "kubernetes.io/hostname");

  @RegisterExtension final Cluster cluster = new Cluster();

  private final Storage storage = new Storage(cluster);
  private final Random random = new Random(SEED);

  /**
   * A pod's settings. If its volume is to be made, to choose a node for that is as good as to bind
   * it.
   */
  private record Probe(String name, List<String> settings, boolean mounts, boolean provisions) {}

  @Test
  void aPodIsBoundExactlyWhenKubeSchedulerWouldAndOnlyWhereItWould() throws Exception {
    cluster.startControllers();
    IntStream.range(0, NODES).forEach(this::addNode);
    List<List<Probe>> steps =
        IntStream.range(0, STEPS)
            .mapToObj(
                step -> IntStream.range(0, SERIES).mapToObj(series -> probe(series, step)).toList())
            .toList();
    Cluster.await("the binder")
        .until(
            () ->
                cluster.admin().persistentVolumes().list().getItems().stream()
                    .noneMatch(volume -> "Pending".equals(volume.getStatus().getPhase())));
    cluster.startKubeScheduler();
    cluster.start();

    int bound = 0;
    for (List<Probe> probes : steps) {
      probes.forEach(probe -> add(probe, "ours", "spec: {schedulerName: gpu-sched}"));
      Map<Probe, String> ours = Maps.toMap(probes, probe -> awaitVerdict(probe, "ours"));
      probes.forEach(probe -> cluster.remove(probe.name + "-ours"));
      ours.forEach(
          (probe, node) ->
              add(
                  probe,
                  "twin",
                  "spec: {schedulerName: default-scheduler}",
                  limits(node.isEmpty() ? "" : "example.com/" + node + ": 1")));
      for (Probe probe : probes) {
        String node = awaitVerdict(probe, "twin");
        assertThat(ours.get(probe)).as("seed %d: %s", SEED, probe).isEqualTo(node);
        bound += node.isEmpty() ? 0 : 1;
        if (node.isEmpty() || probe.provisions) {
          cluster.remove(probe.name + "-twin");
        }
      }
    }
    assertThat(bound)
        .as("pods that were bound")
        .isBetween(SERIES * STEPS / 4, SERIES * STEPS * 9 / 10);
  }

  private void addNode(int index) {
    String name = "n" + index;
    cluster.add(
        node(
            name,
            0,
            "status: {allocatable: {example.com/" + name + ": '1000'}}",
            maybe(7, label("zone", pick("a", "a", "b", "c"))),
            maybe(7, label("rack", pick("r1", "r2"))),
            maybe(
                2,
                "spec: {taints: [{key: special, effect: "
                    + pick("NoSchedule", "NoExecute", "PreferNoSchedule")
                    + "}]}")));
  }

  private Probe probe(int series, int step) {
    String name = "p" + series + "-" + step;
    String key = "series" + series;
    String required =
        "spec: {affinity: {%s: {requiredDuringSchedulingIgnoredDuringExecution: [%s]}}}";
    List<String> settings =
        List.of(
            label(key, pick("x", "y")),
            maybe(3, "spec: {tolerations: [{key: special, operator: Exists}]}"),
            maybe(1, "spec: {nodeSelector: {zone: " + pick("a", "b") + "}}"),
            maybe(
                3,
                required.formatted(
                    "podAffinity", term(key) + (random.nextInt(3) == 0 ? ", " + term(key) : ""))),
            maybe(3, required.formatted("podAntiAffinity", term(key))),
            maybe(
                4,
                "spec: {topologySpreadConstraints: ["
                    + spread(key, "zone")
                    + (random.nextBoolean()
                        ? ", " + spread(key, pick("rack", "kubernetes.io/hostname"))
                        : "")
                    + "]}"));
    int volume = random.nextInt(12);
    String zone = pick("a", "b", "c");
    int size = 1 + random.nextInt(6);
    for (String side : volume < 2 ? List.of(name + "-ours", name + "-twin") : List.<String>of()) {
      storage.addClass(side, volume == 0 ? new String[] {zone} : new String[0]);
      storage.addClaim(side, side, 3);
      if (volume == 1) {
        storage.addVolume(side, side, size, "zone", zone, "");
      }
    }
    return new Probe(name, settings, volume < 2, volume == 0);
  }

  private String term(String key) {
    return "{topologyKey: %s, labelSelector: %s%s}"
        .formatted(
            KEYS.get(random.nextInt(KEYS.size())),
            selector(key),
            pick(
                "",
                "",
                "",
                ", namespaces: [default]",
                ", namespaceSelector: {}",
                ", namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: "
                    + pick("default", cluster.namespace())
                    + "}}"));
  }

  private String spread(String key, String topologyKey) {
    return "{topologyKey: %s, maxSkew: %s, whenUnsatisfiable: DoNotSchedule, labelSelector: %s%s%s%s}"
        .formatted(
            topologyKey,
            pick("1", "1", "2"),
            selector(key),
            pick("", "", ", minDomains: 4"),
            pick("", "", ", nodeTaintsPolicy: Honor"),
            pick("", "", ", nodeAffinityPolicy: Ignore"));
  }

  private String selector(String key) {
    return pick(
            "{matchLabels: {%s: x}}",
            "{matchLabels: {%s: 'y'}}", "{matchExpressions: [{key: %s, operator: Exists}]}")
        .formatted(key);
  }

  private void add(Probe probe, String side, String... more) {
    String name = probe.name + "-" + side;
    cluster.add(
        pod(
            name,
            0,
            Streams.concat(
                    probe.settings.stream(),
                    Stream.of(more),
                    Stream.of(probe.mounts ? Storage.mounting(name) : "{}"))
                .toArray(String[]::new)));
  }

  /** Returns the node that a pod got, or "" once it is said to wait. */
  private String awaitVerdict(Probe probe, String side) {
    String name = probe.name + "-" + side;
    return Cluster.await("a verdict on " + name)
        .until(
            () -> {
              String selected = probe.provisions ? storage.selectedNode(name) : "";
              return selected.isEmpty() ? cluster.verdict(name) : Optional.of(selected);
            },
            Optional::isPresent)
        .orElseThrow();
  }

  private String maybe(int inEight, String change) {
    return random.nextInt(8) < inEight ? change : "{}";
  }

  private String pick(String... choices) {
    return choices[random.nextInt(choices.length)];
  }
}

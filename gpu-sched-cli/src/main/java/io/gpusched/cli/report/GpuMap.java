package io.gpusched.cli.report;

import io.gpusched.cluster.Gpu;
import io.gpusched.cluster.Node;
import io.gpusched.simulator.outcome.Peak;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/** Lays out one square for each GPU, filled as far as it is allocated, in the colour of a queue. */
final class GpuMap {
  private static final long WHOLE = 1000;
  private static final int COLOURS = 7;
  private static final int MAX_SQUARES = 8000;
  private static final int MAX_NAMED_NODES = 120;
  private static final int MAX_MODELS = 20;

  private record Device(String node, String id) {}

  private final List<Node> nodes;
  private final Map<Device, Map<String, Long>> chargesByQueue = new HashMap<>();
  private final List<String> colouredQueues;
  private final int queueCount;

  GpuMap(List<Node> cluster, Peak peak) {
    nodes = cluster.stream().filter(node -> !node.gpus().isEmpty()).toList();
    Map<String, Long> totals = new TreeMap<>();
    for (Peak.Charge charge : peak.charges(cluster)) {
      totals.merge(charge.queue(), charge.millis(), Long::sum);
      chargesByQueue
          .computeIfAbsent(new Device(charge.node(), charge.gpuId()), device -> new TreeMap<>())
          .merge(charge.queue(), charge.millis(), Long::sum);
    }
    queueCount = totals.size();
    colouredQueues =
        totals.entrySet().stream()
            .sorted(Map.Entry.comparingByValue(Comparator.reverseOrder()))
            .limit(COLOURS)
            .map(Map.Entry::getKey)
            .toList();
  }

  Map<String, Object> model() {
    // A large cluster is sampled, so that the page stays small. The percentages count every GPU.
    long stride = Math.max(1, (gpusOf(nodes) + MAX_SQUARES - 1) / MAX_SQUARES);
    List<Map<String, Object>> legend = new ArrayList<>();
    colouredQueues.forEach(queue -> legend.add(Map.of("colour", legend.size(), "queue", queue)));
    if (queueCount > COLOURS) {
      legend.add(Map.of("colour", COLOURS, "queue", "other queues"));
    }
    List<Map<String, Object>> models = new ArrayList<>();
    byModel().forEach((model, members) -> models.add(section(model, members, stride)));
    return Map.of(
        "legend",
        legend,
        "models",
        models,
        "named",
        nodes.size() <= MAX_NAMED_NODES,
        "sample",
        stride == 1 ? "" : "One node in " + stride + " is drawn.");
  }

  private Map<String, List<Node>> byModel() {
    Map<String, List<Node>> byModel = new LinkedHashMap<>();
    for (Node node : nodes) {
      String model = node.gpus().get(0).model().orElse("Unknown model");
      boolean hasRoom = byModel.size() < MAX_MODELS || byModel.containsKey(model);
      byModel.computeIfAbsent(hasRoom ? model : "Other models", key -> new ArrayList<>()).add(node);
    }
    return byModel;
  }

  private Map<String, Object> section(String model, List<Node> members, long stride) {
    List<Map<String, Object>> drawn = new ArrayList<>();
    long allocated = 0;
    for (int i = 0; i < members.size(); i++) {
      Node node = members.get(i);
      allocated += node.gpus().stream().mapToLong(gpu -> millisOf(charges(node, gpu))).sum();
      if (i % stride == 0) {
        drawn.add(
            Map.of(
                "name",
                node.name(),
                "gpus",
                node.gpus().stream().map(gpu -> square(charges(node, gpu), gpu)).toList()));
      }
    }
    String figures =
        "%s, %s, %s allocated"
            .formatted(
                Figures.count(members.size(), "node"),
                Figures.gpus(members),
                Figures.percent(
                    100.0
                        * allocated
                        / members.stream().mapToLong(node -> node.capacity().gpuMillis()).sum()));
    return Map.of("model", model, "figures", figures, "nodes", drawn);
  }

  private Map<String, Object> square(Map<String, Long> charges, Gpu gpu) {
    if (charges.isEmpty()) {
      return Map.of("used", false);
    }
    String queue =
        charges.entrySet().stream().max(Map.Entry.comparingByValue()).orElseThrow().getKey();
    int colour = colouredQueues.indexOf(queue);
    long millis = WHOLE * millisOf(charges) / gpu.cardShareMillis();
    return Map.of(
        "used",
        true,
        "colour",
        colour < 0 ? COLOURS : colour,
        "partly",
        millis < WHOLE,
        "percent",
        Math.max(1, millis / 10));
  }

  private Map<String, Long> charges(Node node, Gpu gpu) {
    return chargesByQueue.getOrDefault(new Device(node.name(), gpu.id()), Map.of());
  }

  private static long millisOf(Map<String, Long> charges) {
    return Math.min(WHOLE, charges.values().stream().mapToLong(charge -> charge).sum());
  }

  private static long gpusOf(List<Node> nodes) {
    return nodes.stream().mapToLong(node -> node.gpus().size()).sum();
  }
}

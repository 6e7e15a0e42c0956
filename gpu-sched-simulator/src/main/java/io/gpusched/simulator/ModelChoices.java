package io.gpusched.simulator;

import static java.util.stream.Collectors.toCollection;

import io.gpusched.cluster.Node;
import io.gpusched.workload.Constraints;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Stream;

/**
 * Names the GPU models that a job may run on. Jobs are grouped by these and not by where they ran,
 * so that a group holds the same jobs under every scheduler.
 */
final class ModelChoices {
  private static final String ANY = "any";
  private static final String UNKNOWN = "unknown";

  private record Asked(Set<String> models, Map<String, String> labels) {}

  private final Set<String> all;
  private final Map<Map.Entry<String, String>, List<Node>> byLabel = new HashMap<>();
  private final Map<Asked, String> names = new HashMap<>();

  ModelChoices(List<Node> nodes) {
    all = modelsOf(nodes.stream());
    for (Node node : nodes) {
      for (Map.Entry<String, String> label : node.labels().entrySet()) {
        byLabel.computeIfAbsent(label, absent -> new ArrayList<>()).add(node);
      }
    }
  }

  String of(Constraints constraints) {
    return names.computeIfAbsent(
        new Asked(constraints.gpuModels(), constraints.nodeLabels()), this::nameOf);
  }

  private String nameOf(Asked asked) {
    Set<String> offered =
        asked.labels.entrySet().stream()
            .map(label -> byLabel.getOrDefault(label, List.of()))
            .min(Comparator.comparingInt(List::size))
            .map(
                nodes ->
                    modelsOf(
                        nodes.stream()
                            .filter(
                                node ->
                                    node.labels().entrySet().containsAll(asked.labels.entrySet()))))
            .orElse(all);
    Collection<String> models =
        offered.stream()
            .filter(model -> asked.models.isEmpty() || asked.models.contains(model))
            .toList();
    if (models.isEmpty()) {
      return asked.models.isEmpty() ? ANY : String.join("|", asked.models);
    }
    return models.size() > 1 && models.size() == all.size() ? ANY : String.join("|", models);
  }

  private static Set<String> modelsOf(Stream<Node> nodes) {
    return nodes
        .flatMap(node -> node.gpus().stream())
        .map(gpu -> gpu.model().orElse(UNKNOWN))
        .collect(toCollection(() -> new TreeSet<>(String.CASE_INSENSITIVE_ORDER)));
  }
}

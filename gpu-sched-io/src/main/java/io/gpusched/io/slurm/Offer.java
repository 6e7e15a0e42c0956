package io.gpusched.io.slurm;

import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** What the nodes of a partition or a job offer. */
record Offer(Set<String> models, boolean isAllMig, Map<String, Double> partsPerGpu) {
  static Offer of(Collection<SlurmNode> nodes) {
    Map<String, Double> parts = new HashMap<>();
    Set<String> models = new HashSet<>();
    for (SlurmNode node : nodes) {
      models.addAll(node.gres().byType(Tres.GPU).keySet());
      if (node.gres().untyped(Tres.GPU) > 0) {
        models.add("");
      }
      for (String name : List.of(Tres.SHARD, Tres.MPS)) {
        long gpus = node.gres().total(Tres.GPU);
        if (gpus > 0 && node.gres().total(name) > 0) {
          parts.putIfAbsent(name, (double) node.gres().total(name) / gpus);
        }
      }
    }
    return new Offer(models, !models.isEmpty() && models.stream().allMatch(Offer::isMig), parts);
  }

  /** Returns the models, if a constraint can name them all. */
  Set<String> namedModels() {
    return models.contains("") || hasMig(models) ? Set.of() : models;
  }

  static boolean hasMig(Set<String> types) {
    return types.stream().anyMatch(Offer::isMig);
  }

  private static boolean isMig(String type) {
    return SlurmNode.migProfile(type).isPresent();
  }
}

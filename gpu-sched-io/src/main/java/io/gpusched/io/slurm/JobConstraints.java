package io.gpusched.io.slurm;

import io.gpusched.workload.Constraints;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Works out the partition, GPU models and features that a job is held to. */
final class JobConstraints {
  private static final Pattern FEATURE_OPERATORS = Pattern.compile("\\*\\d+|[&,|()\\[\\]]");

  private final SlurmCluster cluster;
  private final Remarks remarks;
  private final Map<String, Offer> offers = new HashMap<>();

  /** A history repeats a few constraints many times, and each is kept once. */
  private final Map<Constraints, Constraints> constraints = new HashMap<>();

  JobConstraints(SlurmCluster cluster, Remarks remarks) {
    this.cluster = cluster;
    this.remarks = remarks;
  }

  Constraints of(
      SacctRow row,
      Set<String> models,
      int count,
      List<SlurmNode> hosts,
      String partition,
      Optional<String> shared) {
    Set<String> offered = offerOf(partition).models();
    Constraints.Builder rules = Constraints.builder();
    // A model that rules out nothing in the partition would split its one line in the baselines.
    if (partition.isEmpty() || !models.equals(offered)) {
      rules.gpuModels(models);
    }
    if (!partition.isEmpty()) {
      rules.nodeLabel(SlurmNode.PARTITION_LABEL + partition, "true");
    }
    shared.ifPresent(name -> rules.nodeLabel(name, "true"));
    featuresOf(row.text(SacctField.CONSTRAINTS), hosts)
        .forEach(name -> rules.nodeLabel(SlurmNode.FEATURE_LABEL + name, "true"));
    return constraints.computeIfAbsent(
        (count > 1 ? JobShape.onSeveralNodes(rules) : rules).build(), first -> first);
  }

  /**
   * Returns the partition, which is blank if partitions are not known, or nothing if it has no
   * nodes. Of several that a job names, one that holds its nodes is preferred. If none has any of
   * them now, the job follows its nodes.
   */
  Optional<String> partitionOf(SacctRow row, List<SlurmNode> hosts) {
    Set<String> names = SlurmNode.names(row.text(SacctField.PARTITION));
    if (names.isEmpty() || !cluster.hasPartitions()) {
      return Optional.of("");
    }
    Predicate<String> holdsAll =
        name -> hosts.stream().allMatch(host -> host.partitions().contains(name));
    if (!hosts.isEmpty()
        && hosts.stream().allMatch(host -> Collections.disjoint(host.partitions(), names))) {
      remarks.add(
          "jobs that follow their nodes, which have left their partition",
          row.text(SacctField.PARTITION));
      return hosts.get(0).partitions().stream()
          .filter(holdsAll)
          .min(Comparator.comparingInt(name -> cluster.partition(name).size()))
          .or(() -> Optional.of(""));
    }
    return names.stream()
        .filter(name -> !cluster.partition(name).isEmpty())
        .min(Comparator.comparing(holdsAll.negate()::test));
  }

  Offer offerOf(String partition) {
    return offers.computeIfAbsent(
        partition, name -> Offer.of(name.isEmpty() ? cluster.nodes() : cluster.partition(name)));
  }

  /**
   * Returns the models that a job is held to. Where the record does not say which it asked for, or
   * names one that its nodes lack now, it keeps to theirs. Otherwise the replay would gain by
   * giving it GPUs that it could not use, or by refusing it.
   */
  Set<String> modelsOf(
      String id, Tres asked, Tres got, String gres, @Nullable Offer own, String partition) {
    Set<String> types = asked.byType(gres).keySet();
    // A MIG claim names its own profile.
    Set<String> named = asked.untyped(gres) > 0 || Offer.hasMig(types) ? Set.of() : types;
    if (own == null || got.total(gres) == 0) {
      return named;
    }
    if (!own.models().containsAll(named)) {
      remarks.add("jobs that keep to their nodes' GPUs, which are of another type now", id);
      return own.namedModels();
    }
    if (types.isEmpty()
        && got.byType(gres).isEmpty()
        && !own.namedModels().isEmpty()
        && !own.models().containsAll(offerOf(partition).models())) {
      remarks.add(
          "jobs that keep to their nodes' GPU type, as AccountingStorageTRES records none", id);
      return own.namedModels();
    }
    return named;
  }

  /**
   * Returns the features in a constraint that the job is held to: those that all its nodes have, so
   * that {@code a100|h100} keeps the choice that Slurm made.
   */
  private Stream<String> featuresOf(String expression, List<SlurmNode> hosts) {
    if (expression.isEmpty()
        || (hosts.isEmpty() && (expression.contains("|") || expression.contains("*")))) {
      return Stream.empty();
    }
    return FEATURE_OPERATORS
        .splitAsStream(expression)
        .filter(cluster::hasFeature)
        .filter(name -> hosts.stream().allMatch(host -> host.features().contains(name)));
  }
}

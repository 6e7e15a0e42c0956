package io.gpusched.io.slurm;

import static java.util.Objects.requireNonNull;

import io.gpusched.request.Request;
import io.gpusched.workload.Constraints;
import io.gpusched.workload.Workload;
import java.util.Collection;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import java.util.function.Supplier;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** Turns the totals that sacct records of a job into replicas and constraints. */
final class JobShapes {
  private static final int MAX_REPLICAS = 5_000_000;
  private static final Pattern FEATURE_OPERATORS = Pattern.compile("\\*\\d+|[&,|()\\[\\]]");

  /** What the nodes of one partition offer. */
  private record Offer(Set<String> models, boolean isAllMig, Map<String, Double> partsPerGpu) {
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
      return new Offer(
          models,
          !models.isEmpty()
              && models.stream().allMatch(type -> SlurmNode.migProfile(type).isPresent()),
          parts);
    }

    /** Returns the models, if a constraint can name them all. */
    Set<String> namedModels() {
      return models.contains("") || hasMig(models) ? Set.of() : models;
    }
  }

  private final SlurmCluster cluster;
  private final SkippedRows skipped;
  private final Remarks remarks;
  private final Set<String> usedNodes = new HashSet<>();
  private final Map<String, Offer> offers = new HashMap<>();

  /** A history repeats a few shapes many times, and each is kept once. */
  private final Map<Request, Request> requests = new HashMap<>();

  private final Map<Constraints, Constraints> constraints = new HashMap<>();
  private long replicas;

  JobShapes(SlurmCluster cluster, SkippedRows skipped, Remarks remarks) {
    this.cluster = cluster;
    this.skipped = skipped;
    this.remarks = remarks;
  }

  /** Returns the names of the nodes that any job ran on. */
  Set<String> usedNodes() {
    return usedNodes;
  }

  /** Returns the shape of a job that started, or counts the row as skipped. */
  Optional<JobShape> of(SacctRow row, String id) {
    SacctField source =
        row.has(SacctField.ALLOC_TRES) ? SacctField.ALLOC_TRES : SacctField.REQ_TRES;
    Tres got = row.read(source, Tres::parse);
    List<String> names =
        row.read(SacctField.NODE_LIST, text -> text.isEmpty() ? List.of() : HostList.expand(text));
    int count = nodeCount(row, got, names);
    List<SlurmNode> known = names.stream().map(cluster::node).flatMap(Optional::stream).toList();
    known.forEach(node -> usedNodes.add(node.name()));
    List<SlurmNode> hosts = known.size() == count ? known : List.of();

    Optional<String> partition = partitionOf(row, hosts);
    if (partition.isEmpty()) {
      remarks.add("jobs skipped, as no node is in their partition", row.text(SacctField.PARTITION));
      skipped.add(SkippedRows.Cause.UNKNOWN_PARTITION);
      return Optional.empty();
    }
    if (known.size() < names.size()) {
      remarks.add("jobs that ran on nodes that are not listed, and now crowd the others", id);
    }
    Offer offer = hosts.isEmpty() ? offerOf(partition.get()) : Offer.of(hosts);
    Optional<String> shared =
        Stream.of(Tres.SHARD, Tres.MPS).filter(name -> got.total(name) > 0).findFirst();
    if (shared.isPresent() && !offer.partsPerGpu.containsKey(shared.get())) {
      remarks.add(
          "jobs skipped, as their nodes have no %s, so that the others wait less"
              .formatted(shared.get()),
          id);
      skipped.add(SkippedRows.Cause.UNKNOWN_GRES);
      return Optional.empty();
    }

    boolean amongMig =
        hosts.isEmpty() ? offer.isAllMig : hosts.stream().anyMatch(SlurmNode::hasMig);
    Supplier<JobShape> shape =
        () -> {
          NodeShares shares = new NodeShares(got, count, hosts);
          shared.ifPresentOrElse(
              name ->
                  shares.addSlices(got.total(name), requireNonNull(offer.partsPerGpu.get(name))),
              () -> shares.addDevices(got, amongMig));
          if (shares.wereCut()) {
            remarks.add("jobs cut to the CPUs, memory and GPUs that their nodes have", id);
          }
          Set<String> models =
              modelsOf(row, id, got, shared.orElse(Tres.GPU), hosts, partition.get());
          return new JobShape(
              shares
                  .replicas()
                  .map(request -> requests.computeIfAbsent(request, first -> first))
                  .toList(),
              constraintsOf(row, models, count, hosts, partition.get(), shared),
              names);
        };
    return Optional.of(row.place(source).check(shape));
  }

  private Constraints constraintsOf(
      SacctRow row,
      Set<String> models,
      int count,
      List<SlurmNode> hosts,
      String partition,
      Optional<String> shared) {
    Set<String> offered = offerOf(partition).models;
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

  private int nodeCount(SacctRow row, Tres got, List<String> names) {
    long count = names.isEmpty() ? got.total(Tres.NODE) : names.size();
    if (count == 0) {
      count = row.has(SacctField.NODES) ? Math.max(1, row.read(SacctField.NODES, Tres::count)) : 1;
    }
    if (!names.isEmpty() && got.total(Tres.NODE) > count && row.has(SacctField.ALLOC_TRES)) {
      count = got.total(Tres.NODE); // A list that was cut short names too few.
    }
    replicas += count;
    if (count > Workload.MAX_REPLICAS || replicas > MAX_REPLICAS) {
      throw row.place(SacctField.JOB_ID)
          .fault("past the limit of 100,000 nodes in a job, or 5,000,000 in all jobs");
    }
    return (int) count;
  }

  /**
   * Returns the partition, which is blank if partitions are not known, or nothing if it has no
   * nodes. Of several that a job names, one that holds its nodes is preferred. If none has any of
   * them now, the job follows its nodes.
   */
  private Optional<String> partitionOf(SacctRow row, List<SlurmNode> hosts) {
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

  private Offer offerOf(String partition) {
    return offers.computeIfAbsent(
        partition, name -> Offer.of(name.isEmpty() ? cluster.nodes() : cluster.partition(name)));
  }

  /**
   * Returns the models that a job is held to. Where the record does not say which it asked for, or
   * names one that its nodes lack now, it keeps to theirs. Otherwise the replay would gain by
   * giving it GPUs that it could not use, or by refusing it.
   */
  private Set<String> modelsOf(
      SacctRow row, String id, Tres got, String gres, List<SlurmNode> hosts, String partition) {
    Tres asked =
        row.text(SacctField.REQ_TRES).isEmpty() ? got : row.read(SacctField.REQ_TRES, Tres::parse);
    Set<String> types = asked.byType(gres).keySet();
    // A MIG claim names its own profile.
    Set<String> named = asked.untyped(gres) > 0 || hasMig(types) ? Set.of() : types;
    if (hosts.isEmpty() || got.total(gres) == 0) {
      return named;
    }
    Offer own = Offer.of(hosts);
    if (!own.models.containsAll(named)) {
      remarks.add("jobs that keep to their nodes' GPUs, which are of another type now", id);
      return own.namedModels();
    }
    if (types.isEmpty()
        && got.byType(gres).isEmpty()
        && !own.namedModels().isEmpty()
        && !own.models.containsAll(offerOf(partition).models)) {
      remarks.add(
          "jobs that keep to their nodes' GPU type, as AccountingStorageTRES records none", id);
      return own.namedModels();
    }
    return named;
  }

  private static boolean hasMig(Set<String> types) {
    return types.stream().anyMatch(type -> SlurmNode.migProfile(type).isPresent());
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

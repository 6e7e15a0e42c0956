package io.gpusched.io.slurm;

import io.gpusched.check.Checks;
import java.util.Collection;
import java.util.Comparator;
import io.gpusched.workload.Constraints;
import io.gpusched.request.GpuClaim;
import java.util.HashMap;
import java.util.HashSet;
import java.util.function.IntFunction;
import java.util.stream.IntStream;
import java.util.List;
import java.util.stream.LongStream;
import java.util.Map;
import io.gpusched.cluster.Node;
import java.util.Optional;
import java.util.regex.Pattern;
import io.gpusched.request.Request;
import java.util.Set;
import java.util.stream.Stream;
import java.util.function.ToLongFunction;
import io.gpusched.workload.Workload;
import static java.util.Objects.requireNonNull;

/** Turns the totals that sacct records of a job into replicas and constraints. */
final class JobShapes {
  private static final int MAX_REPLICAS = 5_000_000;
  private static final Pattern FEATURE_OPERATORS = Pattern.compile("\\*\\d+|[&,|()\\[\\]]");

  /** What the nodes of one partition offer. */
  private record Offer(boolean hasMig, Map<String, Double> partsPerGpu) {
    static Offer of(Collection<SlurmNode> nodes) {
      Map<String, Double> parts = new HashMap<>();
      for (SlurmNode node : nodes) {
        for (String name : List.of(Tres.SHARD, Tres.MPS)) {
          long gpus = node.gres().total(Tres.GPU);
          if (gpus > 0 && node.gres().total(name) > 0) {
            parts.putIfAbsent(name, (double) node.gres().total(name) / gpus);
          }
        }
      }
      return new Offer(nodes.stream().anyMatch(SlurmNode::hasMig), parts);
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
    SacctField source = row.has(SacctField.ALLOC_TRES) ? SacctField.ALLOC_TRES : SacctField.REQ_TRES;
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
    Optional<String> shared = Stream.of(Tres.SHARD, Tres.MPS).filter(name -> got.total(name) > 0).findFirst();
    if (shared.isPresent() && !offer.partsPerGpu.containsKey(shared.get())) {
      remarks.add("jobs skipped, as their nodes have no " + shared.get(), id);
      skipped.add(SkippedRows.Cause.UNKNOWN_GRES);
      return Optional.empty();
    }

    Tres asked = row.text(SacctField.REQ_TRES).isEmpty() ? got : row.read(SacctField.REQ_TRES, Tres::parse);
    return Optional.of(
        row.place(source)
            .check(
                () -> {
                  Constraints.Builder rules = Constraints.builder();
                  rules.gpuModels(modelsOf(asked, shared.orElse(Tres.GPU)));
                  partition
                      .filter(name -> !name.isEmpty())
                      .ifPresent(name -> rules.nodeLabel(SlurmNode.PARTITION_LABEL + name, "true"));
                  shared.ifPresent(name -> rules.nodeLabel(name, "true"));
                  featuresOf(row.text(SacctField.CONSTRAINTS), hosts)
                      .forEach(name -> rules.nodeLabel(SlurmNode.FEATURE_LABEL + name, "true"));
                  Constraints built = (count > 1 ? JobShape.onSeveralNodes(rules) : rules).build();
                  List<Request.Builder> parts = coresAndMemory(got, count, hosts, id);
                  if (shared.isPresent()) {
                    addSlices(parts, got.total(shared.get()), requireNonNull(offer.partsPerGpu.get(shared.get())));
                  } else {
                    addDevices(parts, got, hosts, offer.hasMig);
                  }
                  return new JobShape(
                      grouped(parts),
                      constraints.computeIfAbsent(built, first -> first),
                      id.contains("+") ? names : List.of());
                }));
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
   * nodes. Of several that a job names, one that holds its nodes is preferred.
   */
  private Optional<String> partitionOf(SacctRow row, List<SlurmNode> hosts) {
    Set<String> names = SlurmNode.names(row.text(SacctField.PARTITION));
    if (names.isEmpty() || !cluster.hasPartitions()) {
      return Optional.of("");
    }
    return names.stream()
        .filter(name -> !cluster.partition(name).isEmpty())
        .min(Comparator.comparing(name -> !hosts.stream().allMatch(host -> host.partitions().contains(name))));
  }

  private Offer offerOf(String partition) {
    return offers.computeIfAbsent(
        partition, name -> Offer.of(name.isEmpty() ? cluster.nodes() : cluster.partition(name)));
  }

  /** A job is held to models only if it named one for every GPU. A MIG claim names its own. */
  private static Set<String> modelsOf(Tres asked, String name) {
    Set<String> types = asked.byType(name).keySet();
    return asked.untyped(name) > 0 || types.stream().anyMatch(type -> SlurmNode.migProfile(type).isPresent())
        ? Set.of()
        : types;
  }

  /**
   * Returns the features in a constraint that the job is held to: those that all its nodes have, so
   * that {@code a100|h100} keeps the choice that Slurm made.
   */
  private Stream<String> featuresOf(String expression, List<SlurmNode> hosts) {
    if (expression.isEmpty() || (hosts.isEmpty() && (expression.contains("|") || expression.contains("*")))) {
      return Stream.empty();
    }
    return FEATURE_OPERATORS
        .splitAsStream(expression)
        .filter(cluster::hasFeature)
        .filter(name -> hosts.stream().allMatch(host -> host.features().contains(name)));
  }

  /** The job did fit on its nodes, so it is cut to their size where its totals say otherwise. */
  private List<Request.Builder> coresAndMemory(Tres got, int count, List<SlurmNode> hosts, String id) {
    long cpus = got.total(Tres.CPU);
    // A few MiB are not worth replicas that differ.
    long memory = got.total(Tres.MEMORY) / count * count;
    long[] cpuParts = spread(cpus, count, hosts, SlurmNode::cpus);
    long[] memoryParts = spread(memory, count, hosts, SlurmNode::memory);
    if (LongStream.of(cpuParts).sum() < cpus || LongStream.of(memoryParts).sum() < 0.99 * memory) {
      remarks.add("jobs cut to the CPUs and memory that their nodes have", id);
    }
    return IntStream.range(0, count)
        .mapToObj(i -> Request.builder().resources(SlurmNode.resources(cpuParts[i], memoryParts[i])))
        .toList();
  }

  private static void addDevices(List<Request.Builder> parts, Tres got, List<SlurmNode> hosts, boolean amongMig) {
    long cards = 0;
    for (Map.Entry<String, Long> type : got.byType(Tres.GPU).entrySet()) {
      Optional<String> profile = SlurmNode.migProfile(type.getKey());
      if (profile.isPresent()) {
        addClaims(parts, type.getValue(), hosts, count -> GpuClaim.mig(profile.get()).toBuilder().count(count).build());
      } else {
        cards += type.getValue();
      }
    }
    // Slurm counts a MIG instance as a GPU, so one of no known type may be either.
    long untyped = got.untyped(Tres.GPU);
    addClaims(parts, cards + untyped, hosts, amongMig && untyped > 0 ? GpuClaim::devices : GpuClaim::whole);
  }

  private static void addClaims(
      List<Request.Builder> parts, long total, List<SlurmNode> hosts, IntFunction<GpuClaim> claim) {
    long[] counts = spread(total, parts.size(), hosts, host -> host.gres().total(Tres.GPU));
    if (LongStream.of(counts).sum() < total) {
      counts = Spread.evenly(total, parts.size());
    }
    for (int i = 0; i < counts.length; i++) {
      if (counts[i] > 0) {
        parts.get(i).claim(claim.apply(gpusOnANode(counts[i])));
      }
    }
  }

  /** Shares are rounded down, so that all the shards of a GPU still fit on it. */
  private static void addSlices(List<Request.Builder> parts, long total, double perGpu) {
    long[] counts = Spread.evenly(total, parts.size());
    for (int i = 0; i < counts.length; i++) {
      if (counts[i] > 0) {
        int gpus = gpusOnANode((long) Math.ceil(counts[i] / perGpu));
        int millis = (int) Math.max(1, 1000 * counts[i] / (perGpu * gpus));
        parts.get(i).claim(GpuClaim.builder().count(gpus).shareMillis(millis).build());
      }
    }
  }

  private static int gpusOnANode(long count) {
    return (int) Checks.range("the number of GPUs on a node", count, 1, Node.MAX_GPUS);
  }

  private static long[] spread(long total, int count, List<SlurmNode> hosts, ToLongFunction<SlurmNode> size) {
    return hosts.isEmpty() ? Spread.evenly(total, count) : Spread.over(total, hosts.stream().mapToLong(size).toArray());
  }

  /** Puts equal replicas next to each other, so that they form one group. */
  private List<Request> grouped(List<Request.Builder> parts) {
    return parts.stream()
        .map(part -> requests.computeIfAbsent(part.build(), first -> first))
        .sorted(
            Comparator.comparingLong(Request::gpuMillis)
                .thenComparingLong(request -> request.resources().cpuMillis())
                .thenComparingLong(request -> request.resources().memoryBytes())
                .reversed())
        .toList();
  }
}

package io.gpusched.io.slurm;

import static java.util.Objects.requireNonNull;

import io.gpusched.request.Request;
import io.gpusched.workload.Workload;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Supplier;
import java.util.stream.Stream;

/** Turns the totals that sacct records of a job into replicas and constraints. */
final class JobShapes {
  private static final int MAX_REPLICAS = 5_000_000;

  private final SlurmCluster cluster;
  private final SkippedRows skipped;
  private final Remarks remarks;
  private final JobConstraints constraints;
  private final Set<String> usedNodes = new HashSet<>();
  private final Map<List<String>, Offer> offersOfHosts = new HashMap<>();

  /** A history repeats a few shapes many times, and each is kept once. */
  private final Map<Request, Request> requests = new HashMap<>();

  private final Map<String, Tres> parsed = new HashMap<>();

  private long replicas;

  JobShapes(SlurmCluster cluster, SkippedRows skipped, Remarks remarks) {
    this.cluster = cluster;
    this.skipped = skipped;
    this.remarks = remarks;
    constraints = new JobConstraints(cluster, remarks);
  }

  /** Returns the names of the nodes that any job ran on. */
  Set<String> usedNodes() {
    return usedNodes;
  }

  /** Returns the shape of a job that started, or counts the row as skipped. */
  Optional<JobShape> of(SacctRow row, String id) {
    SacctField source =
        row.has(SacctField.ALLOC_TRES) ? SacctField.ALLOC_TRES : SacctField.REQ_TRES;
    Tres got = tresOf(row, source);
    List<String> names =
        row.read(SacctField.NODE_LIST, text -> text.isEmpty() ? List.of() : HostList.expand(text));
    int count = nodeCount(row, got, names);
    List<SlurmNode> known = names.stream().map(cluster::node).flatMap(Optional::stream).toList();
    known.forEach(node -> usedNodes.add(node.name()));
    List<SlurmNode> hosts = known.size() == count ? known : List.of();

    Optional<String> partition = constraints.partitionOf(row, hosts);
    if (partition.isEmpty()) {
      remarks.add("jobs skipped, as no node is in their partition", row.text(SacctField.PARTITION));
      skipped.add(SkippedRows.Cause.UNKNOWN_PARTITION);
      return Optional.empty();
    }
    if (known.size() < names.size()) {
      remarks.add("jobs that ran on nodes that are not listed, and now crowd the others", id);
    }
    Offer offer =
        hosts.isEmpty()
            ? constraints.offerOf(partition.get())
            : offersOfHosts.computeIfAbsent(names, absent -> Offer.of(hosts));
    Optional<String> shared =
        Stream.of(Tres.SHARD, Tres.MPS).filter(name -> got.total(name) > 0).findFirst();
    if (shared.isPresent() && !offer.partsPerGpu().containsKey(shared.get())) {
      remarks.add(
          "jobs skipped, as their nodes have no %s, so that the others wait less"
              .formatted(shared.get()),
          id);
      skipped.add(SkippedRows.Cause.UNKNOWN_GRES);
      return Optional.empty();
    }

    boolean amongMig =
        hosts.isEmpty() ? offer.isAllMig() : hosts.stream().anyMatch(SlurmNode::hasMig);
    Supplier<JobShape> shape =
        () -> {
          NodeShares shares = new NodeShares(got, count, hosts);
          shared.ifPresentOrElse(
              name ->
                  shares.addSlices(got.total(name), requireNonNull(offer.partsPerGpu().get(name))),
              () -> shares.addDevices(got, amongMig));
          if (shares.wereCut()) {
            remarks.add("jobs cut to the CPUs, memory and GPUs that their nodes have", id);
          }
          Tres asked =
              row.text(SacctField.REQ_TRES).isEmpty() ? got : tresOf(row, SacctField.REQ_TRES);
          Set<String> models =
              constraints.modelsOf(
                  id,
                  asked,
                  got,
                  shared.orElse(Tres.GPU),
                  hosts.isEmpty() ? null : offer,
                  partition.get());
          return new JobShape(
              shares
                  .replicas()
                  .map(request -> requests.computeIfAbsent(request, first -> first))
                  .toList(),
              constraints.of(row, models, count, hosts, partition.get(), shared),
              names.size() == 1 || id.contains("+") ? names : List.of());
        };
    return Optional.of(row.place(source).check(shape));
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

  private Tres tresOf(SacctRow row, SacctField field) {
    return parsed.computeIfAbsent(row.text(field), text -> row.read(field, Tres::parse));
  }
}

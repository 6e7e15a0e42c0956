package io.gpusched.io.slurm;

import io.gpusched.check.Checks;
import io.gpusched.cluster.Node;
import io.gpusched.request.GpuClaim;
import io.gpusched.request.Request;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.IntFunction;
import java.util.function.ToLongFunction;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import java.util.stream.Stream;

/** Divides a job's totals among its nodes, since sacct does not record what it had on each. */
final class NodeShares {
  private final int nodes;
  private final List<SlurmNode> hosts;
  private final List<Request.Builder> parts = new ArrayList<>();
  private boolean wereCut;

  /**
   * Divides the CPUs and memory.
   *
   * @param hosts the nodes that it ran on, or none if they are not all known
   */
  NodeShares(Tres got, int nodes, List<SlurmNode> hosts) {
    this.nodes = nodes;
    this.hosts = hosts;
    long cpus = got.total(Tres.CPU);
    // A few MiB are not worth replicas that differ.
    long memory = got.total(Tres.MEMORY) / nodes * nodes;
    long[] cpuParts = spread(cpus, SlurmNode::cpus);
    long[] memoryParts = spread(memory, SlurmNode::memory);
    // sacct --units rounds memory, which is no cause for a warning.
    wereCut =
        LongStream.of(cpuParts).sum() < cpus || LongStream.of(memoryParts).sum() < 0.99 * memory;
    for (int i = 0; i < nodes; i++) {
      parts.add(Request.builder().resources(SlurmNode.resources(cpuParts[i], memoryParts[i])));
    }
  }

  /** Returns whether the totals were more than its nodes have. It did fit, so the nodes prevail. */
  boolean wereCut() {
    return wereCut;
  }

  /** Returns a replica for each node. Equal ones are next to each other, and so form one group. */
  Stream<Request> replicas() {
    return parts.stream()
        .map(Request.Builder::build)
        .sorted(
            Comparator.comparingLong(Request::gpuMillis)
                .thenComparingLong(request -> request.resources().cpuMillis())
                .thenComparingLong(request -> request.resources().memoryBytes())
                .reversed());
  }

  void addDevices(Tres got, boolean amongMig) {
    long cards = 0;
    for (Map.Entry<String, Long> type : got.byType(Tres.GPU).entrySet()) {
      Optional<String> profile = SlurmNode.migProfile(type.getKey());
      if (profile.isPresent()) {
        addClaims(
            type.getValue(), count -> GpuClaim.mig(profile.get()).toBuilder().count(count).build());
      } else {
        cards += type.getValue();
      }
    }
    // Slurm counts a MIG instance as a GPU, so one of no known type may be either.
    long untyped = got.untyped(Tres.GPU);
    addClaims(cards + untyped, amongMig && untyped > 0 ? GpuClaim::devices : GpuClaim::whole);
  }

  private void addClaims(long total, IntFunction<GpuClaim> claim) {
    long[] counts = spread(total, host -> host.gres().total(Tres.GPU));
    long fitting = LongStream.of(counts).sum();
    if (fitting == 0) {
      counts = evenly(total); // It must not pass for a job without GPUs.
    } else if (fitting < total) {
      wereCut = true;
    }
    for (int i = 0; i < counts.length; i++) {
      if (counts[i] > 0) {
        parts.get(i).claim(claim.apply(gpusOnANode(counts[i])));
      }
    }
  }

  /** Shares are rounded down, so that all the shards of a GPU still fit on it. */
  void addSlices(long total, double perGpu) {
    long[] counts = evenly(total);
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

  private long[] evenly(long total) {
    return LongStream.range(0, nodes).map(node -> (total + node) / nodes).toArray();
  }

  /** Returns parts that are as even as the sizes of the nodes allow, and no larger than those. */
  private long[] spread(long total, ToLongFunction<SlurmNode> size) {
    if (hosts.isEmpty()) {
      return evenly(total);
    }
    long[] sizes = hosts.stream().mapToLong(size).toArray();
    List<Integer> smallestFirst =
        IntStream.range(0, nodes).boxed().sorted(Comparator.comparingLong(i -> sizes[i])).toList();
    long[] amounts = new long[nodes];
    long left = total;
    int nodesLeft = nodes;
    for (int node : smallestFirst) {
      amounts[node] = Math.min(sizes[node], left / nodesLeft--);
      left -= amounts[node];
    }
    return amounts;
  }
}

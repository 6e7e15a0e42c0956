package io.gpusched.io.slurm;

import io.gpusched.request.Request;
import io.gpusched.workload.Constraints;
import java.util.Collections;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * What a job takes: a replica for each of its nodes.
 *
 * @param hosts the nodes that it ran on, if they are known. To save memory, only a job on one node
 *     and a heterogeneous job's component keep them
 */
record JobShape(List<Request> replicas, Constraints constraints, List<String> hosts) {
  /** Returns both as one gang, unless they need other nodes or models, or shared a node. */
  Optional<JobShape> with(JobShape other) {
    if (!constraints.nodeLabels().equals(other.constraints.nodeLabels())
        || (hasGpus()
            && other.hasGpus()
            && !constraints.gpuModels().equals(other.constraints.gpuModels()))
        || !Collections.disjoint(new HashSet<>(hosts), other.hosts)) {
      return Optional.empty();
    }
    return Optional.of(
        new JobShape(
            Stream.concat(replicas.stream(), other.replicas.stream()).toList(),
            onSeveralNodes((hasGpus() ? constraints : other.constraints).toBuilder()).build(),
            Stream.concat(hosts.stream(), other.hosts.stream()).toList()));
  }

  /** Slurm gives a job distinct nodes, whatever their GPU models. */
  static Constraints.Builder onSeveralNodes(Constraints.Builder constraints) {
    return constraints.maxPerNode(1).mixedModels(true);
  }

  boolean hasGpus() {
    return replicas.stream().anyMatch(replica -> !replica.claims().isEmpty());
  }
}

package io.gpusched.testkit.audit;

import io.gpusched.workload.Assignment;
import io.gpusched.workload.ReplicaGroup;
import io.gpusched.workload.Workload;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/** The steps in which an elastic workload grows and shrinks. */
public final class Steps {
  private Steps() {}

  /** Returns the replicas that come and go with one, or none if that is within the minimum. */
  public static List<Integer> stepOf(Workload workload, int replica) {
    ReplicaGroup group = workload.replicaGroups().get(workload.groupIndexOf(replica));
    int first = replica - (replica - group.first() - group.min()) % group.step();
    return workload.needs(replica)
        ? List.of()
        : IntStream.range(first, first + group.step()).boxed().toList();
  }

  /** Returns whether some replicas are the minimum or none of it, and whole steps besides. */
  static boolean areWhole(Workload workload, List<Assignment> assignments, boolean withMinimum) {
    if (!workload.isElastic()) {
      return withMinimum && assignments.size() == workload.replicas().size();
    }
    Set<Integer> replicas =
        assignments.stream().map(Assignment::replica).collect(Collectors.toSet());
    int minimum = workload.replicaGroups().stream().mapToInt(ReplicaGroup::min).sum();
    return replicas.stream().filter(workload::needs).count() == (withMinimum ? minimum : 0)
        && replicas.stream().allMatch(replica -> replicas.containsAll(stepOf(workload, replica)));
  }
}

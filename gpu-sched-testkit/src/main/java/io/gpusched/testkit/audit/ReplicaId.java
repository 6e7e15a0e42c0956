package io.gpusched.testkit.audit;

import io.gpusched.workload.Allocation;
import io.gpusched.workload.AllocationId;
import io.gpusched.workload.Assignment;
import java.util.function.Predicate;
import java.util.stream.Stream;

/** One replica of one allocation. */
public record ReplicaId(AllocationId allocation, int number) {
  /** Returns those of an allocation's replicas whose numbers pass a test. */
  public static Stream<ReplicaId> of(Allocation allocation, Predicate<Integer> test) {
    return allocation.assignments().stream()
        .map(Assignment::replica)
        .filter(test)
        .map(number -> new ReplicaId(allocation.id(), number));
  }

  /** Returns those that were told to stop while the rest of their allocation runs on. */
  public static Stream<ReplicaId> stoppingIn(Allocation allocation) {
    return of(allocation, allocation.stoppingReplicas()::containsKey);
  }
}

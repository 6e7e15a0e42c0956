package io.gpusched.testkit.audit;

import io.gpusched.workload.AllocationId;
import java.time.Instant;
import java.util.List;
import java.util.Set;

/**
 * A start or a reservation, with all that it takes from others.
 *
 * @param wasReserved whether its workload had a reservation by waiting until now
 * @param shrunk the replicas that elastic workloads give back
 * @param isMove whether the victims get other room
 */
public record Grant(
    Holding preemptor,
    List<AllocationId> victims,
    List<Promise> displaced,
    boolean wasReserved,
    Instant time,
    Set<ReplicaId> shrunk,
    boolean isMove) {
  /** Creates one that shrinks and moves nothing. */
  public Grant(
      Holding preemptor,
      List<AllocationId> victims,
      List<Promise> displaced,
      boolean wasReserved,
      Instant time) {
    this(preemptor, victims, displaced, wasReserved, time, Set.of(), false);
  }
}

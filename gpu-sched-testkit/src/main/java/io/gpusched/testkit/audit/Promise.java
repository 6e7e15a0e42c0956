package io.gpusched.testkit.audit;

import static java.util.Objects.requireNonNull;

import io.gpusched.workload.AllocationId;
import io.gpusched.workload.Reservation;
import io.gpusched.workload.Workload;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import java.util.Set;

/**
 * A reservation in the books.
 *
 * @param waitsFor the work that must leave first, which grows as others borrow the room
 * @param waitsForReplicas the same for replicas of work that only shrinks
 */
public record Promise(
    Reservation reservation,
    Holding holding,
    Set<AllocationId> waitsFor,
    Set<ReplicaId> waitsForReplicas) {
  /** Returns the id of the workload that it is for. */
  public String owner() {
    return holding.workload().id();
  }

  /** Returns whether a workload that starts now is certain to be gone by the due time. */
  boolean admitsAsBackfill(Books books, Workload workload, Instant now) {
    Optional<Instant> end = workload.timeLimit().map(now::plus);
    if (!reservation.isByWaiting() || end.isEmpty()) {
      return false;
    }
    List<Optional<Instant>> ends =
        waitsFor.stream().filter(id -> !yields(books, id)).map(books::limitOf).toList();
    return ends.stream().allMatch(Optional::isPresent)
        && ends.stream().flatMap(Optional::stream).anyMatch(due -> !end.get().isAfter(due));
  }

  /**
   * Returns whether some work was let in provisionally, by this reservation or the one that it
   * replaced.
   */
  private boolean yields(Books books, AllocationId id) {
    return reservation.waitsFor().contains(id)
        ? reservation.provisional().contains(id)
        : requireNonNull(books.allocations().get(id)).isProvisional();
  }
}

package io.gpusched.placement;

import io.gpusched.workload.Allocation;
import io.gpusched.workload.Assignment;
import io.gpusched.workload.Reservation;
import io.gpusched.workload.Workload;
import java.util.List;
import java.util.Optional;

/**
 * What can be done for one workload: start it now, reserve room that others must leave first, or
 * nothing. Exactly one of {@link #allocation()}, {@link #reservation()} and {@link #whyNot()} is
 * present. Immutable. Only the library implements this interface.
 */
public interface Plan {
  /** Returns the workload that asked. */
  Workload workload();

  /** Returns whether the workload starts now or gets a reservation. */
  default boolean isFeasible() {
    return whyNot().isEmpty();
  }

  /** Returns where each replica goes, now or later. Empty if there is no plan. */
  List<Assignment> assignments();

  /** Returns the allocation, if the workload can start now. Its id is provisional. */
  Optional<Allocation> allocation();

  /** Returns the reservation, if the workload must wait for others to leave. */
  Optional<Reservation> reservation();

  /** Returns the running allocations to stop. None of them can be spared. */
  List<Allocation> victims();

  /** Returns the elastic allocations that give back replicas, as they are with those stopping. */
  default List<Allocation> shrunk() {
    return List.of();
  }

  /** Returns the new room of the victims that are only moved. */
  default List<Reservation> moves() {
    return List.of();
  }

  /** Returns the reservations that end because this workload needs their room. */
  List<Reservation> displaced();

  /** Returns why nothing can be done, if so. */
  Optional<Explanation> whyNot();
}

package io.gpusched.core.ledger;

import io.gpusched.placement.Reason;
import io.gpusched.workload.Allocation;
import io.gpusched.workload.Reservation;
import io.gpusched.workload.Workload;

/** One entry in the log of a {@link Transaction}, from which the host's decisions are made. */
public sealed interface Step {
  /** A workload starts. */
  record Allocate(
      AllocationState state, Allocation allocation, boolean fromReservation, boolean backfill)
      implements Step {}

  /** A running workload is told to stop. */
  record Preempt(Demand demand, Allocation victim, Workload preemptor) implements Step {}

  /** A workload that started earlier in the same round was chosen as a victim, and waits again. */
  record TakeBack(AllocationState state) implements Step {}

  /** Room is reserved. */
  record Reserve(Reservation reservation) implements Step {}

  /** A reservation ends. */
  record Cancel(Reservation reservation, Reason reason) implements Step {}
}

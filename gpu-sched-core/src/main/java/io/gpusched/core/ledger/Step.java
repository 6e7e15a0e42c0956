package io.gpusched.core.ledger;

import io.gpusched.placement.Reason;
import io.gpusched.workload.Allocation;
import io.gpusched.workload.Assignment;
import io.gpusched.workload.Reservation;
import io.gpusched.workload.Workload;
import java.util.List;

/** One entry in the log of a {@link Transaction}, from which the host's decisions are made. */
public sealed interface Step {
  /** A workload starts. */
  record Allocate(
      AllocationState state, Allocation allocation, boolean fromReservation, boolean backfill)
      implements Step {}

  /** A running workload is told to stop. */
  record Preempt(Demand demand, Allocation victim, Workload preemptor, boolean isMove)
      implements Step {}

  /** A running workload gets more replicas: those of a repair, or else steps above its minimum. */
  record Grow(AllocationState base, Allocation allocation, List<Assignment> added, boolean isRepair)
      implements Step {}

  /** Some replicas of an elastic workload are told to stop. */
  record Shrink(
      AllocationState base, Allocation allocation, List<Assignment> leaving, Workload preemptor)
      implements Step {}

  /** A workload that started earlier in the same round was chosen as a victim, and waits again. */
  record TakeBack(AllocationState state) implements Step {}

  /** Room is reserved. */
  record Reserve(Reservation reservation) implements Step {}

  /** A reservation ends. */
  record Cancel(Reservation reservation, Reason reason) implements Step {}
}

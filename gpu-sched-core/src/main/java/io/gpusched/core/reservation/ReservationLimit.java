package io.gpusched.core.reservation;

import io.gpusched.core.ledger.Demand;
import io.gpusched.core.ledger.Ledger;
import io.gpusched.core.ledger.ReservationState;
import io.gpusched.core.ledger.ResourceIds;
import io.gpusched.core.preemption.NodeSelector;
import io.gpusched.workload.Constraints;
import java.util.function.Predicate;

/**
 * Limits how many GPUs are reserved by waiting at once, among queues that reclaim from each other.
 * There the owner mostly borrows, so its start stops provisional work and is then undone itself. If
 * every such queue reserved at once, a full cluster would lose several times as much work.
 *
 * @param constraints those of the workloads that share the limit, since others use other nodes
 * @param applies false for queues that cannot reclaim, which have no limit
 */
public record ReservationLimit(Constraints constraints, boolean applies) {
  private static final int PERCENT_OF_GPUS = 5;

  /** Even a small cluster may gather for a few whole nodes at once. */
  private static final long LEAST_GPU_MILLIS = 16_000;

  public static ReservationLimit of(Demand demand) {
    return new ReservationLimit(
        NodeSelector.withoutGroupName(demand.workload().constraints()), demand.leaf().mayReclaim());
  }

  /** Returns whether a workload may reserve beside those ahead of it. The first always may. */
  public boolean admits(Demand demand, Ledger ledger) {
    return !applies || gathering(ledger, other -> other.isAheadOf(demand)) <= most(ledger);
  }

  /**
   * Returns whether a workload stays within the limit beside those behind it too, even where none
   * applies.
   */
  public boolean hasRoomFor(Demand demand, Ledger ledger) {
    long others = gathering(ledger, other -> true);
    return others == 0 || others + demand.leastCharge()[ResourceIds.GPU] <= most(ledger);
  }

  private long gathering(Ledger ledger, Predicate<Demand> counts) {
    long gpus = 0;
    for (ReservationState other : ledger.reservations()) {
      if (other.isByWaiting()
          && !other.isStalled()
          && other.gathers()
          && counts.test(other.demand())
          && equals(of(other.demand()))) {
        gpus += other.charge()[ResourceIds.GPU];
      }
    }
    return gpus;
  }

  private static long most(Ledger ledger) {
    long capacity = ledger.nodes().capacity().get(ResourceIds.GPU);
    return Math.max(LEAST_GPU_MILLIS, capacity / 100 * PERCENT_OF_GPUS);
  }
}

package io.gpusched.preemption;

import io.gpusched.workload.Allocation;
import io.gpusched.workload.Workload;
import java.util.List;

/**
 * Lets the host refuse a set of victims, as a disruption budget does. It is asked about sets as
 * they grow, and a set that it refuses is taken to rule out every larger one. It must not call back
 * into the scheduler.
 */
@FunctionalInterface
public interface VictimVeto {
  /** Returns true if these victims may not be stopped together. */
  boolean vetoes(Context context);

  /**
   * Returns a value that is equal for preemptors that this veto treats alike. Of those that also
   * ask for the same, the scheduler tries only the first. By default no two are alike, and neither
   * is a workload for which this throws.
   */
  default Object equivalenceKey(Workload preemptor) {
    return preemptor.id();
  }

  /** What a veto sees. Valid only during the call. Only the library implements this interface. */
  interface Context {
    /** Returns the workload that would preempt. */
    Workload asker();

    /**
     * Returns the running allocations that it would stop. Never empty. One that would only shrink
     * has just the replicas that would stop.
     */
    List<Allocation> victims();

    /** Returns the allocations that were told to stop earlier and are not yet released. */
    List<Allocation> alreadyStopping();
  }
}

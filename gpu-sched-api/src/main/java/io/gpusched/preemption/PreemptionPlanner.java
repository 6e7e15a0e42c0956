package io.gpusched.preemption;

import io.gpusched.placement.ClusterSnapshot;
import io.gpusched.placement.Plan;
import io.gpusched.workload.AllocationId;
import io.gpusched.workload.Workload;

/**
 * Chooses victims and reserves their room, for a host that has its own scheduler. No answer depends
 * on an earlier call, and it is thread-safe if its hooks are. Only the library implements this
 * interface.
 */
public interface PreemptionPlanner {
  /**
   * Returns a start on free room if there is one, or else victims with a reservation, or else why
   * there is neither. Pass {@code snapshot.with(plan)} to the next call.
   *
   * <p>A workload that has a reservation made by preemption in the snapshot starts from it if it
   * can, and takes no further victims while the reservation can be honoured. A queue's {@code
   * preemptionDelay} is the host's to keep, since it alone knows how long the workload has waited.
   * The first call on a snapshot reads all of it. Later ones on it, or on {@code
   * snapshot.with(plan)}, reuse that work. An exception from a hook passes through.
   */
  Plan plan(ClusterSnapshot snapshot, Workload workload);

  /**
   * Returns a start on free room if there is one, or else the cheapest movable workloads to restart
   * elsewhere so that there is, with a reservation for each of them and for the workload.
   */
  Plan consolidate(ClusterSnapshot snapshot, Workload workload);

  /**
   * Plans as {@link #plan} does for the replicas of its minimum that an allocation lacks. They stay
   * in the gang's domain and on its GPU model. A plan to start them has the whole allocation.
   *
   * @throws IllegalArgumentException if no such allocation runs, or it lacks none
   */
  Plan repair(ClusterSnapshot snapshot, AllocationId id);
}

package io.gpusched.preemption;

import io.gpusched.workload.Allocation;
import io.gpusched.workload.Workload;
import java.time.Instant;

/**
 * The host's own measure of what stopping a victim loses. Among plans with the same top victim
 * priority, the least total wins. It must not call back into the scheduler.
 */
@FunctionalInterface
public interface VictimCost {
  /** Returns the cost: a finite number that is not negative. */
  double cost(Context context);

  /** What a cost sees. Valid only during the call. Only the library implements this interface. */
  interface Context {
    /** Returns the workload that would preempt. */
    Workload asker();

    /** Returns the allocation that would be stopped. */
    Allocation victim();

    /** Returns the present time. */
    Instant now();

    /** Returns the default cost: the victim's GPUs times the time since its start or checkpoint. */
    double lostGpuSeconds();
  }
}

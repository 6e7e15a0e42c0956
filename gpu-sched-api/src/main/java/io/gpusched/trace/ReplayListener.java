package io.gpusched.trace;

import io.gpusched.placement.Explanation;
import io.gpusched.scheduler.Decision;
import io.gpusched.workload.Allocation;
import io.gpusched.workload.Assignment;
import io.gpusched.workload.Workload;
import java.time.Duration;
import java.util.List;
import java.util.function.Supplier;

/**
 * Hears what happens in a replay, in order, on the thread that runs it. Every method does nothing
 * by default, as those added later will. An exception ends the run and passes through.
 *
 * <p>A {@code time} counts from time zero. In a fill it is one second for each job before this one.
 */
public interface ReplayListener {
  /** Called when a job arrives, and again each time it comes back as a victim. */
  default void onSubmitted(Duration time, Workload workload) {}

  /** Called for each decision of the scheduler. In a fill these are only starts. */
  default void onDecision(Duration time, Decision decision) {}

  /**
   * Called when an allocation is released.
   *
   * @param finished true if it reached its duration or time limit, false if it has to run again
   */
  default void onReleased(Duration time, Allocation allocation, boolean finished) {}

  /**
   * Called when replicas of an elastic job are released while the rest runs on.
   *
   * @param allocation what is left
   */
  default void onReplicasReleased(
      Duration time, Allocation allocation, List<Assignment> replicas) {}

  /**
   * Called for a job that does not fit in a fill, or still waits when a timed run ends.
   *
   * @param why asks the scheduler, which looks at every node. Valid only during this call
   */
  default void onRefused(Duration time, Workload workload, Supplier<Explanation> why) {}

  /**
   * Called after each round of scheduling.
   *
   * @param gpuAllocationPercent the part of all GPUs that is allocated from {@code time} on
   * @param done how many of the trace's jobs have finished, or have been offered in a fill
   */
  default void onProgress(Duration time, double gpuAllocationPercent, int done) {}
}

package io.gpusched.testkit;

import io.gpusched.simulator.ReplayResult;
import java.time.Duration;
import java.util.Collections;
import java.util.Locale;
import java.util.Map;
import java.util.TreeMap;

/** The figures of one run. Immutable. All but {@link #schedulingTime()} are the same every time. */
public final class SimulationResult {
  private final ReplayResult result;
  private final JobStats total;
  private final Map<String, JobStats> byQueue = new TreeMap<>();

  SimulationResult(ReplayResult result) {
    this.result = result;
    total = new JobStats(result.total());
    result.byQueue().forEach((queue, stats) -> byQueue.put(queue, new JobStats(stats)));
  }

  /** Returns how all jobs fared. */
  public JobStats total() {
    return total;
  }

  /** Returns how the jobs of each leaf fared, sorted by path. Leaves with no job are left out. */
  public Map<String, JobStats> byQueue() {
    return Collections.unmodifiableMap(byQueue);
  }

  /**
   * Returns the part of all GPUs that was allocated, from 0 to 100: at the end of a fill, or on
   * average from the first arrival to {@link #endTime()}. A slice counts as its queue is charged,
   * and no device as more than full.
   */
  public double gpuAllocationPercent() {
    return result.gpuAllocationPercent();
  }

  /** Returns the time of the last arrival, release or decision. */
  public Duration endTime() {
    return result.endTime();
  }

  /**
   * Returns the real time spent in the scheduler, apart from adding nodes and explaining refusals.
   */
  public Duration schedulingTime() {
    return result.schedulingTime();
  }

  @Override
  public String toString() {
    return String.format(
        Locale.ROOT, "SimulationResult[%.2f%% of GPUs, %s]", gpuAllocationPercent(), total);
  }
}

package io.gpusched.simulator;

import java.time.Duration;
import java.util.Collections;
import java.util.Locale;
import java.util.Map;
import java.util.TreeMap;

/** The figures of one run. Immutable. All but {@link #schedulingTime()} are the same every time. */
public final class ReplayResult {
  private final ReplayStats total;
  private final Map<String, ReplayStats> byQueue;
  private final double gpuAllocationPercent;
  private final Duration endTime;
  private final Duration schedulingTime;

  ReplayResult(
      ReplayStats total,
      Map<String, ReplayStats> byQueue,
      double gpuAllocationPercent,
      Duration endTime,
      Duration schedulingTime) {
    total.finish();
    byQueue.values().forEach(ReplayStats::finish);
    this.total = total;
    this.byQueue = Collections.unmodifiableMap(new TreeMap<>(byQueue));
    this.gpuAllocationPercent = gpuAllocationPercent;
    this.endTime = endTime;
    this.schedulingTime = schedulingTime;
  }

  /** Returns how all jobs fared. */
  public ReplayStats total() {
    return total;
  }

  /** Returns how the jobs of each leaf fared, sorted by path. Leaves with no job are left out. */
  public Map<String, ReplayStats> byQueue() {
    return byQueue;
  }

  /**
   * Returns the part of all GPUs that was allocated, from 0 to 100: at the end of a fill, or on
   * average from the first arrival to {@link #endTime()}. A slice counts as its queue is charged,
   * and no device as more than full.
   */
  public double gpuAllocationPercent() {
    return gpuAllocationPercent;
  }

  /** Returns the time of the last arrival, release or decision. */
  public Duration endTime() {
    return endTime;
  }

  /**
   * Returns the real time spent inside the scheduler's {@code submit}, {@code schedule}, {@code
   * release}, {@code withdraw} and {@code nextWakeUp}. It leaves out adding the nodes, explaining
   * refusals, the listener and the replay's own work.
   */
  public Duration schedulingTime() {
    return schedulingTime;
  }

  @Override
  public String toString() {
    return String.format(Locale.ROOT, "%.2f%% of GPUs; %s", gpuAllocationPercent, total);
  }
}

package io.gpusched.simulator;

import java.time.Duration;
import java.util.Collections;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;

/** The figures of one run. Immutable. All but {@link #schedulingTime()} are the same every time. */
public final class ReplayResult {
  /** The key in {@link #bySize()} of the jobs of 8 GPUs or more. */
  public static final String LARGE = "8+";

  private final Tallies<ReplayStats> tallies;
  private final Map<String, Duration> waits;
  private final double gpuAllocationPercent;
  private final Duration endTime;
  private final Duration schedulingTime;

  ReplayResult(
      Tallies<ReplayStats> tallies,
      Map<String, Duration> waits,
      double gpuAllocationPercent,
      Duration endTime,
      Duration schedulingTime) {
    tallies.forEach(ReplayStats::finish);
    this.waits = waits;
    this.tallies = tallies;
    this.gpuAllocationPercent = gpuAllocationPercent;
    this.endTime = endTime;
    this.schedulingTime = schedulingTime;
  }

  /** Returns how all jobs fared. */
  public ReplayStats total() {
    return tallies.total;
  }

  /** Returns how the jobs of each leaf fared, sorted by path. Leaves with no job are left out. */
  public Map<String, ReplayStats> byQueue() {
    return Collections.unmodifiableMap(tallies.byQueue);
  }

  /**
   * Returns how the jobs of each size fared, by their GPUs in all: {@code 0}, {@code 1} (or a part
   * of one), {@code 2-7} and {@code 8+}. Sizes with no job are left out.
   */
  public Map<String, ReplayStats> bySize() {
    return Collections.unmodifiableMap(tallies.bySize);
  }

  /**
   * Returns how the jobs that use GPUs fared, by the models that their constraints leave them: one
   * such as {@code H100}, several such as {@code A100|H100}, or {@code any}. A GPU without a model
   * counts as {@code unknown}.
   */
  public Map<String, ReplayStats> byModel() {
    return Collections.unmodifiableMap(tallies.byModel);
  }

  /** Returns one job's wait, or empty if it was refused or this was a fill. */
  public Optional<Duration> waitOf(String workloadId) {
    return Optional.ofNullable(waits.get(workloadId));
  }

  /**
   * Returns how the jobs of each user fared, sorted by name. Jobs that name no user are left out.
   */
  public Map<String, ReplayStats> byUser() {
    return Collections.unmodifiableMap(tallies.byUser);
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
    return String.format(Locale.ROOT, "%.2f%% of GPUs; %s", gpuAllocationPercent, total());
  }
}

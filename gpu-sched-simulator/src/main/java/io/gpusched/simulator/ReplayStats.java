package io.gpusched.simulator;

import java.time.Duration;

/** How some jobs fared in a replay. Immutable once the run returns. */
public final class ReplayStats {
  private final Waits waits = new Waits();
  private int jobs;
  private int allocated;
  private int refused;
  private int starts;
  private int backfills;
  private int provisionalStarts;
  private int preemptions;
  private double usefulGpuSeconds;
  private double lostGpuSeconds;

  ReplayStats() {}

  void addJob() {
    jobs++;
  }

  void addWait(Duration wait) {
    waits.add(wait);
  }

  void addStart(boolean first, boolean backfill, boolean provisional) {
    starts++;
    provisionalStarts += provisional ? 1 : 0;
    allocated += first ? 1 : 0;
    backfills += backfill ? 1 : 0;
  }

  void addRefusal() {
    refused++;
  }

  void addPreemption() {
    preemptions++;
  }

  void addGpuSeconds(double useful, double lost) {
    usefulGpuSeconds += useful;
    lostGpuSeconds += lost;
  }

  void finish() {
    waits.finish();
  }

  /** Returns the number of jobs in the trace. */
  public int jobs() {
    return jobs;
  }

  /** Returns how many jobs started at least once. */
  public int allocated() {
    return allocated;
  }

  /** Returns how many jobs were refused. A victim that never got back counts here too. */
  public int refused() {
    return refused;
  }

  /** Returns the number of starts, those of victims that came back included. */
  public int starts() {
    return starts;
  }

  /** Returns how many starts were backfill. */
  public int backfills() {
    return backfills;
  }

  /** Returns how many starts were provisional. */
  public int provisionalStarts() {
    return provisionalStarts;
  }

  /** Returns how often one of these jobs was told to stop. */
  public int preemptions() {
    return preemptions;
  }

  /**
   * Returns the GPU time of the runs that finished or go on, and of the work that victims had
   * saved.
   */
  public double usefulGpuHours() {
    return usefulGpuSeconds / 3600;
  }

  /**
   * Returns the GPU time of the victims that had to run again, from start or checkpoint to release.
   */
  public double lostGpuHours() {
    return lostGpuSeconds / 3600;
  }

  /** Returns the waits of the jobs that were not refused. */
  public Waits waits() {
    return waits;
  }

  /**
   * Returns the mean wait, or zero if nothing started. A job's wait is its end less its submission
   * less its duration, so it counts lost runs. A job that was refused has none.
   */
  public Duration meanWait() {
    return waits.mean();
  }

  /**
   * Returns the shortest wait that {@code percent} of the jobs did not exceed, or zero if nothing
   * started. 50 gives the median and 100 the longest.
   *
   * @throws IllegalArgumentException if {@code percent} is not from 0 to 100
   */
  public Duration waitPercentile(double percent) {
    return waits.percentile(percent);
  }

  @Override
  public String toString() {
    return "%d jobs, %d allocated, %d refused, %d preemptions, mean wait %s"
        .formatted(jobs, allocated, refused, preemptions, meanWait());
  }
}

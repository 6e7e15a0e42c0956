package io.gpusched.testkit;

import io.gpusched.simulator.ReplayStats;
import java.time.Duration;

/** How the jobs of one queue, or of all, fared in a simulation. Immutable. */
public final class JobStats {
  private final ReplayStats stats;

  JobStats(ReplayStats stats) {
    this.stats = stats;
  }

  /** Returns the number of jobs in the trace. */
  public int jobs() {
    return stats.jobs();
  }

  /** Returns how many jobs started at least once. */
  public int allocated() {
    return stats.allocated();
  }

  /** Returns how many jobs were refused. A victim that never got back counts here too. */
  public int refused() {
    return stats.refused();
  }

  /** Returns the number of starts, those of victims that came back included. */
  public int starts() {
    return stats.starts();
  }

  /** Returns how many starts were backfill. */
  public int backfills() {
    return stats.backfills();
  }

  /** Returns how often one of these jobs was told to stop. */
  public int preemptions() {
    return stats.preemptions();
  }

  /** Returns the GPU time, from start to release, of the victims that had to run again. */
  public double lostGpuHours() {
    return stats.lostGpuHours();
  }

  /** Returns the mean wait, which counts lost runs, or zero if nothing started. */
  public Duration meanWait() {
    return stats.meanWait();
  }

  /**
   * Returns the shortest wait that {@code percent} of the jobs did not exceed, or zero if nothing
   * started. 50 gives the median and 100 the longest.
   *
   * @throws IllegalArgumentException if {@code percent} is not from 0 to 100
   */
  public Duration waitPercentile(double percent) {
    return stats.waitPercentile(percent);
  }

  @Override
  public String toString() {
    return "JobStats[" + stats + "]";
  }
}

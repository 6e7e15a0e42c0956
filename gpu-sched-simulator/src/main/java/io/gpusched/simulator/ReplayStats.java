package io.gpusched.simulator;

import io.gpusched.check.Checks;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;

/** How the jobs of one queue, or of all, fared in a replay. Immutable once the run returns. */
public final class ReplayStats {
  private final List<Duration> waits = new ArrayList<>();
  private int jobs;
  private int allocated;
  private int refused;
  private int backfills;
  private int preemptions;
  private double lostGpuSeconds;

  ReplayStats() {}

  void addJob() {
    jobs++;
  }

  void addStart(Duration wait, boolean first, boolean backfill) {
    waits.add(wait);
    allocated += first ? 1 : 0;
    backfills += backfill ? 1 : 0;
  }

  void addRefusal() {
    refused++;
  }

  void addPreemption() {
    preemptions++;
  }

  void addLostGpuSeconds(double gpuSeconds) {
    lostGpuSeconds += gpuSeconds;
  }

  void finish() {
    waits.sort(Comparator.naturalOrder());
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
    return waits.size();
  }

  /** Returns how many starts were backfill. */
  public int backfills() {
    return backfills;
  }

  /** Returns how often one of these jobs was told to stop. */
  public int preemptions() {
    return preemptions;
  }

  /** Returns the GPU time, from start to release, of the victims that had to run again. */
  public double lostGpuHours() {
    return lostGpuSeconds / 3600;
  }

  /** Returns the mean time from an arrival to its start, or zero if nothing started. */
  public Duration meanWait() {
    return waits.stream().reduce(Duration.ZERO, Duration::plus).dividedBy(Math.max(1, starts()));
  }

  /**
   * Returns the shortest wait that {@code percent} of the starts did not exceed, or zero if nothing
   * started. 50 gives the median and 100 the longest.
   *
   * @throws IllegalArgumentException if {@code percent} is not from 0 to 100
   */
  public Duration waitPercentile(double percent) {
    if (!(percent >= 0 && percent <= 100)) {
      throw Checks.invalid("percent", "from 0 to 100", percent);
    }
    int rank = (int) Math.ceil(percent * waits.size() / 100);
    return waits.isEmpty() ? Duration.ZERO : waits.get(Math.max(0, rank - 1));
  }

  @Override
  public String toString() {
    return "%d jobs, %d allocated, %d refused, %d preemptions, mean wait %s"
        .formatted(jobs, allocated, refused, preemptions, meanWait());
  }
}

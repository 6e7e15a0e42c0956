package io.gpusched.benchmarks.preemption;

import io.gpusched.benchmarks.Figures;
import io.gpusched.benchmarks.preemption.FullCluster.Cause;
import io.gpusched.benchmarks.release.Probe;
import java.util.function.DoubleSupplier;

/** A cost that is measured at a small and at a large size. */
enum Growth implements Probe {
  PRIORITY(
      "priorityMicros", "microseconds to plan and reserve for an 8-GPU replica, by priority", 300),
  RECLAIM("reclaimMicros", "the same, reclaiming a guarantee", 300),
  FIRST_PLAN("firstPlanMicros", "microseconds for the stand-alone planner on a new snapshot", 10),
  NEXT_PLAN("nextPlanMicros", "the same for each further preemptor, with snapshot.with(plan)", 50),
  EDITED_PLAN(
      "editedPlanMicros",
      "microseconds for a few edits to a snapshot, and the planner's first call on the result",
      50),
  RELEASE(
      "releaseMicros",
      "microseconds for a release and a schedule(), with 1,000 different requests stuck",
      300),
  IDLE("idleNanos", "nanoseconds for a schedule() when nothing has changed", 50);

  final String key;
  final String words;
  private final int samples;

  Growth(String key, String words, int samples) {
    this.key = key;
    this.words = words;
    this.samples = samples;
  }

  /** Measures both sizes in turn, twice over, and gives the medians of the second, warm pass. */
  @Override
  public void measure(Output output) {
    int smallSize = 1000;
    int largeSize = this == IDLE ? 100_000 : 10_000;
    DoubleSupplier small = timer(smallSize);
    DoubleSupplier large = timer(largeSize);
    double[] onSmall = new double[samples];
    double[] onLarge = new double[samples];
    for (int i = 0; i < 2 * samples; i++) {
      onSmall[i % samples] = small.getAsDouble();
      onLarge[i % samples] = large.getAsDouble();
    }
    String unit = this == IDLE ? " waiting" : " nodes";
    output.add(Integer.toString(smallSize), smallSize + unit, Figures.median(onSmall));
    output.add(Integer.toString(largeSize), largeSize + unit, Figures.median(onLarge));
    output.add("Ratio", "large over small", Figures.median(onLarge) / Figures.median(onSmall));
  }

  private DoubleSupplier timer(int size) {
    FullCluster cluster =
        new FullCluster(
            this == IDLE ? 1000 : size, this == RECLAIM ? Cause.RECLAIM : Cause.PRIORITY);
    return switch (this) {
      case PRIORITY, RECLAIM -> cluster::timePreemptionMicros;
      case FIRST_PLAN -> cluster::timeFirstPlanMicros;
      case NEXT_PLAN -> cluster.withPlanner()::timeNextPlanMicros;
      case EDITED_PLAN -> cluster.withPlanner()::timeEditedPlanMicros;
      case RELEASE -> cluster.withBacklog(1000)::timeReleaseMicros;
      case IDLE -> cluster.withWaiting(size)::timeIdleNanos;
    };
  }
}

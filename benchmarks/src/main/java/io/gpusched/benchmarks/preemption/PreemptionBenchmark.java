package io.gpusched.benchmarks.preemption;

import io.gpusched.benchmarks.Figures;
import java.util.concurrent.Callable;
import java.util.function.DoubleSupplier;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

/**
 * What a preemption plan and a release cost as the cluster grows, and an idle call as the queue
 * grows.
 */
@Command(name = "benchmarks/run preemption", mixinStandardHelpOptions = true)
public final class PreemptionBenchmark implements Callable<Integer> {
  private static final int PLANS = 300;
  private static final int SLOW_ROUNDS = 50;

  @Option(names = "--json", description = "Print one JSON object.")
  private boolean json;

  /** Runs the benchmark. */
  public static void main(String[] args) {
    Figures.run(new PreemptionBenchmark(), args);
  }

  @Override
  public Integer call() {
    Figures figures = new Figures(json);
    for (FullCluster.Cause cause : FullCluster.Cause.values()) {
      figures.heading("Microseconds to plan and reserve for an 8-GPU replica, " + cause.words);
      FullCluster small = new FullCluster(1000, cause);
      FullCluster large = new FullCluster(10_000, cause);
      compare(
          figures,
          cause.key + "Micros",
          "nodes",
          PLANS,
          new Side(1000, small::timePreemptionMicros),
          new Side(10_000, large::timePreemptionMicros));
    }
    figures.heading("Microseconds for the stand-alone planner, by priority, on a new snapshot");
    FullCluster small = new FullCluster(1000, FullCluster.Cause.PRIORITY);
    FullCluster large = new FullCluster(10_000, FullCluster.Cause.PRIORITY);
    compare(
        figures,
        "firstPlanMicros",
        "nodes",
        SLOW_ROUNDS,
        new Side(1000, small::timeFirstPlanMicros),
        new Side(10_000, large::timeFirstPlanMicros));
    figures.heading("The same for each further asker, with snapshot.with(plan)");
    compare(
        figures,
        "nextPlanMicros",
        "nodes",
        SLOW_ROUNDS,
        new Side(1000, small::timeNextPlanMicros),
        new Side(10_000, large::timeNextPlanMicros));
    figures.heading(
        "Microseconds for a release and a schedule(), with 1,000 different requests stuck");
    compare(
        figures,
        "releaseMicros",
        "nodes",
        PLANS,
        new Side(1000, small.withBacklog(1000)::timeReleaseMicros),
        new Side(10_000, large.withBacklog(1000)::timeReleaseMicros));
    figures.heading("Nanoseconds for a schedule() when nothing has changed");
    FullCluster few = new FullCluster(1000, FullCluster.Cause.PRIORITY).withWaiting(1000);
    FullCluster many = new FullCluster(1000, FullCluster.Cause.PRIORITY).withWaiting(100_000);
    compare(
        figures,
        "idleNanos",
        "waiting",
        SLOW_ROUNDS,
        new Side(1000, few::timeIdleNanos),
        new Side(100_000, many::timeIdleNanos));
    figures.finish();
    return 0;
  }

  private record Side(int size, DoubleSupplier measure) {}

  /** Measures both sides in turn, twice over, and reports the medians of the second, warm pass. */
  private static void compare(
      Figures figures, String key, String unit, int times, Side small, Side large) {
    double[] onSmall = new double[times];
    double[] onLarge = new double[times];
    for (int i = 0; i < 2 * times; i++) {
      onSmall[i % times] = small.measure.getAsDouble();
      onLarge[i % times] = large.measure.getAsDouble();
    }
    figures.add(key + small.size, small.size + " " + unit, Figures.median(onSmall));
    figures.add(key + large.size, large.size + " " + unit, Figures.median(onLarge));
    figures.add(
        key + "Ratio", "large over small", Figures.median(onLarge) / Figures.median(onSmall));
  }
}

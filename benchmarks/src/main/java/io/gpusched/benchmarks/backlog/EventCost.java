package io.gpusched.benchmarks.backlog;

import io.gpusched.benchmarks.Figures;
import io.gpusched.benchmarks.release.Probe;
import io.gpusched.benchmarks.release.Sampling;
import java.time.Duration;
import java.util.Arrays;
import java.util.function.LongSupplier;

/** Times one event and the {@code schedule()} that follows it, at both sizes. */
record EventCost(Event event, int victimPercent, boolean shared) implements Probe {
  private static final Duration SAMPLING_TIME = Duration.ofSeconds(3);
  private static final int MAX_SAMPLES = 20_000;
  private static final int MAX_WARM_UP_SAMPLES = 200_000;

  @Override
  public boolean runsOnRelease() {
    return !shared && event.isInTheRelease();
  }

  @Override
  public void measure(Output output) {
    // Releases warm the code of a submit too, and leave the backlog at its size.
    BusyCluster warmUp = cluster(Size.SMALL);
    sample(event == Event.SUBMIT ? warmUp::timeRelease : timer(warmUp), MAX_WARM_UP_SAMPLES);

    Sampling.compareSizes(
        output, () -> measure(Size.SMALL, output), () -> measure(Size.LARGE, output));
  }

  /** Returns the median. The mean is given too, since it shows work that is only put off. */
  private double measure(Size size, Output output) {
    // What is submitted stays in the backlog, so there are few such samples.
    int limit = event == Event.SUBMIT ? size.waiters / 10 : MAX_SAMPLES;
    double[] micros = sample(timer(cluster(size)), limit);
    double median = Figures.median(micros);
    output.add("Micros" + size.nodes, size.label() + ", median", median);
    output.add(
        "MeanMicros" + size.nodes,
        size.label() + ", mean",
        Arrays.stream(micros).average().orElseThrow());
    return median;
  }

  private BusyCluster cluster(Size size) {
    BusyCluster cluster = new BusyCluster(event, size.nodes, victimPercent, shared);
    cluster.enqueue(cluster.makeWaiters(size.waiters));
    return cluster;
  }

  private LongSupplier timer(BusyCluster cluster) {
    return switch (event) {
      case SUBMIT -> cluster::timeSubmit;
      case LABEL -> cluster::timeLabelChange;
      default -> cluster::timeRelease;
    };
  }

  private static double[] sample(LongSupplier nanos, int limit) {
    return Sampling.take(() -> (double) nanos.getAsLong() / 1000, SAMPLING_TIME, limit);
  }
}

package io.gpusched.simulator.outcome;

import io.gpusched.trace.ReplayListener;
import java.time.Duration;
import java.util.Arrays;

/**
 * An amount as steps in time. As a listener, it records the percentage of all GPUs that is
 * allocated.
 */
public final class Timeline implements ReplayListener {
  private double[] seconds = new double[16];
  private double[] amounts = new double[16];
  private int steps;

  @Override
  public void onProgress(Duration time, double gpuAllocationPercent, int done) {
    step(time, gpuAllocationPercent);
  }

  void step(Duration time, double amount) {
    if (steps == seconds.length) {
      seconds = Arrays.copyOf(seconds, 2 * steps);
      amounts = Arrays.copyOf(amounts, 2 * steps);
    }
    seconds[steps] = time.toSeconds() + time.toNanosPart() / 1e9;
    amounts[steps++] = amount;
  }

  /** Returns the time of the first step, in seconds. */
  public double start() {
    return seconds[0];
  }

  /** Returns the time of the last step, in seconds. */
  public double end() {
    return seconds[Math.max(0, steps - 1)];
  }

  /** Returns the most that was ever allocated. */
  public double peakPercent() {
    return Arrays.stream(amounts, 0, steps).max().orElse(0);
  }

  /**
   * Returns the time average of each of {@code count} spans of {@code width} seconds from the
   * start.
   */
  public double[] averages(int count, double width) {
    double[] averages = new double[count];
    for (int i = 0; i < steps; i++) {
      double from = (seconds[i] - start()) / width;
      double to = i + 1 < steps ? Math.min(count, (seconds[i + 1] - start()) / width) : count;
      for (int span = (int) from; span < to; span++) {
        averages[span] += amounts[i] * (Math.min(to, span + 1) - Math.max(from, span));
      }
    }
    return averages;
  }
}

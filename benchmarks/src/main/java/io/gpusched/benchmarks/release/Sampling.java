package io.gpusched.benchmarks.release;

import java.time.Duration;
import java.util.Arrays;
import java.util.function.DoubleSupplier;
import java.util.stream.DoubleStream;

/** How a probe samples a cost that may be a thousand times larger on one side than on the other. */
public final class Sampling {
  private Sampling() {}

  /**
   * Takes at least one sample, and more until the time or the limit is reached. Returns the later
   * half, since the earlier one warms the JVM.
   */
  public static double[] take(DoubleSupplier sample, Duration time, int limit) {
    DoubleStream.Builder samples = DoubleStream.builder();
    int count = 0;
    long end = System.nanoTime() + time.toNanos();
    do {
      samples.add(sample.getAsDouble());
      count++;
    } while (count < limit && System.nanoTime() - end < 0);
    return Arrays.copyOfRange(samples.build().toArray(), count / 2, count);
  }

  /**
   * Measures a small and a large size, and gives their ratio. The small one is measured again at
   * the end, because its first figure comes from a colder JVM and would flatter the ratio.
   */
  @SuppressWarnings("ReturnValueIgnored") // The first figure is kept only if time runs out.
  public static void compareSizes(Probe.Output output, DoubleSupplier small, DoubleSupplier large) {
    small.getAsDouble();
    double onLarge = large.getAsDouble();
    output.add("Ratio", "large over small", onLarge / small.getAsDouble());
  }
}

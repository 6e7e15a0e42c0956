package io.gpusched.state;

import io.gpusched.check.Checks;
import io.gpusched.scheduler.GpuTime;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * What is remembered of work that may have left.
 *
 * @param arrivals how many workloads have come, and so the next serial
 * @param victims the longest gone first
 * @param failedLaunches how many have failed in a row, by workload id
 * @param usagesAtCleaning how many usages were left when forgotten ones were last dropped
 */
public record Past(
    long arrivals,
    @Nullable Instant lastArrival,
    List<Victim> victims,
    Map<String, Integer> failedLaunches,
    List<Usage> usages,
    int usagesAtCleaning,
    List<Metered> gpuTime) {
  /** The age that a victim gets back. */
  public record Victim(String workload, Age age) {}

  /** The decayed and the present cores, memory and GPUs of a queue, or of a user in it. */
  public record Usage(
      String queue, @Nullable String user, Instant since, List<Double> past, List<Long> present) {}

  /** GPU time, in thousandths of a GPU times milliseconds. */
  public record Metered(String queue, String user, String model, long amount) implements GpuTime {
    public Metered {
      Checks.range("GPU time", amount, 0, Long.MAX_VALUE);
    }

    @Override
    public double gpuHours() {
      return (double) amount / 1000 / (double) Duration.ofHours(1).toMillis();
    }
  }
}

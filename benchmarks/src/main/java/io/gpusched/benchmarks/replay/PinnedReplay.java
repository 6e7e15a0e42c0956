package io.gpusched.benchmarks.replay;

import io.gpusched.benchmarks.Figures;
import io.gpusched.benchmarks.release.Probe;
import io.gpusched.benchmarks.release.Sampling;
import io.gpusched.benchmarks.replay.PlainTrace.Host;
import io.gpusched.benchmarks.replay.PlainTrace.Row;
import io.gpusched.testkit.Trace;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.SplittableRandom;
import java.util.stream.IntStream;

/**
 * Replays generated jobs, a fifth of them pinned to one host by a label, and then ten times the
 * jobs on ten times the nodes. Jobs of 1 to 8 GPUs last an hour on average, and load the cluster to
 * 85%.
 */
record PinnedReplay() implements Probe {
  private static final int SMALL_NODES = 100;
  private static final int JOBS_FOR_A_NODE = 50;
  private static final int[] GPUS = {1, 1, 1, 2, 4, 8};
  private static final double MEAN_SECONDS = 3600;
  private static final double LOAD = 0.85;

  /** Long enough for the compiler to be done before the large size is measured. */
  private static final Duration SAMPLING_TIME = Duration.ofSeconds(15);

  @Override
  public void measure(Output output) {
    Sampling.compareSizes(
        output, () -> measure(SMALL_NODES, output), () -> measure(10 * SMALL_NODES, output));
  }

  private static double measure(int nodes, Output output) {
    Trace trace = generate(nodes).toTrace();
    double median =
        Figures.median(
            Sampling.take(() -> TraceReplay.schedulingSeconds(trace), SAMPLING_TIME, 100));
    String label = String.format(Locale.ROOT, "%,d nodes, %,d jobs", nodes, trace.jobs().size());
    output.add("Seconds" + nodes, label, median);
    return median;
  }

  private static PlainTrace generate(int nodes) {
    List<Host> hosts =
        IntStream.range(0, nodes)
            .mapToObj(i -> new Host("n" + i, 8, Map.of("host", "n" + i)))
            .toList();
    double meanGpus = IntStream.of(GPUS).average().orElseThrow();
    double meanGap = meanGpus * MEAN_SECONDS / (8 * nodes * LOAD);
    SplittableRandom random = new SplittableRandom(1);
    List<Row> rows = new ArrayList<>();
    Duration submit = Duration.ZERO;
    for (int i = 0; i < nodes * JOBS_FOR_A_NODE; i++) {
      submit = submit.plus(exponential(random, meanGap));
      Duration duration = exponential(random, MEAN_SECONDS);
      int gpus = GPUS[random.nextInt(GPUS.length)];
      Row row = new Row("job-" + i, "default", submit, duration, 1, gpus, Map.of());
      rows.add(i % 5 == 0 ? row.on("host", "n" + random.nextInt(nodes)) : row);
    }
    return new PlainTrace(hosts, List.of(), rows);
  }

  private static Duration exponential(SplittableRandom random, double meanSeconds) {
    return Duration.ofMillis(Math.round(random.nextExponential() * meanSeconds * 1000));
  }
}

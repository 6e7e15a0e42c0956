package io.gpusched.benchmarks.gate;

import static java.util.stream.Collectors.joining;

import io.gpusched.core.gate.GpuGates;
import java.io.IOException;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import org.openjdk.jmh.annotations.Mode;
import org.openjdk.jmh.results.RunResult;
import org.openjdk.jmh.runner.Runner;
import org.openjdk.jmh.runner.RunnerException;
import org.openjdk.jmh.runner.options.OptionsBuilder;
import org.openjdk.jmh.runner.options.TimeValue;
import org.openjdk.jmh.runner.options.VerboseMode;

/** {@code benchmarks/run gate [--json]}: measures the gate in about three minutes. */
public final class GateBenchmark {
  private static final double SHARE = 0.3;

  /** Long enough for the waiter to stop polling, and wait to be notified. */
  private static final Duration LONG_WAIT = Duration.ofMillis(150);

  private final Map<String, Double> figures = new LinkedHashMap<>();

  private GateBenchmark() {}

  public static void main(String[] args) throws Exception {
    boolean json = List.of(args).equals(List.of("--json"));
    if (!json && args.length > 0) {
      System.err.println("usage: benchmarks/run gate [--json]");
      System.exit(2);
    }
    GateBenchmark benchmark = new GateBenchmark();
    System.err.println("Timing an uncontended acquire and close...");
    benchmark.measureFastPath();
    System.err.println("Measuring against a second process...");
    benchmark.measureAcrossProcesses();
    System.out.println(json ? benchmark.json() : benchmark.text());
  }

  private void measureFastPath() throws RunnerException {
    // JMH's lock only keeps two runs from disturbing each other, which is the caller's business.
    System.setProperty("jmh.ignoreLock", "true");
    Runner runner =
        new Runner(
            new OptionsBuilder()
                .include(FastPath.class.getName())
                .mode(Mode.AverageTime)
                .timeUnit(TimeUnit.NANOSECONDS)
                // Otherwise the run times the first touch of each page of a growing heap.
                .jvmArgsAppend("-Xms256m", "-Xmx256m", "-XX:+AlwaysPreTouch")
                .forks(3)
                .warmupIterations(5)
                .warmupTime(TimeValue.milliseconds(300))
                .measurementIterations(9)
                .measurementTime(TimeValue.milliseconds(150))
                .shouldFailOnError(true)
                .verbosity(VerboseMode.SILENT)
                .build());
    for (RunResult result : runner.run()) {
      String kind = result.getParams().getParam("kind");
      figures.put(
          (kind == null ? "semaphore" : kind) + "Nanos",
          result.getPrimaryResult().getStatistics().getPercentile(50));
    }
  }

  private void measureAcrossProcesses() throws IOException, InterruptedException {
    try (AcrossProcesses above = new AcrossProcesses(GpuGates.builder(), 10, 1)) {
      double[] millis = above.resumeMillis(Duration.ZERO);
      figures.put("resumeP50Millis", millis[millis.length / 2 - 1]);
      figures.put("resumeP99Millis", millis[millis.length * 99 / 100 - 1]);
      millis = above.resumeMillis(LONG_WAIT);
      figures.put("resumeAfterLongWaitP99Millis", millis[millis.length * 99 / 100 - 1]);
    }
    try (AcrossProcesses above = new AcrossProcesses(GpuGates.builder(), 10, 1)) {
      figures.put("waitingCpuPercent", above.waitingCpuPercent());
    }
    try (AcrossProcesses above = new AcrossProcesses(GpuGates.builder(), 10, 1)) {
      figures.put("waitingBehindCallsCpuPercent", above.waitingBehindCallsCpuPercent());
    }
    try (AcrossProcesses equal = new AcrossProcesses(GpuGates.builder().permitLimit(1), 0, 1)) {
      figures.put("waitingForLimitCpuPercent", equal.waitingCpuPercent());
    }
    try (AcrossProcesses capped =
        new AcrossProcesses(GpuGates.builder().permitLimit(1), 0, SHARE)) {
      figures.put("achievedShare", capped.achievedShare());
    }
  }

  private String json() {
    return figures.entrySet().stream()
        .map(
            figure ->
                String.format(Locale.ROOT, "\"%s\": %.3f", figure.getKey(), figure.getValue()))
        .collect(joining(", ", "{", "}"));
  }

  private String text() {
    return String.join(
        "\n",
        "An uncontended acquire and close",
        cost("Semaphore", "semaphoreNanos"),
        cost("local gate", "localNanos"),
        cost("shared gate", "sharedNanos"),
        cost("shared gate, permit limit", "sharedWithLimitNanos"),
        cost("shared gate, compute share", "sharedWithShareNanos"),
        "Another process",
        line("resumes after a hold-off, p50", "resumeP50Millis", "ms"),
        line("resumes after a hold-off, p99", "resumeP99Millis", "ms"),
        line("the same after a long wait", "resumeAfterLongWaitP99Millis", "ms"),
        line("waits for a higher priority", "waitingCpuPercent", "% of a core"),
        line("waits behind calls of 2 ms", "waitingBehindCallsCpuPercent", "% of a core"),
        line("waits for a permit", "waitingForLimitCpuPercent", "% of a core"),
        line("leaves a share of " + SHARE + " with", "achievedShare", "of the time"));
  }

  private String cost(String label, String name) {
    double ratio = figure(name) / figure("semaphoreNanos");
    return line(label, name, String.format(Locale.ROOT, "ns (%.1fx)", ratio));
  }

  private String line(String label, String name, String unit) {
    return String.format(Locale.ROOT, "  %-32s %8.3f %s", label, figure(name), unit);
  }

  private double figure(String name) {
    return figures.getOrDefault(name, Double.NaN);
  }
}

package io.gpusched.benchmarks.gate;

import com.google.errorprone.annotations.FormatMethod;
import io.gpusched.cli.Main;
import io.gpusched.core.gate.GpuGates;
import io.gpusched.gate.GpuGate;
import io.gpusched.gate.Permit;
import io.gpusched.selfcheck.Scene;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** {@code benchmarks/run intercept}: unmodified programs under {@code run}, on a simulated GPU. */
public final class InterceptBenchmark {
  /** The fake driver's speed. */
  private static final int STEPS_IN_A_MILLISECOND = 100_000;

  private static final int REQUESTS = 300;
  private static final long HOLD_OFF_NANOS = 10_000_000;
  private static final Duration SPAN = Duration.ofSeconds(10);

  private final Path directory;
  private final Scene scene;

  private InterceptBenchmark(Path directory) throws IOException {
    this.directory = directory;
    gcc(
        "-shared -fPIC -Wl,-soname,libcuda.so.1,-Bsymbolic -o \"$0/libcuda.so.1\" gpu-sched-gate/src/test/c/fake-cuda/*.c");
    gcc("-o \"$0/scene\" self-check/src/main/c/scene.c");
    List<String> run =
        List.of(
            Path.of(System.getProperty("java.home"), "bin", "java").toString(),
            "-XX:+UseSerialGC",
            "-XX:-UsePerfData",
            "-cp",
            System.getProperty("java.class.path"),
            Main.class.getName(),
            "run",
            "--gpu",
            "0",
            "--gate-dir",
            directory.toString());
    Map<String, String> environment =
        Map.of("LD_LIBRARY_PATH", directory.toString(), "FAKE_CUDA_DIR", directory.toString());
    scene = new Scene(directory.resolve("scene"), "driver", run, environment);
  }

  public static void main(String[] args) throws Exception {
    try (Scratch scratch = new Scratch()) {
      InterceptBenchmark benchmark = new InterceptBenchmark(scratch.path());
      System.out.println("The GPU is simulated.");
      benchmark.timeLaunches();
      benchmark.measureWaiting();
      benchmark.compare(100, 0.5);
      benchmark.compare(30, 2);
    }
  }

  private void timeLaunches() throws IOException {
    print("A launch, directly: %.0f ns", launchNanos(List.of()));
    print("  intercepted, alone: %.0f ns", launchNanos(scene.intercepted()));
    try (GpuGate gate = GpuGates.shared(directory, "0")) {
      gate.client("other").priority(5).open();
      print("  above an idle client: %.0f ns", launchNanos(scene.intercepted("--priority", "10")));
      print("  below an idle client: %.0f ns", launchNanos(scene.intercepted()));
    }
  }

  private double launchNanos(List<String> prefix) throws IOException {
    long[] rounds =
        scene.play(prefix, "launches").stream().mapToLong(line -> line[0]).sorted().toArray();
    return (double) rounds[rounds.length / 2] / 1000;
  }

  private void measureWaiting() throws IOException, InterruptedException {
    try (GpuGate gate = GpuGates.shared(directory, "0");
        Permit busy = gate.client("high").priority(10).open().acquire()) {
      Process run = scene.start(scene.intercepted(), "batch", 1);
      Thread.sleep(SPAN.toMillis());
      Duration before = cpuTime(run);
      Thread.sleep(SPAN.toMillis());
      print(
          "A program that waits, with its run: %.2f%% of a core",
          100 * (double) cpuTime(run).minus(before).toNanos() / (double) SPAN.toNanos());
      run.destroy();
      run.waitFor();
    }
  }

  private static Duration cpuTime(Process run) {
    return Stream.concat(Stream.of(run.toHandle()), run.descendants())
        .map(process -> process.info().totalCpuDuration().orElseThrow())
        .reduce(Duration.ZERO, Duration::plus);
  }

  private void compare(int pauseMillis, double batchMillis) throws IOException {
    Scene.Load load =
        new Scene.Load(
            STEPS_IN_A_MILLISECOND,
            REQUESTS,
            pauseMillis,
            (int) (batchMillis * STEPS_IN_A_MILLISECOND));
    print(
        "%d requests of 10 ms, about %d ms apart, beside batch kernels of %.1f ms",
        REQUESTS, pauseMillis, batchMillis);
    Path log = Files.write(directory.resolve("log"), new byte[0]);
    describe("alone", scene.alone(load), batchMillis);
    describe("no gate", scene.ungated(load), batchMillis);
    Files.write(log, new byte[0]);
    describe("intercepted", scene.gated(load), batchMillis);
    double[] late = resumeMillis(Files.readAllLines(log));
    print(
        "  batch work resumes after the hold-off: p50 %.2f ms, p99 %.2f ms",
        late[late.length / 2], late[late.length * 99 / 100 - 1]);
    describe("2 ms hold-off", scene.gated(load, "--hold-off", "2ms"), batchMillis);
  }

  private static void describe(String name, Scene.Outcome outcome, double batchMillis) {
    double idle = outcome.millis() - REQUESTS * Scene.KERNELS_IN_A_REQUEST;
    print(
        "  %-13s p50 %6.2f ms, p99 %6.2f ms, batch has %3.0f%% of the idle time, %d wrong",
        name,
        outcome.latency(50),
        outcome.latency(99),
        100 * (double) outcome.batchKernels() * batchMillis / idle,
        outcome.wrongAnswers());
  }

  /** Reads from the GPU's log how long after each request's hold-off batch work next started. */
  private static double[] resumeMillis(List<String> log) {
    List<long[]> work =
        log.stream()
            .map(line -> Stream.of(line.split(" ")).mapToLong(Long::parseLong).toArray())
            .toList();
    long batchPid = work.get(0)[0];
    return IntStream.range(1, work.size())
        .filter(i -> work.get(i)[0] == batchPid && work.get(i - 1)[0] != batchPid)
        .mapToLong(i -> work.get(i)[2] - work.get(i - 1)[3] - HOLD_OFF_NANOS)
        // A kernel that was let through just as a request began is no resumption.
        .filter(nanos -> nanos > -HOLD_OFF_NANOS / 2)
        .mapToDouble(nanos -> (double) nanos / 1e6)
        .sorted()
        .toArray();
  }

  private void gcc(String arguments) throws IOException {
    ProcessBuilder gcc =
        new ProcessBuilder(
            "sh", "-c", "gcc -O2 -D_GNU_SOURCE " + arguments + " -ldl", directory.toString());
    gcc.directory(Path.of(System.getProperty("gpusched.root")).toFile());
    if (gcc.inheritIO().start().onExit().join().exitValue() != 0) {
      throw new IOException("this benchmark needs gcc");
    }
  }

  @FormatMethod
  private static void print(String format, Object... values) {
    System.out.println(String.format(Locale.ROOT, format, values));
  }
}

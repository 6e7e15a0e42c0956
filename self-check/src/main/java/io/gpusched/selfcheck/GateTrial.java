package io.gpusched.selfcheck;

import io.gpusched.device.DeviceSource;
import io.gpusched.gate.GateClient;
import io.gpusched.gate.GpuGate;
import io.gpusched.gate.Permit;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Arrays;
import java.util.Locale;
import java.util.Map;

/** This process as high-priority work on one GPU, with low-priority work in children. */
final class GateTrial {
  private static final int REQUESTS = 200;
  private static final int KERNELS_PER_REQUEST = 10;
  private static final long PAUSE_MILLIS = 30;
  private static final Duration LOW_KERNEL = Duration.ofMillis(2);
  private static final Duration HOLD = Duration.ofSeconds(1);

  private final Report report;
  private final Path directory;
  private final GpuGate gate;
  private final String gpuId;
  private final GateClient client;
  private final Kernel kernel;
  private final int lowSteps;
  private final int highSteps;

  GateTrial(Report report, Path directory, GpuGate gate, String gpuId) throws IOException {
    this.report = report;
    this.directory = directory;
    this.gate = gate;
    this.gpuId = gpuId;
    client = gate.client("high").priority(10).open();
    kernel = Kernel.on(gpuId);
    lowSteps = kernel.stepsFor(LOW_KERNEL);
    highSteps = Math.max(1, lowSteps / KERNELS_PER_REQUEST);
    report.same("the kernel's answer", kernel.run(0, lowSteps), Kernel.expected(0, lowSteps));
  }

  int stepsInAMillisecond() {
    return Math.max(1, (int) (lowSteps / LOW_KERNEL.toMillis()));
  }

  private Child low(String errand, Path gates) throws IOException {
    return new Child(Map.of(), errand, gates, gpuId, lowSteps);
  }

  void checkSecondProcessIsRefused() throws IOException {
    try (Child low = low("once", directory)) {
      String refusal = low.readLine();
      report.check(
          "a second process is told the mode and the owner",
          refusal.contains("exclusive-process") && refusal.contains("'high'"),
          refusal);
    }
  }

  /** A process that starts while this one has the GPU must wait, then run, and be right. */
  void checkOrder(DeviceSource source) throws IOException, InterruptedException {
    int expected = Kernel.expected(3, lowSteps);
    try (Permit permit = client.acquire();
        Child low = low("once", directory)) {
      int wrong = 0;
      long until = System.nanoTime() + HOLD.toNanos();
      while (low.isAlive() && System.nanoTime() - until < 0) {
        wrong += kernel.run(3, lowSteps) == expected ? 0 : 1;
        if (gate.status().clients().stream().noneMatch(other -> other.waiters() > 0)) {
          until = System.nanoTime() + HOLD.toNanos();
        }
      }
      source
          .snapshot()
          .find(gpuId)
          .orElseThrow()
          .utilizationPercent()
          .ifPresent(percent -> report.check("utilization under load", percent > 0, percent + "%"));
      long released = System.nanoTime(); // On Linux, all processes share this clock.
      permit.close();
      long lag = Long.parseLong(low.readLine()) - released;
      report.check("low is held until high is done", lag > 0, "let in " + millis(lag) + " after");
      report.same("low's answer", Integer.parseInt(low.readLine()), Kernel.expected(1, lowSteps));
      report.same("high's wrong answers", wrong, 0);
    }
  }

  void measureLatency() throws IOException, InterruptedException {
    report.note(
        "%d requests of %d kernels, %d ms apart; low runs %d ms kernels without a pause"
            .formatted(REQUESTS, KERNELS_PER_REQUEST, PAUSE_MILLIS, LOW_KERNEL.toMillis()));
    measure("alone");
    measureBesideLow("contended", directory.resolve("apart")); // Its own gate holds nobody back.
    measureBesideLow("gated", directory);
  }

  private void measureBesideLow(String name, Path gates) throws IOException, InterruptedException {
    try (Child low = low("flood", gates)) {
      low.readLine();
      long start = System.nanoTime();
      measure(name);
      low.dismiss();
      long right = Long.parseLong(low.readLine());
      long rate = right * Duration.ofSeconds(1).toNanos() / (System.nanoTime() - start);
      long wrong = Long.parseLong(low.readLine());
      report.check(
          name + ", low", right > 0 && wrong == 0, rate + " kernels a second, " + wrong + " wrong");
    }
  }

  private void measure(String name) throws InterruptedException {
    long[] nanos = new long[REQUESTS];
    int wrong = 0;
    for (int request = 0; request < REQUESTS; request++) {
      Thread.sleep(PAUSE_MILLIS);
      int expected = Kernel.expected(request, highSteps);
      long start = System.nanoTime();
      try (Permit permit = client.acquire()) {
        for (int i = 0; i < KERNELS_PER_REQUEST; i++) {
          wrong += kernel.run(request, highSteps) == expected ? 0 : 1;
        }
      }
      nanos[request] = System.nanoTime() - start;
    }
    Arrays.sort(nanos);
    report.check(
        name + ", high",
        wrong == 0,
        "median %s, p99 %s, %d wrong"
            .formatted(millis(nanos[REQUESTS / 2]), millis(nanos[REQUESTS * 99 / 100 - 1]), wrong));
  }

  private static String millis(long nanos) {
    return String.format(Locale.ROOT, "%.2f ms", (double) nanos / 1e6);
  }
}

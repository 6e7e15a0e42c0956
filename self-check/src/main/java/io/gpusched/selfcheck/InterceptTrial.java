package io.gpusched.selfcheck;

import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Locale;
import java.util.Map;

/** Two programs that know nothing of the gate, under {@code gpu-sched run --intercept}. */
final class InterceptTrial {
  private static final int REQUESTS = 200;
  private static final int PAUSE_MILLIS = 40;
  private static final long MEMORY_LIMIT = 256 << 20;
  private static final int OUT_OF_MEMORY = 2;

  private final Report report;
  private final Path bundle;
  private final List<String> run;
  private final String gpuId;
  private final Scene.Load load;

  /** Creates one for a GPU on which so many steps of the kernel take a millisecond. */
  InterceptTrial(Report report, Path bundle, Path gates, String gpuId, int stepsInAMillisecond) {
    this.report = report;
    this.bundle = bundle;
    this.gpuId = gpuId;
    run =
        List.of(
            bundle.resolve("gpu-sched").toString(),
            "run",
            "--gpu",
            gpuId,
            "--gate-dir",
            gates.toString());
    load =
        new Scene.Load(
            stepsInAMillisecond, REQUESTS, PAUSE_MILLIS, Math.max(1, stepsInAMillisecond / 2));
  }

  void check() throws IOException {
    report.note(
        "--intercept: %d requests of %d kernels of 1 ms, about %d ms apart; low runs 0.5 ms kernels"
            .formatted(REQUESTS, Scene.KERNELS_IN_A_REQUEST, PAUSE_MILLIS));
    check("driver API", scene("driver"));
    Scene runtime = scene(bundle.resolve("lib/libcudart.so").toString());
    try {
      runtime.play(List.of(), "nothing");
    } catch (IllegalStateException refused) {
      if (!String.valueOf(refused.getMessage()).startsWith("cudaSetDevice")) {
        throw refused;
      }
      report.skip(
          "runtime", "even with no gate it does not run on this driver: " + refused.getMessage());
      return;
    }
    check("runtime", runtime);
  }

  private Scene scene(String api) {
    return new Scene(bundle.resolve("lib/scene"), api, run, Map.of("CUDA_VISIBLE_DEVICES", gpuId));
  }

  private void check(String api, Scene scene) throws IOException {
    long[] memory =
        scene
            .play(scene.intercepted("--memory-limit", Long.toString(MEMORY_LIMIT)), "memory")
            .get(0);
    report.same(api + ", total under a limit", memory[0], MEMORY_LIMIT);
    report.same(api + ", status past the limit", (int) memory[1], OUT_OF_MEMORY);
    report.same(api + ", status within the limit", (int) memory[2], 0);

    Scene.Outcome alone = scene.alone(load);
    Scene.Outcome ungated = scene.ungated(load);
    Scene.Outcome gated = scene.gated(load);
    describe(api + ", alone", alone, true);
    describe(api + ", no gate", ungated, ungated.batchKernels() > 0);
    describe(api + ", intercepted", gated, gated.batchKernels() > 0);
    report.check(
        api + ", low is held back",
        gated.latency(50) < (alone.latency(50) + ungated.latency(50)) / 2,
        "the median must be nearer to that alone than to that with no gate");
  }

  private void describe(String what, Scene.Outcome outcome, boolean progressed) {
    report.check(
        what,
        progressed && outcome.wrongAnswers() == 0,
        String.format(
            Locale.ROOT,
            "median %.2f ms, p99 %.2f ms, low %.0f kernels a second, %d wrong",
            outcome.latency(50),
            outcome.latency(99),
            1000 * (double) outcome.batchKernels() / outcome.millis(),
            outcome.wrongAnswers()));
  }
}

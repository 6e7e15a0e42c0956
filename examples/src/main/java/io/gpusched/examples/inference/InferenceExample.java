package io.gpusched.examples.inference;

import io.gpusched.cluster.ComputeMode;
import io.gpusched.cluster.Gpu;
import io.gpusched.core.gate.GpuGates;
import io.gpusched.device.Device;
import io.gpusched.device.DeviceSource;
import io.gpusched.gate.GateClient;
import io.gpusched.gate.GpuGate;
import io.gpusched.gate.MemoryLease;
import io.gpusched.nvml.Nvml;
import java.io.PrintStream;
import java.util.Locale;
import java.util.Optional;
import java.util.concurrent.ExecutionException;

/**
 * Serves the same traffic with and without the gate, and prints what each costs. The kernels are
 * always simulated. On a host with a GPU, the gate is that GPU's, so {@code gpu-sched gate} shows
 * the two clients and {@code gpu-sched run} takes turns with them.
 */
public final class InferenceExample {
  private static final int REQUESTS = 100;

  private InferenceExample() {}

  /** Runs for about six seconds. */
  public static void main(String[] args) throws InterruptedException, ExecutionException {
    Optional<Gpu> real = Nvml.tryOpen().flatMap(InferenceExample::firstUsableGpu);
    System.out.println(
        "Simulated kernels, " + real.map(gpu -> "gated as " + gpu.id()).orElse("no GPU"));
    try (GpuGate gate =
        real.map(gpu -> GpuGates.shared(GpuGates.defaultDirectory(), gpu))
            .orElseGet(() -> GpuGates.builder().memory("16Gi").local())) {
      print(System.out, withoutGate(REQUESTS), withGate(gate, REQUESTS));
    }
  }

  static Traffic.Result withoutGate(int requests) throws InterruptedException, ExecutionException {
    InferenceServer server = new InferenceServer();
    return Traffic.send(requests, server, server::answer, server::runBatches);
  }

  static Traffic.Result withGate(GpuGate gate, int requests)
      throws InterruptedException, ExecutionException {
    InferenceServer server = new InferenceServer();
    try (GateClient online = gate.client("online").priority(10).open();
        GateClient batch = gate.client("batch").memoryLimit("1Gi").open();
        MemoryLease onlineModel = online.tryLeaseMemory("512Mi").orElseThrow();
        MemoryLease batchModel = batch.tryLeaseMemory("512Mi").orElseThrow()) {
      return Traffic.send(
          requests,
          server,
          question -> server.answer(question, online),
          hasWork -> server.runBatches(hasWork, batch));
    }
  }

  static void print(PrintStream out, Traffic.Result without, Traffic.Result with) {
    out.println("                  online p50  online p99  batches/s  most batches in a request");
    printRow(out, "without the gate", without);
    printRow(out, "with the gate", with);
  }

  private static void printRow(PrintStream out, String label, Traffic.Result result) {
    out.printf(
        Locale.ROOT,
        "%-16s  %7.1f ms  %7.1f ms  %9.1f  %25d%n",
        label,
        result.p50Millis(),
        result.p99Millis(),
        result.batchesPerSecond(),
        result.mostBatchesInARequest());
  }

  private static Optional<Gpu> firstUsableGpu(DeviceSource source) {
    try (source) {
      return source.snapshot().devices().stream()
          .map(Device::gpu)
          .filter(gpu -> gpu.isHealthy() && gpu.computeMode() != ComputeMode.PROHIBITED)
          .findFirst();
    }
  }
}

package io.gpusched.selfcheck;

import io.gpusched.core.gate.GpuGates;
import io.gpusched.device.DeviceSource;
import io.gpusched.gate.GateClient;
import io.gpusched.gate.GpuGate;
import io.gpusched.gate.GpuOwnedException;
import io.gpusched.gate.MemoryLease;
import io.gpusched.gate.Permit;
import io.gpusched.nvml.Nvml;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Path;
import java.util.List;

/** What a {@link Child} does. It answers on standard output. */
final class Errand {
  private Errand() {}

  public static void main(String[] args) throws IOException, InterruptedException {
    if (args[0].equals("ids")) {
      printIds();
      return;
    }
    String gpuId = args[2];
    int steps = Integer.parseInt(args[3]);
    try (GpuGate gate = GpuGates.shared(Path.of(args[1]), gpuId)) {
      if (args[0].equals("once")) {
        callOnce(gate, gpuId, steps);
      } else {
        flood(gate, gpuId, steps);
      }
    } catch (GpuOwnedException e) {
      System.out.println(e.getMessage());
    }
  }

  /** Prints the devices that the source shows, and then those that CUDA does. */
  private static void printIds() {
    try (DeviceSource source = Nvml.open()) {
      System.out.println(
          source.snapshot().devices().stream().map(device -> Kernel.uuidOf(device.id())).toList());
    }
    try {
      System.out.println(Kernel.uuids());
    } catch (IllegalStateException noDevice) {
      System.out.println(List.of());
    }
  }

  /** Makes one short call. Prints when it was let in, and its answer. */
  private static void callOnce(GpuGate gate, String gpuId, int steps)
      throws IOException, InterruptedException {
    try (GateClient client = gate.client("low").computeShare(0.1).memoryLimit("150Mi").open();
        MemoryLease memory = client.tryLeaseMemory("150Mi").orElseThrow();
        Permit permit = client.acquire()) {
      System.out.println(System.nanoTime());
      System.out.println(Kernel.on(gpuId).run(1, steps));
    }
  }

  /** Keeps the GPU busy until its input ends. Prints how many answers were right, and wrong. */
  private static void flood(GpuGate gate, String gpuId, int steps)
      throws IOException, InterruptedException {
    Thread input = new Thread(Errand::awaitEndOfInput);
    input.setDaemon(true);
    input.start();
    int right = 0;
    int wrong = 0;
    try (GateClient client = gate.client("low").open()) {
      Kernel kernel = Kernel.on(gpuId);
      int expected = Kernel.expected(2, steps);
      System.out.println("ready");
      while (input.isAlive()) {
        try (Permit permit = client.acquire()) {
          if (kernel.run(2, steps) == expected) {
            right++;
          } else {
            wrong++;
          }
        }
      }
    }
    System.out.println(right);
    System.out.println(wrong);
  }

  private static void awaitEndOfInput() {
    try {
      System.in.readAllBytes();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}

package io.gpusched.benchmarks.gate;

import static java.nio.charset.StandardCharsets.US_ASCII;

import io.gpusched.core.gate.GpuGates;
import io.gpusched.gate.GateClient;
import io.gpusched.gate.GpuGate;
import io.gpusched.gate.Permit;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.concurrent.locks.LockSupport;

/** A client of priority 0 in a JVM of its own, with default options, that obeys one-byte orders. */
final class OtherProcess implements AutoCloseable {
  private static final int ACQUIRE_ONCE = 'a';
  private static final int KEEP_BUSY = 'b';

  static final long CALL_NANOS = 2_000_000;

  private final Process process;

  OtherProcess(Path directory) throws IOException {
    process =
        new ProcessBuilder(
                Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                "-cp",
                System.getProperty("java.class.path"),
                OtherProcess.class.getName(),
                directory.toString())
            .redirectError(ProcessBuilder.Redirect.INHERIT)
            .start();
  }

  /** Makes it ask for one permit. */
  void acquireOnce() throws IOException {
    send(ACQUIRE_ONCE);
  }

  /** Returns the {@link System#nanoTime} at which it got that permit. */
  long grantedAt() throws IOException {
    return Long.parseLong(process.inputReader(US_ASCII).readLine());
  }

  /** Makes it do one call after another. */
  void keepBusy() throws IOException {
    send(KEEP_BUSY);
  }

  /** Returns what all of its threads have used. */
  Duration cpuTime() {
    return process.info().totalCpuDuration().orElseThrow();
  }

  boolean isAlive() {
    return process.isAlive();
  }

  @Override
  public void close() {
    process.destroyForcibly().onExit().join();
  }

  private void send(int order) throws IOException {
    process.getOutputStream().write(order);
    process.getOutputStream().flush();
  }

  public static void main(String[] args) throws IOException, InterruptedException {
    try (GpuGate gate = GpuGates.shared(Path.of(args[0]), "0")) {
      GateClient client = gate.client("other").open();
      for (int order = System.in.read(); order >= 0; order = System.in.read()) {
        if (order == ACQUIRE_ONCE) {
          long grantedAt;
          try (Permit permit = client.acquire()) {
            grantedAt = System.nanoTime();
          }
          System.out.println(grantedAt);
        } else {
          // Writing fails once the benchmark has gone, which ends this process too.
          while (!System.out.checkError()) {
            try (Permit permit = client.acquire()) {
              LockSupport.parkNanos(CALL_NANOS);
            }
            System.out.print('.');
          }
        }
      }
    }
  }
}

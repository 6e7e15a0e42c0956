package io.gpusched.core.gate;

import io.gpusched.gate.GateClient;
import io.gpusched.gate.GpuGate;
import io.gpusched.gate.MemoryLease;
import io.gpusched.gate.Permit;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Optional;
import java.util.SplittableRandom;
import java.util.concurrent.locks.LockSupport;

/** A process that joins, acquires, leases and leaves at random until it is killed. */
final class RestlessClient {
  static final int PERMITS = 2;
  static final long DEVICE_BYTES = 100;
  static final int PRIORITIES = 3;

  private static final Duration HOLD_OFF = Duration.ofNanos(300_000);

  private final Journal journal;
  private final SplittableRandom random;

  private RestlessClient(Journal journal, long seed) {
    this.journal = journal;
    this.random = new SplittableRandom(seed);
  }

  static GpuGate gate(Path directory) {
    return GpuGates.builder().permitLimit(PERMITS).memoryBytes(DEVICE_BYTES).shared(directory, "0");
  }

  /**
   * Takes the gates' directory, its journal's file and a seed. Ends once nobody reads its output.
   */
  public static void main(String[] args) throws Exception {
    RestlessClient self =
        new RestlessClient(new Journal(Path.of(args[1])), Long.parseLong(args[2]));
    GpuGate gate = gate(Path.of(args[0]));
    do {
      self.visit(gate);
    } while (testIsAlive());
  }

  private static boolean testIsAlive() {
    System.out.print('.');
    return !System.out.checkError();
  }

  private void visit(GpuGate gate) throws InterruptedException {
    int priority = random.nextInt(PRIORITIES);
    try (GateClient client = gate.client("restless").priority(priority).holdOff(HOLD_OFF).open()) {
      for (int calls = random.nextInt(1, 20); calls > 0; ) {
        long askedAt = System.nanoTime();
        Optional<Permit> permit =
            switch (random.nextInt(4)) {
              case 0 -> Optional.of(client.acquire());
              case 1 -> client.tryAcquire(Duration.ofNanos(random.nextInt(2_000_000)));
              default -> client.tryAcquire();
            };
        if (permit.isPresent()) {
          int entry = journal.begin(priority, 0, askedAt, System.nanoTime());
          leaseForAMoment(client);
          // Leaving ends the hold-off.
          journal.end(entry, --calls > 0 ? HOLD_OFF.toNanos() : 0);
          permit.get().close();
        }
        pause(1_000_000L << priority);
      }
    }
  }

  private void leaseForAMoment(GateClient client) {
    Optional<MemoryLease> lease = client.tryLeaseMemory(random.nextLong(1, DEVICE_BYTES));
    if (lease.isPresent()) {
      int entry = journal.begin(0, lease.get().bytes(), 0, System.nanoTime());
      pause(2_000_000);
      journal.end(entry, 0);
      lease.get().close();
    }
  }

  private void pause(long mostNanos) {
    LockSupport.parkNanos(random.nextLong(mostNanos));
  }
}

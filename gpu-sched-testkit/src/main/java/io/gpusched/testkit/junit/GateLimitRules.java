package io.gpusched.testkit.junit;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.gpusched.cluster.ComputeMode;
import io.gpusched.core.gate.GpuGates;
import io.gpusched.gate.ClientStatus;
import io.gpusched.gate.GateClient;
import io.gpusched.gate.GateException;
import io.gpusched.gate.GpuGate;
import io.gpusched.gate.MemoryLease;
import io.gpusched.gate.Permit;
import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.Future;
import java.util.function.Function;
import org.junit.jupiter.api.Test;

/** Compute shares, memory leases and compute modes. */
abstract class GateLimitRules extends GateScene {
  /** So small that a moment's work uses it up for hours. */
  private static final double TINY_SHARE = 1e-7;

  GateLimitRules(Function<GpuGates.Builder, GpuGate> factory) {
    super(factory);
  }

  @Test
  void aShareCapsAClientOnlyWhileOthersWantTheGpu() throws Exception {
    GpuGate gate = gate();
    GateClient capped = gate.client("capped").computeShare(TINY_SHARE).open();
    Permit running = capped.acquire();
    Thread.sleep(A_WHILE.toMillis());
    assertFalse(running.shouldYield());

    Permit rival = client(gate, "rival", 0).acquire();

    await(running::shouldYield);
    running.close();
    assertHeldBack(capped);
    rival.close();
    capped.acquire().close();
  }

  @Test
  void aClientThatRestsForItsShareDoesNotKeepTheGpuIdle() throws Exception {
    GpuGate gate = gate();
    GateClient high = gate.client("high").priority(1).strictComputeShare(TINY_SHARE).open();
    try (Permit permit = high.acquire()) {
      await(permit::shouldYield);
    }
    Future<Permit> resting = queue(gate, high);

    try (Permit low = client(gate, "low", 0).acquire()) {
      assertFalse(low.shouldYield());
    }

    assertStillWaits(resting);
    ClientStatus status = status(gate, "high");
    assertTrue(status.isOverShare());
    assertFalse(status.isActive());
  }

  @Test
  void aStrictShareHoldsOnAnIdleGpuAndThenLetsTheClientOn() throws Exception {
    GateClient client = gate().client("strict").strictComputeShare(0.5).open();
    long start = System.nanoTime();
    try (Permit permit = client.acquire()) {
      Thread.sleep(150);
    }

    client.acquire().close();

    assertTrue(System.nanoTime() - start >= Duration.ofMillis(290).toNanos());
  }

  @Test
  void leasesAreCappedByTheClientsLimitAndByTheDevice() {
    GpuGate gate = gate(GpuGates.builder().memory("16Gi"));
    GateClient limited = gate.client("limited").memoryLimit("10Gi").open();
    GateClient other = client(gate, "other", 1);

    MemoryLease model = limited.tryLeaseMemory("10Gi").orElseThrow();
    assertTrue(limited.tryLeaseMemory(1).isEmpty());
    assertTrue(other.tryLeaseMemory((6L << 30) + 1).isEmpty());
    assertTrue(other.tryLeaseMemory("6Gi").isPresent());

    model.close();
    model.close();
    assertTrue(other.tryLeaseMemory("10Gi").isPresent());
    assertTrue(limited.tryLeaseMemory(1).isEmpty());
    other.close();
    assertTrue(limited.tryLeaseMemory("10Gi").isPresent());
  }

  @Test
  void aLeaseOutlivesPermitsAndHoldsNobodyBack() throws Exception {
    GpuGate gate = gate(GpuGates.builder().memory("1Gi"));
    GateClient high = client(gate, "high", 1);
    try (Permit permit = high.acquire()) {
      assertTrue(high.tryLeaseMemory("1Gi").isPresent());
    }

    client(gate, "low", 0).acquire().close();

    assertEquals(1L << 30, status(gate, "high").leasedBytes());
  }

  @Test
  void aTimedLeaseWaitsForRoomUnlessItCouldNeverFit() throws Exception {
    GpuGate gate = gate(GpuGates.builder().memoryBytes(100));
    MemoryLease first = client(gate, "first", 0).tryLeaseMemory(60).orElseThrow();
    GateClient second = client(gate, "second", 0);
    assertTrue(second.tryLeaseMemory(101, NEVER).isEmpty());
    assertTrue(second.tryLeaseMemory(60, A_WHILE).isEmpty());
    Future<Optional<MemoryLease>> waiter = inAnotherThread(() -> second.tryLeaseMemory(60, NEVER));
    assertStillWaits(waiter);

    first.close();

    assertEquals(60, waiter.get().orElseThrow().bytes());
  }

  @Test
  void oneProcessMayHaveManyClientsOnAnExclusiveGpu() throws Exception {
    GpuGate gate = gate(GpuGates.builder().computeMode(ComputeMode.EXCLUSIVE_PROCESS));
    client(gate, "first", 0).acquire();

    assertTrue(client(gate, "second", 0).tryAcquire().isPresent());
  }

  @Test
  void nobodyJoinsAGpuInProhibitedMode() {
    GpuGate gate = gate(GpuGates.builder().computeMode(ComputeMode.PROHIBITED));

    GateException refusal = assertThrows(GateException.class, () -> client(gate, "any", 0));

    assertTrue(String.valueOf(refusal.getMessage()).contains("prohibited"));
  }
}

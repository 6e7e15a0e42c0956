package io.gpusched.core.gate;

import static org.assertj.core.api.Assertions.assertThat;

import io.gpusched.gate.GateClient;
import io.gpusched.gate.GpuGate;
import io.gpusched.gate.MemoryLease;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.FutureTask;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Test;

/** Memory that is waited for goes by priority, and then by age. */
class LeaseOrderTest extends SharedGateScene {
  private static final Duration LONG = Duration.ofSeconds(30);

  @Test
  void waitersGetMemoryByPriorityAndThenOldestFirst() throws Exception {
    GpuGate gate = gate(GpuGates.builder().memoryBytes(10));
    MemoryLease held = gate.client("holder").open().tryLeaseMemory(10).orElseThrow();
    GateClient low = gate.client("low").open();
    FutureTask<MemoryLease> first = waitFor(low, 6);
    FutureTask<MemoryLease> second = waitFor(gate.client("equal").open(), 6);
    FutureTask<MemoryLease> third = waitFor(low, 6);
    FutureTask<MemoryLease> urgent = waitFor(gate.client("high").priority(1).open(), 6);

    for (FutureTask<MemoryLease> next : List.of(urgent, first, second, third)) {
      held.close();
      held = next.get(10, TimeUnit.SECONDS);
      assertThat(held.bytes()).isEqualTo(6);
    }
  }

  @Test
  void onlyHigherWorkTakesRoomThatAWaiterNeeds() throws Exception {
    GpuGate gate = gate(GpuGates.builder().memoryBytes(10));
    assertThat(gate.client("holder").open().tryLeaseMemory(6)).isPresent();
    FutureTask<MemoryLease> waiter = waitFor(gate.client("waiter").open(), 8);
    ChildJvm equal = process("open equal 0");

    assertThat(equal.ask("lease 2")).isEqualTo("refused");
    assertThat(gate.client("high").priority(1).open().tryLeaseMemory(2)).isPresent();

    waiter.cancel(true);
    assertThat(gate.client("later").open().tryLeaseMemory(2, LONG)).isPresent();
  }

  @Test
  void aWaitForTheClientsOwnLimitKeepsNothingFromOthers() throws Exception {
    GpuGate gate = gate(GpuGates.builder().memoryBytes(10));
    GateClient limited = gate.client("limited").priority(1).memoryLimitBytes(5).open();
    assertThat(limited.tryLeaseMemory(4)).isPresent();
    FutureTask<MemoryLease> more = waitFor(limited, 4);

    assertThat(gate.client("low").open().tryLeaseMemory(6)).isPresent();
    assertThat(more).isNotDone();
  }

  private static FutureTask<MemoryLease> waitFor(GateClient client, long bytes)
      throws InterruptedException {
    FutureTask<MemoryLease> lease =
        new FutureTask<>(() -> client.tryLeaseMemory(bytes, LONG).orElseThrow());
    Thread thread = new Thread(lease);
    thread.start();
    while (thread.getState() != Thread.State.TIMED_WAITING) {
      Thread.sleep(1);
    }
    return lease;
  }
}

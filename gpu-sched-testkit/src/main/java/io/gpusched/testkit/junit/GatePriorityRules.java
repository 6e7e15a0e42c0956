package io.gpusched.testkit.junit;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.gpusched.core.gate.GpuGates;
import io.gpusched.gate.ClientStatus;
import io.gpusched.gate.GateClient;
import io.gpusched.gate.GpuGate;
import io.gpusched.gate.MemoryLease;
import io.gpusched.gate.Permit;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Function;
import org.junit.jupiter.api.Test;

/** Who holds back whom. */
abstract class GatePriorityRules extends GateScene {
  GatePriorityRules(Function<GpuGates.Builder, GpuGate> factory) {
    super(factory);
  }

  @Test
  void aNewClientsFirstCallIsHeldUntilHigherWorkIsDoneAndThenGivesItsAnswer() throws Exception {
    GpuGate gate = gate();
    Permit busy = client(gate, "high", 1).acquire();
    GateClient low = gate.client("low").computeShare(0.1).memoryLimit("150Mi").open();

    Future<Integer> answer = low.submit(permit -> CompletableFuture.completedFuture(6 * 7));

    assertStillWaits(answer);
    busy.close();
    assertEquals(42, answer.get());
  }

  @Test
  void aClientThatRanAloneWithNoLimitsHoldsBackANewcomer() throws Exception {
    GpuGate gate = gate();
    GateClient high = client(gate, "high", Integer.MAX_VALUE);
    for (int call = 0; call < 10_000; call++) {
      high.acquire().close();
    }
    Permit busy = high.acquire();

    GateClient low = client(gate, "low", Integer.MIN_VALUE);

    assertHeldBack(low);
    busy.close();
    low.acquire().close();
  }

  @Test
  void aClientThatRanAloneIsHeldBackByANewcomer() throws Exception {
    GpuGate gate = gate();
    GateClient low = client(gate, "low", 0);
    low.acquire().close();

    try (Permit busy = client(gate, "high", 1).acquire()) {
      assertHeldBack(low);
    }
    low.acquire().close();
  }

  @Test
  void lowerWorkStaysOutForTheHoldOffAfterARelease() throws Exception {
    GpuGate gate = gate();
    Duration holdOff = Duration.ofMillis(150);
    Permit busy = gate.client("high").priority(1).holdOff(holdOff).open().acquire();
    GateClient low = client(gate, "low", 0);

    long releasedAt = System.nanoTime();
    busy.close();
    low.acquire().close();

    assertTrue(System.nanoTime() - releasedAt >= holdOff.toNanos());
  }

  @Test
  void closingAClientFreesWhatItHeldAndEndsItsHoldOff() throws Exception {
    GpuGate gate = gateWithPermits(1);
    GateClient high = gate.client("high").priority(1).holdOff(NEVER).open();
    high.acquire().close();
    Permit forgotten = high.acquire();
    Future<Permit> low = queue(gate, client(gate, "low", 0));

    high.close();

    low.get();
    assertTrue(forgotten.shouldYield());
    GateClient successor = client(gate, "successor", 0);
    forgotten.close();
    assertEquals(0, status(gate, "successor").permits());
    assertHeldBack(successor);
  }

  @Test
  void aHigherClientThatOnlyWaitsAlsoHoldsBackLowerOnes() throws Exception {
    GpuGate gate = gateWithPermits(1);
    Permit running = client(gate, "running", 0).acquire();
    Future<Permit> low = queue(gate, client(gate, "low", 0));
    Future<Permit> high = queue(gate, client(gate, "high", 1));
    assertTrue(running.shouldYield());

    running.close();

    try (Permit first = high.get()) {
      assertStillWaits(low);
    }
    low.get().close();
  }

  @Test
  void withNoLimitNobodyWaitsForLowerOrEqualWork() throws Exception {
    GpuGate gate = gate();
    Permit first = client(gate, "first", 0).acquire();
    Permit second = client(gate, "second", 0).tryAcquire().orElseThrow();
    assertFalse(first.shouldYield());

    Permit high = client(gate, "high", 1).tryAcquire().orElseThrow();

    assertTrue(first.shouldYield() && second.shouldYield());
    assertFalse(high.shouldYield());
  }

  @Test
  void aYieldCallbackRunsOnceAndNotForAClosedPermit() throws Exception {
    GpuGate gate = gate();
    GateClient low = client(gate, "low", 0);
    AtomicInteger calls = new AtomicInteger();
    try (Permit closed = low.acquire()) {
      closed.onYield(() -> calls.addAndGet(100));
    }
    Permit running = low.acquire();
    running.onYield(
        () -> {
          throw new IllegalStateException("a faulty callback harms no other");
        });
    running.onYield(calls::incrementAndGet);
    Thread.sleep(A_WHILE.toMillis());
    assertEquals(0, calls.get());

    client(gate, "high", 1).acquire();

    await(() -> calls.get() > 0);
    CountDownLatch late = new CountDownLatch(1);
    running.onYield(late::countDown);
    late.await();
    Thread.sleep(A_WHILE.toMillis());
    assertEquals(1, calls.get());
  }

  @Test
  void afterItsLongestWaitAClientGetsOneTurnThatIsOfUse() throws Exception {
    GpuGate gate = gate();
    client(gate, "high", 1).acquire();
    GateClient low = gate.client("low").longestWait(A_WHILE, Duration.ZERO).open();

    long askedAt = System.nanoTime();
    Permit turn = low.acquire();

    assertTrue(System.nanoTime() - askedAt >= A_WHILE.toNanos());
    assertFalse(turn.shouldYield(), "a loop on shouldYield must get one step done");
    assertTrue(turn.shouldYield());
    Future<Permit> next = queue(gate, low);
    assertStillWaits(next);
    assertStillWaits(next);
    long closedAt = System.nanoTime();
    turn.close();
    next.get();
    assertTrue(System.nanoTime() - closedAt >= A_WHILE.toNanos());
  }

  @Test
  void aTurnTakesTheNextFreePermitButNeverExceedsTheLimit() throws Exception {
    GpuGate gate = gateWithPermits(1);
    GateClient high = client(gate, "high", 1);
    Permit busy = high.acquire();
    Future<Permit> moreHigh = queue(gate, high);
    Future<Permit> low = queue(gate, gate.client("low").longestWait(A_WHILE, NEVER).open());
    assertStillWaits(low);
    assertStillWaits(low);

    busy.close();

    try (Permit turn = low.get()) {
      assertFalse(turn.shouldYield());
      assertStillWaits(moreHigh);
      assertFalse(turn.shouldYield());
    }
    moreHigh.get().close();
  }

  @Test
  void statusSaysWhoHoldsWhatAndWhoBlocksWhom() throws Exception {
    GpuGate gate = gate(GpuGates.builder().memory("16Gi"));
    GateClient low = gate.client("bätch").computeShare(0.5).memoryLimit("2Gi").open();
    MemoryLease model = low.tryLeaseMemory("1Gi").orElseThrow();
    client(gate, "idle", 5);
    client(gate, "online", 9).acquire();
    assertStillWaits(queue(gate, low));

    List<ClientStatus> clients = gate.status().clients();

    assertEquals(
        List.of("online", "idle", "bätch"), clients.stream().map(ClientStatus::name).toList());
    assertEquals(List.of(9, 5, 0), clients.stream().map(ClientStatus::priority).toList());
    assertEquals(List.of(1, 0, 0), clients.stream().map(ClientStatus::permits).toList());
    assertEquals(List.of(true, false, true), clients.stream().map(ClientStatus::isActive).toList());
    ClientStatus waiting = clients.get(2);
    assertEquals(List.of(clients.get(0).id()), waiting.blockedBy());
    assertTrue(waiting.waited().compareTo(A_WHILE) >= 0);
    assertEquals(model.bytes(), waiting.leasedBytes());
    assertEquals(2L << 30, waiting.memoryLimitBytes().orElseThrow());
    assertEquals(0.5, waiting.computeShare());
    assertEquals(ProcessHandle.current().pid(), waiting.pid());
    assertEquals(16L << 30, gate.status().memoryBytes().orElseThrow());
  }
}

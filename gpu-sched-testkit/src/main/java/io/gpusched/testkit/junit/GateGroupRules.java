package io.gpusched.testkit.junit;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.gpusched.core.gate.GpuGates;
import io.gpusched.gate.GateClient;
import io.gpusched.gate.GpuGate;
import io.gpusched.gate.Permit;
import io.gpusched.gate.PermitSource;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Function;
import org.junit.jupiter.api.Test;

/** Work that spans several GPUs. */
abstract class GateGroupRules extends GateScene {
  GateGroupRules(Function<GpuGates.Builder, GpuGate> factory) {
    super(factory);
  }

  @Test
  void workOnTwoGpusIsHeldBackByHigherWorkOnTheSecondAndHoldsNothingMeanwhile() throws Exception {
    GpuGate first = gateWithPermits(1);
    GpuGate second = gate();
    PermitSource low = GpuGates.together(client(first, "low", 0), client(second, "low", 0));
    Permit busy = client(second, "high", 1).acquire();

    assertHeldBack(low);
    Future<Permit> both = queue(second, low);
    client(first, "other", 1).tryAcquire().orElseThrow().close();

    busy.close();
    try (Permit permit = both.get()) {
      assertEquals(1, status(first, "low").permits());
      assertEquals(1, status(second, "low").permits());
    }
    assertNothingIsHeldOrAwaited(first);
    assertNothingIsHeldOrAwaited(second);
  }

  @Test
  void itYieldsWhenAnyOfItsGpusIsWanted() throws Exception {
    GpuGate second = gate();
    Permit both = GpuGates.together(client(gate(), "low", 0), client(second, "low", 0)).acquire();
    CountDownLatch told = new CountDownLatch(1);
    both.onYield(told::countDown);
    assertFalse(both.shouldYield());

    client(second, "high", 1).acquire();

    assertTrue(both.shouldYield());
    told.await();
  }

  @Test
  void whileItWaitsForOneGpuItHoldsBackLowerWorkOnTheOther() throws Exception {
    GpuGate first = gate();
    GpuGate second = gateWithPermits(1);
    Permit busy = client(second, "low", 0).acquire();
    GateClient low = client(first, "low", 0);
    Future<Permit> both =
        queue(second, GpuGates.together(client(first, "high", 1), client(second, "high", 1)));

    assertHeldBack(low);

    busy.close();
    both.get().close();
    low.acquire().close();
  }

  @Test
  void groupsThatNameTheirGpusInOppositeOrdersDoNotDeadlock() throws Exception {
    GpuGate a = gateWithPermits(1);
    GpuGate b = gateWithPermits(1);
    AtomicInteger inside = new AtomicInteger();
    List<Future<Integer>> threads = new ArrayList<>();
    for (int i = 0; i < 4; i++) {
      PermitSource source =
          GpuGates.together(client(i % 2 == 0 ? a : b, "x", 0), client(i % 2 == 0 ? b : a, "y", 0));
      threads.add(inAnotherThread(() -> mostAtOnce(source, inside)));
    }

    for (Future<Integer> thread : threads) {
      assertEquals(1, thread.get());
    }
    assertNothingIsHeldOrAwaited(a);
    assertNothingIsHeldOrAwaited(b);
  }

  @Test
  void itGetsATurnOnGpusThatAreAllBusy() throws Exception {
    List<GateClient> low = new ArrayList<>();
    for (GpuGate gate : List.of(gate(), gate())) {
      client(gate, "high", 1).acquire();
      low.add(gate.client("low").longestWait(A_WHILE).open());
    }
    PermitSource both = GpuGates.together(low);

    assertTrue(both.tryAcquire().isEmpty());
    assertFalse(both.acquire().shouldYield());
  }

  @Test
  void aGroupThatCouldWaitForItselfIsRefused() {
    GpuGate gate = gate();
    GateClient client = client(gate, "a", 0);
    GateClient sameGpu = client(gate, "b", 0);
    GateClient otherPriority = client(gate(), "c", 1);

    assertThrows(IllegalArgumentException.class, () -> GpuGates.together(client, sameGpu));
    assertThrows(IllegalArgumentException.class, () -> GpuGates.together(client, otherPriority));
  }

  private static int mostAtOnce(PermitSource source, AtomicInteger inside)
      throws InterruptedException {
    int most = 0;
    for (int task = 0; task < 200; task++) {
      try (Permit permit = source.acquire()) {
        most = Math.max(most, inside.incrementAndGet());
        inside.decrementAndGet();
      }
    }
    return most;
  }
}

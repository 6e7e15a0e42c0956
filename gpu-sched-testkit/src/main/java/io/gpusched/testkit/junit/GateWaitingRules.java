package io.gpusched.testkit.junit;

import static java.util.concurrent.CompletableFuture.completedFuture;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.gpusched.core.gate.GpuGates;
import io.gpusched.gate.GateClient;
import io.gpusched.gate.GpuGate;
import io.gpusched.gate.Permit;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.Future;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Function;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

/** The order of waiters, the ways that a wait can end, and whose a permit is. */
abstract class GateWaitingRules extends GateScene {
  GateWaitingRules(Function<GpuGates.Builder, GpuGate> factory) {
    super(factory);
  }

  @Test
  void equalWaitersGoOldestFirstAndNoneStarves() throws Exception {
    GpuGate gate = gateWithPermits(2);
    List<GateClient> clients = List.of(client(gate, "a", 0), client(gate, "b", 0));
    clients.get(0).acquire();
    Permit second = clients.get(1).acquire();
    List<Integer> order = new CopyOnWriteArrayList<>();
    List<Future<?>> threads = new ArrayList<>();
    for (int i = 0; i < 16; i++) {
      int thread = i;
      threads.add(
          inAnotherThread(
              () -> {
                for (int task = 0; task < 50; task++) {
                  try (Permit permit = clients.get(thread % 3 % 2).acquire()) {
                    order.add(thread);
                  }
                }
                return thread;
              }));
      await(() -> waiters(gate) == thread + 1);
    }

    second.close();

    for (Future<?> thread : threads) {
      thread.get();
    }
    assertEquals(IntStream.range(0, 16).boxed().toList(), order.subList(0, 16));
    assertEquals(16 * 50, order.size());
  }

  @Test
  void aNewcomerDoesNotPassAWaiter() throws Exception {
    GpuGate gate = gateWithPermits(1);
    GateClient eager = client(gate, "eager", 0);
    Permit first = eager.acquire();
    Future<Permit> waiter = queue(gate, client(gate, "patient", 0));
    assertEquals(List.of(status(gate, "eager").id()), status(gate, "patient").blockedBy());

    first.close();

    assertTrue(eager.tryAcquire().isEmpty());
    waiter.get().close();
    eager.acquire().close();
  }

  @Test
  void aPermitGoesWithTheWorkToAnotherThreadAndIsReleasedOnce() throws Exception {
    GpuGate gate = gateWithPermits(1);
    GateClient client = client(gate, "task", 0);
    Permit handedOn = client.acquire();
    assertHeldBack(client);

    inAnotherThread(
            () -> {
              handedOn.close();
              return true;
            })
        .get();

    try (Permit next = client.acquire()) {
      handedOn.close();
      assertEquals(1, status(gate, "task").permits());
      assertHeldBack(client);
    }
    assertNothingIsHeldOrAwaited(gate);
  }

  @Test
  void anInterruptedWaitLeavesNothingBehind() throws Exception {
    GpuGate gate = gateWithPermits(1);
    GateClient low = client(gate, "low", 0);
    Permit busy = low.acquire();
    Future<Permit> high = queue(gate, gate.client("high").priority(1).holdOff(NEVER).open());

    high.cancel(true);

    await(() -> waiters(gate) == 0);
    busy.close();
    Thread.currentThread().interrupt();
    assertThrows(InterruptedException.class, low::acquire);
    low.tryAcquire(ChronoUnit.FOREVER.getDuration()).orElseThrow().close();
    assertNothingIsHeldOrAwaited(gate);
  }

  @Test
  void aFullWaitQueueRefusesAtOnceInEveryForm() throws Exception {
    GpuGate gate = gateWithPermits(1);
    GateClient client = gate.client("bounded").maxWaiters(1).open();
    Permit busy = client.acquire();
    Future<Permit> waiter = queue(gate, client);

    assertThrows(RejectedExecutionException.class, client::acquire);
    assertTrue(client.tryAcquire(NEVER).isEmpty());
    assertFails(RejectedExecutionException.class, client.submit(permit -> completedFuture(1)));

    busy.close();
    waiter.get().close();
    assertNothingIsHeldOrAwaited(gate);
  }

  @Test
  void submittedWorkKeepsItsPermitUntilItsStageCompletesEvenIfCancelled() throws Exception {
    GpuGate gate = gateWithPermits(1);
    GateClient client = client(gate, "async", 0);
    CompletableFuture<Boolean> started = new CompletableFuture<>();
    CompletableFuture<String> kernel = new CompletableFuture<>();
    Future<String> result =
        client.submit(
            permit -> {
              started.complete(true);
              return kernel;
            });
    started.get();

    result.cancel(true);

    assertHeldBack(client);
    kernel.complete("done");
    client.acquire().close();
  }

  @Test
  void submittedWorkThatFailsGivesItsPermitBack() {
    GpuGate gate = gateWithPermits(1);
    GateClient client = client(gate, "async", 0);

    assertFails(
        ArithmeticException.class,
        client.submit(permit -> CompletableFuture.failedFuture(new ArithmeticException())));
    assertFails(
        AssertionError.class,
        client.submit(
            permit -> {
              throw new AssertionError();
            }));

    assertNothingIsHeldOrAwaited(gate);
  }

  @Test
  void submittedWorkThatIsCancelledOrTimesOutWhileWaitingNeverRuns() throws Exception {
    GpuGate gate = gateWithPermits(1);
    GateClient client = client(gate, "async", 0);
    Permit busy = client.acquire();
    AtomicBoolean ran = new AtomicBoolean();
    Function<Permit, CompletableFuture<Boolean>> work =
        permit -> completedFuture(ran.getAndSet(true));

    client.submit(work).cancel(false);
    assertFails(TimeoutException.class, client.submit(work).orTimeout(1, TimeUnit.MILLISECONDS));

    await(() -> waiters(gate) == 0);
    busy.close();
    assertEquals(1, client.submit(permit -> completedFuture(1)).get());
    assertFalse(ran.get());
    assertNothingIsHeldOrAwaited(gate);
  }

  @Test
  void closingTheGateFailsItsWaitersAndRefusesMore() throws Exception {
    GpuGate gate = gate();
    client(gate, "high", 1).acquire();
    GateClient low = client(gate, "low", 0);
    Future<Permit> waiter = queue(gate, low);

    gate.close();

    assertFails(IllegalStateException.class, waiter);
    assertThrows(IllegalStateException.class, low::tryAcquire);
    assertThrows(IllegalStateException.class, () -> low.tryLeaseMemory(1));
    assertFails(IllegalStateException.class, low.submit(permit -> completedFuture(1)));
    assertThrows(IllegalStateException.class, () -> client(gate, "late", 0));
  }
}

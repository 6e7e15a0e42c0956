package io.gpusched.testkit.junit;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertInstanceOf;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.gpusched.core.gate.GpuGates;
import io.gpusched.gate.ClientStatus;
import io.gpusched.gate.GateClient;
import io.gpusched.gate.GpuGate;
import io.gpusched.gate.Permit;
import io.gpusched.gate.PermitSource;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.function.BooleanSupplier;
import java.util.function.Function;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Timeout;

/** The gates and threads of one test of the gate's contract, and the words that it is told in. */
@Timeout(60)
abstract class GateScene {
  /** Long enough for a wrong grant to show. No test needs anything to happen within it. */
  static final Duration A_WHILE = Duration.ofMillis(40);

  static final Duration NEVER = Duration.ofHours(1);

  private final Function<GpuGates.Builder, GpuGate> factory;
  private final List<GpuGate> gates = new ArrayList<>();
  private final ExecutorService threads = Executors.newCachedThreadPool();

  GateScene(Function<GpuGates.Builder, GpuGate> factory) {
    this.factory = factory;
  }

  @AfterEach
  final void endScene() {
    threads.shutdownNow();
    gates.forEach(GpuGate::close);
  }

  final GpuGate gate() {
    return gate(GpuGates.builder());
  }

  final GpuGate gate(GpuGates.Builder settings) {
    GpuGate gate = factory.apply(settings);
    gates.add(gate);
    return gate;
  }

  final GpuGate gateWithPermits(int limit) {
    return gate(GpuGates.builder().permitLimit(limit));
  }

  final <T> Future<T> inAnotherThread(Callable<T> task) {
    return threads.submit(task);
  }

  /** Starts an acquire in another thread, and returns once the gate shows it waiting. */
  final Future<Permit> queue(GpuGate gate, PermitSource source) throws InterruptedException {
    int before = waiters(gate);
    Future<Permit> permit = inAnotherThread(source::acquire);
    await(() -> waiters(gate) > before || permit.isDone());
    assertFalse(permit.isDone(), "the acquire should have had to wait");
    return permit;
  }

  static GateClient client(GpuGate gate, String name, int priority) {
    return gate.client(name).priority(priority).open();
  }

  static void assertHeldBack(PermitSource source) throws InterruptedException {
    assertTrue(source.tryAcquire().isEmpty(), "a try should have been refused");
    assertTrue(source.tryAcquire(A_WHILE).isEmpty(), "a timed acquire should have timed out");
  }

  static void assertStillWaits(Future<?> waiter) throws InterruptedException {
    Thread.sleep(A_WHILE.toMillis());
    assertFalse(waiter.isDone(), "it should still be waiting");
  }

  static void assertFails(Class<? extends Throwable> type, Future<?> future) {
    assertInstanceOf(type, assertThrows(ExecutionException.class, future::get).getCause());
  }

  static void assertNothingIsHeldOrAwaited(GpuGate gate) {
    for (ClientStatus client : gate.status().clients()) {
      assertEquals(0, client.permits(), "permits of " + client.name());
      assertEquals(0, client.waiters(), "waiters of " + client.name());
    }
  }

  static ClientStatus status(GpuGate gate, String name) {
    return gate.status().clients().stream()
        .filter(client -> client.name().equals(name))
        .findFirst()
        .orElseThrow();
  }

  static int waiters(GpuGate gate) {
    return gate.status().clients().stream().mapToInt(ClientStatus::waiters).sum();
  }

  /** Returns once the condition holds. The test's timeout ends a wait that is in vain. */
  static void await(BooleanSupplier condition) throws InterruptedException {
    while (!condition.getAsBoolean()) {
      Thread.sleep(1);
    }
  }
}

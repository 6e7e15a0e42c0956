package io.gpusched.testkit.junit;

import static java.util.stream.Collectors.joining;

import io.gpusched.cluster.ComputeMode;
import io.gpusched.core.gate.GpuGates;
import io.gpusched.device.Device;
import io.gpusched.gate.ClientStatus;
import io.gpusched.gate.GateClient;
import io.gpusched.gate.GpuGate;
import io.gpusched.gate.GpuOwnedException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Stream;

/**
 * One test's place on one GPU. It is a permit of the GPU's own gate, where the test meets other
 * work, and the only permit of a second gate, where tests take turns. A limit on the first gate
 * would bind all other work, and the test's own children.
 */
final class Seat implements AutoCloseable {
  /** A CUDA context outlives the test that made it, so an exclusive GPU stays with its JVM. */
  private static final Map<List<Object>, GateClient> keptUntilExit = new ConcurrentHashMap<>();

  private final Path directory;
  private final Device device;
  private final GpuGate work;
  private final GpuGate turns;
  private final List<GateClient> clients = new ArrayList<>();

  Seat(Path directory, Device device) {
    this.directory = directory;
    this.device = device;
    work = GpuGates.shared(directory, device.gpu());
    try {
      String id = "tests." + device.id().replace('/', '_');
      turns = GpuGates.builder().permitLimit(1).shared(directory, id);
    } catch (RuntimeException e) {
      work.close();
      throw e;
    }
  }

  Device device() {
    return device;
  }

  /** Waits until a time of {@link System#nanoTime}, and returns whether it got the GPU. */
  boolean take(String name, int priority, long deadline) throws InterruptedException {
    try {
      // Ownership comes first: holding the turn while waiting for it would stall the owner.
      GateClient worker = work.client(name).priority(priority).open(until(deadline));
      clients.add(worker);
      GateClient queuer = turns.client(name).priority(priority).holdOff(Duration.ZERO).open();
      clients.add(queuer);
      // Closing a client gives its permit back.
      return queuer.tryAcquire(until(deadline)).isPresent()
          && worker.tryAcquire(until(deadline)).isPresent();
    } catch (GpuOwnedException e) {
      return false;
    }
  }

  private static Duration until(long deadline) {
    return Duration.ofNanos(Math.max(0, deadline - System.nanoTime()));
  }

  /** Gives up whatever {@link #take} got. */
  void leave() {
    clients.forEach(GateClient::close);
    clients.clear();
  }

  /** Keeps an exclusive-process GPU for this JVM. Call it once the test is sure to run. */
  void keepIfExclusive() {
    if (device.gpu().computeMode() == ComputeMode.EXCLUSIVE_PROCESS) {
      keptUntilExit.computeIfAbsent(
          List.of(directory, device.id()),
          key -> GpuGates.shared(directory, device.gpu()).client("JUnit tests").open());
    }
  }

  boolean isKept() {
    return keptUntilExit.containsKey(List.of(directory, device.id()));
  }

  /** Returns how many clients are at the GPU's gate, as a measure of the wait. */
  int crowd() {
    return work.status().clients().size();
  }

  /** Names those at the GPU's gates. */
  String describeHolders() {
    return device.id()
        + (device.gpu().computeMode() == ComputeMode.DEFAULT ? "" : " (exclusive-process mode)")
        + " is used by "
        + Stream.of(turns, work)
            .flatMap(gate -> gate.status().clients().stream())
            .map(Seat::describe)
            .distinct()
            .collect(joining(", ", "[", "]"));
  }

  private static String describe(ClientStatus client) {
    return "'" + client.name() + "' (pid " + client.pid() + ")";
  }

  @Override
  public void close() {
    try (work;
        turns) {
      leave();
    }
  }
}

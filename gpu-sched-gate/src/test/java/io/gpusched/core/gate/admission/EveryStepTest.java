package io.gpusched.core.gate.admission;

import static java.util.concurrent.CompletableFuture.completedFuture;
import static org.assertj.core.api.Assertions.assertThat;

import io.gpusched.cluster.ComputeMode;
import io.gpusched.core.gate.admission.ModelHost.ModelProcess;
import io.gpusched.core.gate.table.Settings;
import io.gpusched.gate.ClientStatus;
import io.gpusched.gate.GateClient;
import io.gpusched.gate.GateException;
import io.gpusched.gate.GpuGate;
import io.gpusched.gate.MemoryLease;
import io.gpusched.gate.Permit;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.Future;
import java.util.function.IntPredicate;
import org.junit.jupiter.api.Test;

/** Kills or stops a process before each one of its accesses to the table in turn. */
class EveryStepTest {
  private static final Settings SMALL = new Settings(1, 100, null);
  private static final Settings EXCLUSIVE = new Settings(0, 0, ComputeMode.EXCLUSIVE_PROCESS);

  @Test
  void aProcessKilledAtAnyStepLeavesNothingBehindWithin100Millis() {
    atEveryStep(
        step -> {
          ModelHost host = new ModelHost();
          GpuGate gate = host.start().open(SMALL);
          GateClient survivor = gate.client("survivor").open();
          ModelProcess victim = host.start();
          victim.after(
              step,
              () -> {
                survivor.tryAcquire().ifPresent(Permit::close);
                victim.kill();
              });
          try {
            doAllThatAClientCan(victim.open(SMALL));
          } catch (ModelHost.Killed killed) {
            assertThat(victim.wasInterrupted()).isTrue();
          }

          host.pass(Duration.ofMillis(100));

          assertThat(survivor.tryAcquire()).as("step " + step).isPresent();
          assertThat(survivor.tryLeaseMemory(100)).as("step " + step).isPresent();
          for (int slot = 1; slot < 4; slot++) {
            gate.client("successor").open();
          }
          assertThat(gate.status().clients())
              .extracting(ClientStatus::name)
              .doesNotContain("victim");
          return victim.wasInterrupted();
        });
  }

  @Test
  void aProcessStoppedAtAnyStepKeepsNobodyFromWhatItDoesNotHold() {
    Settings roomForTwo = new Settings(3, 200, null);
    atEveryStep(
        step -> {
          ModelHost host = new ModelHost();
          ModelProcess stopped = host.start();
          stopped.after(
              step,
              () -> {
                host.pass(Duration.ofSeconds(3));
                try (GpuGate gate = host.start().open(roomForTwo)) {
                  GateClient equal = gate.client("equal").priority(1).open();
                  assertThat(equal.tryAcquire()).as("step " + step).isPresent();
                  assertThat(equal.tryLeaseMemory(100)).as("step " + step).isPresent();
                  assertThat(gate.status().clients()).isNotEmpty();
                }
              });
          doAllThatAClientCan(stopped.open(roomForTwo));
          return stopped.wasInterrupted();
        });
  }

  @Test
  void ofTwoProcessesThatRaceForAnExclusiveGpuExactlyOneWins() {
    exactlyOneJoins(EXCLUSIVE, EXCLUSIVE);
    exactlyOneJoins(EXCLUSIVE, Settings.UNSTATED);
    exactlyOneJoins(Settings.UNSTATED, EXCLUSIVE);
  }

  @Test
  void ofTwoProcessesThatRaceWithDifferentSettingsExactlyOneJoins() {
    exactlyOneJoins(new Settings(1, 0, null), new Settings(2, 0, null));
    exactlyOneJoins(new Settings(0, 1, null), new Settings(0, 2, null));
  }

  @Test
  void ofTwoProcessesThatRaceForTheLastPermitAndMemoryExactlyOneGetsEach() {
    atEveryStep(
        step -> {
          ModelHost host = new ModelHost();
          ModelProcess slow = host.start();
          GateClient first = slow.open(SMALL).client("first").open();
          GateClient second = host.start().open(SMALL).client("second").open();
          List<Object> won = new ArrayList<>();
          slow.after(step, () -> grab(second, won));

          grab(first, won);

          assertThat(won)
              .as("step " + step)
              .hasSize(2)
              .filteredOn(Permit.class::isInstance)
              .hasSize(1);
          return slow.wasInterrupted();
        });
  }

  private static void exactlyOneJoins(Settings first, Settings second) {
    atEveryStep(
        step -> {
          ModelHost host = new ModelHost();
          ModelProcess slow = host.start();
          List<GateClient> joined = new ArrayList<>();
          slow.after(step, () -> join(host.start(), second).ifPresent(joined::add));

          join(slow, first).ifPresent(joined::add);

          assertThat(joined).as("step " + step).hasSize(1);
          return slow.wasInterrupted();
        });
  }

  private static Optional<GateClient> join(ModelProcess process, Settings settings) {
    try {
      return Optional.of(process.open(settings).client("racer").open());
    } catch (GateException refused) {
      return Optional.empty();
    }
  }

  private static void grab(GateClient client, List<Object> won) {
    client.tryAcquire().ifPresent(won::add);
    client.tryLeaseMemory(60).ifPresent(won::add);
  }

  private static void doAllThatAClientCan(GpuGate gate) {
    GateClient client = gate.client("victim").priority(1).open();
    MemoryLease lease = client.tryLeaseMemory(100).orElseThrow();
    Permit permit = client.tryAcquire().orElseThrow();
    Future<Integer> queued = client.submit(granted -> completedFuture(1));
    permit.close();
    lease.close();
    queued.cancel(false);
    client.close();
  }

  /** Repeats a scene with a later interruption each time, until it ends before that comes. */
  private static void atEveryStep(IntPredicate scene) {
    int step = 0;
    while (scene.test(step)) {
      step++;
    }
    assertThat(step).isGreaterThan(10);
  }
}

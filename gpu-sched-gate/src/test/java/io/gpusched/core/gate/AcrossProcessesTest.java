package io.gpusched.core.gate;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;

import io.gpusched.cluster.ComputeMode;
import io.gpusched.gate.ClientStatus;
import io.gpusched.gate.GateClient;
import io.gpusched.gate.GpuGate;
import io.gpusched.gate.GpuOwnedException;
import io.gpusched.gate.Permit;
import java.util.List;
import java.util.concurrent.CountDownLatch;
import org.junit.jupiter.api.Test;

class AcrossProcessesTest extends SharedGateScene {
  @Test
  void theVeryFirstCallOfANewProcessIsHeldAndThenGivesItsAnswer() throws Exception {
    GpuGate gate = gate();
    ChildJvm low;
    try (Permit busy = gate.client("high").priority(1).open().acquire()) {
      low = process();
      low.tell("one-short-call");
      awaitWaiter(gate, "low");
      Thread.sleep(A_WHILE.toMillis());
      assertThat(low.hasAnswered()).isFalse();
    }

    assertThat(low.answer()).isEqualTo("answer 42");
  }

  @Test
  void aHolderIsToldWhenAnotherProcessOutranksIt() throws Exception {
    GateClient low = gate().client("low").open();
    Permit running = low.acquire();
    CountDownLatch told = new CountDownLatch(1);
    running.onYield(told::countDown);
    ChildJvm high = process("open high 1");
    assertThat(running.shouldYield()).isFalse();

    high.obey("acquire");

    assertThat(running.shouldYield()).isTrue();
    told.await();
    running.close();
    assertThat(low.tryAcquire(A_WHILE)).isEmpty();
    high.obey("release");
    low.acquire().close();
  }

  @Test
  void waitersOfDifferentProcessesGoByPriorityAndThenOldestFirst() throws Exception {
    GpuGate gate = gate(GpuGates.builder().permitLimit(1));
    GateClient newcomer = gate.client("newcomer").open();
    Permit busy = newcomer.acquire();
    ChildJvm younger = process("open younger 0");
    ChildJvm older = waiting(gate, process("open older 0"), "older");
    waiting(gate, younger, "younger");
    ChildJvm higher = waiting(gate, process("open higher 1"), "higher");

    busy.close();

    for (ChildJvm next : List.of(higher, older, younger)) {
      assertThat(newcomer.tryAcquire()).isEmpty();
      assertThat(next.answer()).isEqualTo("ok");
      next.obey("release");
    }
    newcomer.acquire().close();
  }

  @Test
  void aKilledProcessFreesItsPermitItsMemoryAndItsPlace() throws Exception {
    GpuGate gate = gate(GpuGates.builder().permitLimit(1).memory("1Gi"));
    GateClient survivor = gate.client("survivor").open();
    ChildJvm victim = process("open victim 1", "acquire", "lease 1Gi");
    assertThat(survivor.tryAcquire(A_WHILE)).isEmpty();
    assertThat(survivor.tryLeaseMemory(1)).isEmpty();

    victim.close();

    survivor.acquire();
    assertThat(survivor.tryLeaseMemory("1Gi")).isPresent();
    assertThat(gate.status().clients()).extracting(ClientStatus::name).containsExactly("survivor");
    assertThat(directory.toFile().list()).hasSize(2);
  }

  @Test
  void aStoppedHolderKeepsItsPermitButAStoppedWaiterIsPassed() throws Exception {
    GpuGate gate = gate(GpuGates.builder().permitLimit(1));
    ChildJvm holder = process("open holder 0", "acquire");
    ChildJvm waiter = waiting(gate, process("open waiter 1"), "waiter");
    GateClient running = gate.client("running").open();

    holder.signal("STOP");
    waiter.signal("STOP");

    await(gate, "waiter", client -> !client.isActive());
    assertThat(running.tryAcquire(A_WHILE)).isEmpty();
    holder.signal("CONT");
    holder.obey("release");
    running.acquire().close();
    waiter.signal("CONT");
    assertThat(waiter.answer()).isEqualTo("ok");
  }

  @Test
  void theChildOfAnExclusiveGpusOwnerGetsAnErrorThatNamesTheModeAndTheOwner() throws Exception {
    GateClient owner = exclusiveGate().client("parent-test").open();
    ChildJvm child = process();

    assertThat(child.ask("open child 100"))
        .contains("GpuOwnedException", "exclusive-process", "'parent-test'")
        .contains("pid " + ProcessHandle.current().pid());

    owner.close();
    child.obey("open child 100", "acquire");
  }

  @Test
  void processesWaitForAnExclusiveGpuByPriorityAndOutliveAKilledOwner() throws Exception {
    ChildJvm owner = process("mode exclusive-process", "open owner 0");
    GpuGate gate = exclusiveGate();
    assertThatExceptionOfType(GpuOwnedException.class)
        .isThrownBy(() -> gate.client("impatient").open(A_WHILE))
        .satisfies(refusal -> assertThat(refusal.ownerPid()).isEqualTo(owner.pid()));
    ChildJvm low = process("mode exclusive-process");
    low.tell("wait-to-open low 0");
    assertThat(await(gate, "low", ClientStatus::isJoining).blockedBy())
        .containsExactly(await(gate, "owner", any -> true).id());
    ChildJvm high = process();
    high.tell("wait-to-open high 1");
    await(gate, "high", ClientStatus::isJoining);

    owner.close();

    assertThat(high.answer()).isEqualTo("ok");
    Thread.sleep(A_WHILE.toMillis());
    assertThat(low.hasAnswered()).isFalse();
    high.obey("leave");
    assertThat(low.answer()).isEqualTo("ok");
  }

  @Test
  void processesThatCreateTheGateAtOnceShareOne() throws Exception {
    List<ChildJvm> racers = List.of(process("limit 1"), process("limit 1"), process("limit 1"));

    for (ChildJvm racer : racers) {
      racer.tell("open racer 0");
    }

    for (ChildJvm racer : racers) {
      assertThat(racer.answer()).isEqualTo("ok");
    }
    assertThat(gate().status().clients()).hasSize(3);
  }

  private GpuGate exclusiveGate() {
    return gate(GpuGates.builder().computeMode(ComputeMode.EXCLUSIVE_PROCESS));
  }

  private static ChildJvm waiting(GpuGate gate, ChildJvm process, String name) throws Exception {
    process.tell("acquire");
    awaitWaiter(gate, name);
    return process;
  }
}

package io.gpusched.cli.gate;

import static org.assertj.core.api.Assertions.assertThat;

import io.gpusched.gate.GateClient;
import io.gpusched.gate.Permit;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.Test;

/** Nobody hangs, whoever is killed and whatever becomes of the gate's file. */
class InterceptFaultTest extends InterceptScene {
  @Test
  void aHigherProgramThatIsKilledInMidWorkHoldsNobodyBack() throws Exception {
    Program high = program("batch");
    high.ask("launch 1 100000000");
    awaitClient(client -> client.permits() == 1);
    GateClient lower = gate.client("lower").priority(-1).open();
    assertThat(lower.tryAcquire()).isEmpty();

    ProcessHandle.of(high.pid).orElseThrow().destroyForcibly();

    assertThat(lower.tryAcquire(Duration.ofSeconds(30))).isPresent();
  }

  @Test
  void aProgramWhoseRunIsKilledWhileItWaitsStaysUnderTheGateAndItsLimit() throws Exception {
    Program low = throughAPipe("--memory-limit", "100Mi");
    low.ask("allocate plain 60");
    long run = gate.status().clients().get(1).pid();
    try (Permit busy = online.acquire()) {
      low.send("launch 5 100");
      awaitClient(client -> client.waiters() == 1);
      ProcessHandle.of(run).orElseThrow().destroyForcibly();
      awaitClient(client -> client.waiters() == 1 && client.pid() != run);
      assertThat(log()).isEmpty();
    }
    assertThat(List.of(low.answer(), low.ask("check"))).containsOnly(0L);
    assertThat(low.ask("allocate plain 41")).isEqualTo(2);
    assertHeldBack(low, "launch 5 100");
    low.end();
    await(
        () -> directory.toFile().list((parent, name) -> name.startsWith("gpu-sched-")).length == 0);
  }

  @Test
  void withRunAndItsHelperKilledItSaysSoAndGoesOn() throws Exception {
    Program low = throughAPipe();
    ProcessHandle run = ProcessHandle.of(gate.status().clients().get(1).pid()).orElseThrow();
    try (Permit busy = online.acquire()) {
      low.send("launch 5 100");
      awaitClient(client -> client.waiters() == 1);
      // Stopped, it cannot replace its helper.
      new ProcessBuilder("sh", "-c", "kill -s STOP " + run.pid()).start().waitFor();
      run.children()
          .filter(child -> child.pid() != low.pid)
          .forEach(ProcessHandle::destroyForcibly);
      run.destroyForcibly();
      assertThat(List.of(low.answer(), low.ask("check"))).containsOnly(0L);
    }
    assertThat(errors()).contains("process " + low.pid + " cannot reach run");
    low.end();
  }

  @Test
  void aChildThatOutlivesTheCommandIsStillHeld() throws Exception {
    Program low =
        inAShell(List.of(), "sh", "-c", "exec 3<&0; \"$0\" <&3 &", cuda.program().toString());
    await(() -> errors().contains("left processes behind"));
    await(() -> gate.status().clients().size() == 2);
    assertHeldBack(low.started(), "launch 5 100");
    low.end();
  }

  @Test
  void itFollowsAGateFileThatIsDeletedAndOutlivesOneThatIsCutShort() throws Exception {
    Program low = program("batch");
    Path file = directory.resolve("gates/0.gate");
    low.ask("launch 1 100");
    Files.delete(file);
    Thread.sleep(500);
    assertHeldBack(low, "launch 5 100");

    gate.close();
    Files.write(file, new byte[0]);
    assertThat(List.of(low.ask("launch 5 100"), low.ask("check"))).containsOnly(0L);
    assertThat(errors()).contains("runs on outside the gate");
    Files.delete(file);
    openGate();
    awaitClient(client -> true);
    Thread.sleep(600); // What it was told while there was no gate holds for half a second.
    assertHeldBack(low, "launch 5 100");
  }

  private Program throughAPipe(String... options) throws IOException {
    return inAShell(List.of(options), cuda.program().toString()).started();
  }

  /** Java closes the streams of a process that has ended, so this one outlives its {@code run}. */
  private Program inAShell(List<String> options, String... command) throws IOException {
    return run(List.of("sh", "-c", "\"$@\" | cat", "-"), "batch", options, command);
  }

  @Test
  void aLaunchThatIsHeldReturnsSoThatTheProgramCanActOnASignalToEnd() throws Exception {
    String ignoring = "trap '' TERM; exec \"$0\"";
    Program low =
        run("batch", List.of(), "sh", "-c", ignoring, cuda.program().toString()).started();
    try (Permit busy = online.acquire()) {
      low.send("launch 1 100");
      awaitClient(client -> client.waiters() == 1);
      signal("TERM", low.run);
      assertThat(low.answer()).isZero();
      assertThat(low.end()).isZero();
    }
  }

  @Test
  void aSuspendedRunFreesTheGpuAndGoesOnAfterwards() throws Exception {
    Program low = program("batch");
    low.send("launch 1000 500");
    awaitClient(client -> client.permits() == 1);
    signal("TSTP", low.run);
    awaitClient(client -> client.permits() == 0);
    await(
        () ->
            Files.readString(Path.of("/proc/" + low.run.pid() + "/status"))
                .contains("T (stopped)"));
    signal("CONT", low.run);
    assertThat(List.of(low.answer(), low.ask("check"))).containsOnly(0L);
  }
}

package io.gpusched.cli.gate;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.gpusched.cluster.ComputeMode;
import io.gpusched.core.gate.GpuGates;
import io.gpusched.core.gate.admission.Takeover;
import io.gpusched.gate.ClientStatus;
import io.gpusched.gate.GateClient;
import io.gpusched.gate.GpuGate;
import io.gpusched.gate.GpuOwnedException;
import io.gpusched.gate.Permit;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Commands that are paused, at a gate that no GPU stands behind. */
class RunCommandTest extends RunScene {
  /** Ticks from a child, so that pausing only the leader would show. Ends when told, with 7. */
  private static final String TICKER =
      "(until [ -e stop ]; do echo >>ticks; sleep 0.01; done) & wait; exit 7";

  @Test
  void aCommandDoesNotStartUntilHigherPriorityWorkIsDone() throws Exception {
    Process run;
    try (Permit busy = online.acquire()) {
      run = run("echo $((6 * 7)) >answer");
      awaitClient(client -> client.waiters() == 1);
      Thread.sleep(200);
      assertThat(directory.resolve("answer")).doesNotExist();
    }

    assertThat(run.waitFor()).isZero();
    assertThat(directory.resolve("answer")).hasContent("42");
  }

  @Test
  void theWholeGroupPausesForHigherPriorityWorkAndThenRunsToItsEnd() throws Exception {
    Process run = run(TICKER);
    awaitTicks();

    try (Permit busy = online.acquire()) {
      awaitClient(client -> client.waiters() == 1);
      assertPaused();
    }

    awaitTicks();
    Files.writeString(directory.resolve("stop"), "");
    assertThat(run.waitFor()).isEqualTo(7);
    assertThat(gate.status().clients()).extracting(ClientStatus::name).containsExactly("online");
  }

  @Test
  void streamsArgumentsAndTheExitCodePassThroughEvenInTheCLocale() throws Exception {
    Files.writeString(
        directory.resolve("call"),
        "exec \"$@\" sh -c 'cat; printf \"[%s]\" \"$@\"; echo oops >&2; exit 3' - "
            + "\"$(printf 'caf\\303\\251')\" '' 'a  b\n' '\\n$HOME%s' --help @file");
    List<String> command = new ArrayList<>(List.of("sh", "call"));
    command.addAll(wrapper());
    ProcessBuilder builder = builder(command);
    builder.environment().put("LC_ALL", "C");
    Process run = start(builder);
    try (var input = run.getOutputStream()) {
      input.write("in:".getBytes(UTF_8));
    }

    assertThat(run.getInputStream())
        .asString(UTF_8)
        .isEqualTo("in:[caf\u00e9][][a  b\n][\\n$HOME%s][--help][@file]");
    assertThat(run.getErrorStream()).asString(UTF_8).isEqualTo("oops\n");
    assertThat(run.waitFor()).isEqualTo(3);
  }

  @Test
  void signalsReachTheCommandEvenWhileItIsPaused() throws Exception {
    Process run =
        run(
            "trap 'echo >usr1' USR1; trap 'exit 9' TERM;"
                + " until [ -e stop ]; do echo >>ticks; sleep 0.01; done");
    awaitTicks();
    signal("USR1", run);
    await(() -> Files.exists(directory.resolve("usr1")));

    try (Permit busy = online.acquire()) {
      awaitClient(client -> client.waiters() == 1);
      signal("TERM", run);
      assertThat(run.waitFor()).isEqualTo(9);
    }
  }

  @Test
  void aCommandThatIsEndedWhileItWaitsNeverRuns() throws Exception {
    try (Permit busy = online.acquire()) {
      Process run = run("echo >ran");
      awaitClient(client -> client.waiters() == 1);
      signal("TERM", run);

      assertThat(run.waitFor()).isEqualTo(128 + 15);
    }
    assertThat(directory.resolve("ran")).doesNotExist();
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "timeout 100 sh ticker",
        "(env -i PATH=\"$PATH\" setsid sh ticker &); until [ -e stop ]; do sleep 0.05; done"
      })
  void childrenInOtherGroupsAndSessionsPauseToo(String script) throws Exception {
    Files.writeString(directory.resolve("ticker"), TICKER);
    run(script + "; exit");
    awaitTicks();

    assertPausesAndResumes();
  }

  @Test
  void aChildLeftInTheBackgroundKeepsThePermitUntilItEnds() throws Exception {
    Files.writeString(directory.resolve("ticker"), TICKER);
    GateClient lower = gate.client("lower").priority(-1).open();

    assertThat(run("sh ticker >/dev/null 2>&1 & exit 5").waitFor()).isEqualTo(5);

    assertThat(lower.tryAcquire()).isEmpty();
    awaitTicks();
    assertPausesAndResumes();
    Files.writeString(directory.resolve("stop"), "");
    assertThat(lower.tryAcquire(Duration.ofSeconds(60))).isPresent();
  }

  @Test
  void childrenThatAreLeftBehindKeepAnExclusiveGpuAndOneThatTheyHadToThemselves() throws Exception {
    Files.writeString(directory.resolve("ticker"), TICKER);
    online.close();
    GpuGates.builder()
        .computeMode(ComputeMode.EXCLUSIVE_PROCESS)
        .shared(directory.resolve("gates"), "0")
        .close();
    List<String> command = new ArrayList<>(wrapper());
    command.addAll(command.size() - 1, List.of("--gpus", "1"));
    command.addAll(List.of("sh", "-c", "sh ticker >/dev/null 2>&1 &"));

    assertThat(start(builder(command)).waitFor()).isZero();

    assertThatThrownBy(() -> gate.client("next").open()).isInstanceOf(GpuOwnedException.class);
    assertThat(Takeover.open(gate.client("equal"), false).tryAcquire()).isEmpty();
    awaitTicks();
  }

  @Test
  void aCommandStaysUnderTheGateWhenTheWrapperIsKilled() throws Exception {
    Process run = run(TICKER);
    awaitTicks();

    try (Permit busy = online.acquire()) {
      awaitClient(client -> client.waiters() == 1);
      run.destroyForcibly().waitFor();
      awaitClient(client -> client.pid() != run.pid() && client.waiters() == 1);
      assertPaused();
    }

    awaitTicks();
    assertPausesAndResumes();
  }

  @Test
  void whoeverOpensTheGateResumesACommandWhoseWrapperAndGuardianWereKilled() throws Exception {
    Process run = run(TICKER);
    awaitTicks();
    try (Permit busy = online.acquire()) {
      awaitClient(client -> client.waiters() == 1);
      GpuGates.shared(directory.resolve("gates"), "0").close();
      assertPaused();
      String record =
          Stream.of(directory.resolve("gates").toFile().list())
              .filter(name -> name.endsWith(".run"))
              .findAny()
              .orElseThrow();
      ProcessHandle guardian =
          ProcessHandle.of(Long.parseLong(record.replaceAll(".*-|\\.run", ""))).orElseThrow();
      signal("STOP", run);
      guardian.destroyForcibly();
      run.destroyForcibly().waitFor();
      await(() -> !Files.exists(Path.of("/proc/" + guardian.pid() + "/exe")));
    }
    assertPaused();

    GpuGates.shared(directory.resolve("gates"), "0").close();

    awaitTicks();
  }

  @Test
  void aDamagedGateLeavesNoCommandPausedAndGatesAgainOnceItIsDeleted() throws Exception {
    Process run = run(TICKER);
    awaitTicks();
    online.acquire();
    awaitClient(client -> client.waiters() == 1);

    Files.write(directory.resolve("gates/0.gate"), new byte[0]);

    assertThat(run.errorReader(UTF_8).readLine()).contains("outside the gate", "too short");
    awaitTicks();
    Files.delete(directory.resolve("gates/0.gate"));
    online = gate.client("online").priority(10).open();
    assertPausesAndResumes();
  }

  @Test
  void commandsThatAskForAnyGpuGetOneEachAndTheNextWaitsInLine() throws Exception {
    List<String> command = new ArrayList<>(wrapper());
    command.addAll(command.size() - 1, List.of("--gpu", "1,2", "--gpus", "1"));
    command.addAll(List.of("sh", "-c", "echo $CUDA_VISIBLE_DEVICES; read line"));
    Process first = start(builder(command));
    assertThat(first.inputReader(UTF_8).readLine()).isEqualTo("1");
    Process second = start(builder(command));
    assertThat(second.inputReader(UTF_8).readLine()).isEqualTo("2");

    Process third = start(builder(command));

    assertThat(third.errorReader(UTF_8).readLine()).contains("place 1 in line");
    second.getOutputStream().close();
    assertThat(third.inputReader(UTF_8).readLine()).isEqualTo("2");
  }

  @Test
  void aCommandStartsWithNoSignalBlocked() throws Exception {
    List<String> command = new ArrayList<>(wrapper());
    command.addAll(List.of("grep", "SigBlk", "/proc/self/status"));

    assertThat(start(builder(command)).getInputStream()).asString(UTF_8).matches("SigBlk:\\s+0+\n");
  }

  @Test
  void suspendingTheWrapperPausesTheCommandAndFreesTheGpu() throws Exception {
    Process run = run(TICKER);
    awaitTicks();

    signal("TSTP", run);
    await(() -> Files.readString(Path.of("/proc/" + run.pid() + "/stat")).contains(") T "));
    awaitClient(client -> client.permits() == 0);
    assertPaused();

    signal("CONT", run);
    awaitTicks();
  }

  @Test
  void aWrapperWhoseLockFileIsDeletedGoesOnGating() throws Exception {
    online.close();
    run(TICKER);
    awaitTicks();

    try (var locks = Files.newDirectoryStream(directory.resolve("gates"), "*.lock")) {
      for (Path lock : locks) {
        Files.delete(lock);
      }
    }

    awaitClient(client -> client.permits() == 1);

    try (Permit busy = gate.client("online").priority(10).open().acquire()) {
      awaitClient(client -> client.waiters() == 1);
      assertPaused();
    }
    awaitTicks();
  }

  @Test
  void onAnExclusiveGpuEvenAHigherPriorityNewcomerWaitsForTheOwner() throws Exception {
    Process run;
    online.close();
    try (GpuGate exclusive =
        GpuGates.builder()
            .computeMode(ComputeMode.EXCLUSIVE_PROCESS)
            .shared(directory.resolve("gates"), "0")) {
      exclusive.client("owner").priority(-1).open();
      run = run("echo done");
      assertThat(run.errorReader(UTF_8).readLine()).contains("exclusive-process", "'owner'");
      awaitClient(ClientStatus::isJoining);
      assertThat(run.getInputStream().available()).isZero();
    }

    assertThat(run.getInputStream()).hasContent("done");
    assertThat(run.waitFor()).isZero();
  }

  private List<String> wrapper() {
    return wrapper(List.of(), List.of("--name", "batch"));
  }

  private Process run(String script) throws IOException {
    List<String> command = new ArrayList<>(wrapper());
    command.addAll(List.of("sh", "-c", script));
    return start(builder(command));
  }

  private void assertPausesAndResumes() throws Exception {
    try (Permit busy = online.acquire()) {
      awaitClient(client -> client.waiters() == 1);
      assertPaused();
    }
    awaitTicks();
  }

  private void assertPaused() throws Exception {
    Thread.sleep(100);
    long before = ticks();
    Thread.sleep(200);
    assertThat(ticks()).isEqualTo(before);
  }

  private void awaitTicks() throws Exception {
    long before = ticks();
    await(() -> ticks() > before + 2);
  }

  private long ticks() throws IOException {
    Path ticks = directory.resolve("ticks");
    return Files.exists(ticks) ? Files.size(ticks) : 0;
  }
}

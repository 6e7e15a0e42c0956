package io.gpusched.cli.gate;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.gpusched.gate.Permit;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** However a program reaches the driver, the library as it is shipped gets between, or says not. */
class InterceptWaysTest extends InterceptScene {
  @Override
  boolean isSanitized() {
    return false;
  }

  @ParameterizedTest
  @ValueSource(
      strings = {"libcuda.so.1", "libcuda.so", "global", "deep", "proc", "proc-v2", "per-thread"})
  void aProgramThatLooksTheDriverUpIsHeldFromItsFirstCall(String way) throws Exception {
    Program low = run("batch", List.of(), cuda.program().toString(), way).started();
    assertHeldBack(low, "launch 5 100");
    assertThat(low.end()).isZero();
    assertThat(errors()).isEmpty();
  }

  @ParameterizedTest
  @ValueSource(strings = {"-Wl,-z,lazy", "-Wl,-z,now,--disable-new-dtags,-rpath,\"$PWD\""})
  void soIsOneThatIsLinkedToIt(String options) throws Exception {
    assertHeldBack(
        run("batch", List.of(), cuda.linked(options).toString()).started(), "launch 5 100");
  }

  @ParameterizedTest
  @ValueSource(strings = {"LD_LIBRARY_PATH=${0%/*}", "LD_PRELOAD="})
  void soIsTheChildOfAScriptThatSetsAVariableAfresh(String setting) throws Exception {
    String script = setting + " setsid \"$0\"; exit";
    assertHeldBack(
        run("batch", List.of(), "sh", "-c", script, cuda.program().toString()).started(),
        "launch 5 100");
  }

  @Test
  void soIsOneOnARealRuntimeWhichAlsoSeesTheLimit() throws Exception {
    String program = cuda.onTheRuntime().toString();
    Program low;
    try (Permit busy = online.acquire()) {
      low = run("batch", List.of("--memory-limit", "100Mi"), program);
      assertThat(low.line()).isEqualTo("ready with 100 MiB, past which comes error 2");
      awaitClient(client -> client.waiters() == 1);
      assertThat(log()).isEmpty();
    }
    assertThat(low.line()).isEqualTo("right");
    assertThat(low.end()).isZero();
  }

  @Test
  void theLibraryHasJustTheDriversFunctionsAndPassesFloatsOn() throws Exception {
    Program program = program("batch");
    assertThat(program.ask("has cuLaunchKernelEx")).isOne();
    assertThat(program.ask("has cuLaunchCooperativeKernel")).isZero();
    assertThat(List.of(program.ask("float"), program.ask("float"))).containsOnly(42L);
    assertThat(program.ask("total")).isEqualTo(15360);
  }

  @Test
  void aDriverThatIsLoadedByItsPathIsNoticedAndTheCommandIsPausedInstead() throws Exception {
    String driver = cuda.directory().resolve("libcuda.so.1").toString();
    Program low = run("batch", List.of(), cuda.program().toString(), driver).started();
    awaitClient(client -> client.permits() == 1);
    assertThat(errors()).contains("cannot intercept", "process " + low.pid, driver, "paused");
    assertHeldBack(low, "launch 5 100");
  }

  @Test
  void soIsOneThatIsLoadedSoAfterAnExec() throws Exception {
    String driver = cuda.directory().resolve("libcuda.so.1").toString();
    Program low =
        run("batch", List.of(), "env", "NEXT_WAY=" + driver, cuda.program().toString()).started();
    Thread.sleep(300);
    low.send("exec");
    low.started();
    await(() -> errors().contains("cannot intercept"));
  }

  @Test
  void soIsTheDeletionOfItsFiles() throws Exception {
    Program low = program("batch");
    try (DirectoryStream<Path> own = Files.newDirectoryStream(directory, "gpu-sched-*")) {
      Files.delete(own.iterator().next().resolve("work"));
    }
    awaitClient(client -> client.permits() == 1);
    assertThat(errors()).contains("have been deleted");
    assertHeldBack(low, "launch 5 100");
  }

  @Test
  void soIsOneThatIsRunWithoutItsEnvironment() throws Exception {
    String program = cuda.linked("-Wl,-rpath,\"$PWD\"").toString();
    Program low =
        run("batch", List.of(), "env", "-i", "FAKE_CUDA_DIR=" + directory, program).started();
    awaitClient(client -> client.permits() == 1);
    assertThat(errors()).contains("cannot intercept");
    assertHeldBack(low, "launch 5 100");
  }

  @Test
  void soIsOneThatEndsBeforeAnyoneHasLooked() throws Exception {
    String driver = cuda.directory().resolve("libcuda.so.1").toString();
    String script = "echo start | \"$0\" \"$1\" >/dev/null; exec \"$0\"";
    Program low = run("batch", List.of(), "sh", "-c", script, cuda.program().toString(), driver);

    awaitClient(client -> client.permits() == 1);

    assertThat(errors()).contains("cannot intercept", "by itself");
    assertHeldBack(low.started(), "launch 5 100");
  }

  @Test
  void aCommandThatNeverUsedTheLibraryIsSaidNotToHaveAndLeavesNothingBehind() throws Exception {
    assertThat(run("batch", List.of(), "sh", "-c", "exit 3").end()).isEqualTo(3);
    assertThat(errors()).contains("no GPU work");
    assertThat(directory).isDirectoryNotContaining("glob:**/gpu-sched-*");
  }

  @Test
  void theLibraryNeedsNoGlibcNewerThanThatOfOldContainerImages() throws Exception {
    Program run =
        run(
            "batch",
            List.of(),
            "sh",
            "-c",
            "readelf -V \"$LD_PRELOAD\" | grep -o 'GLIBC_2.[0-9]*'");
    assertThat(
            run.run
                .inputReader(UTF_8)
                .lines()
                .map(name -> Integer.parseInt(name.substring("GLIBC_2.".length()))))
        .isNotEmpty()
        .allMatch(minor -> minor <= 17);
  }

  @Test
  void theChildOfAForkRightAfterALaunchIsHeldAndWatched() throws Exception {
    Program low = program("batch");
    low.ask("launch 1 100");
    assertAForkedChildIsHeldAndWatched(low);
  }
}

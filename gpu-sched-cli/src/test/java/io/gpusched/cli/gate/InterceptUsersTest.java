package io.gpusched.cli.gate;

import static org.assertj.core.api.Assertions.assertThat;

import io.gpusched.gate.Permit;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A process of the command that is another user's is paused, or said to be out of reach. */
class InterceptUsersTest extends InterceptScene {
  private static final long NOBODY = 65534;

  /** Makes root as unable as any user to look into or signal the processes of others. */
  private static final List<String> UNPRIVILEGED =
      List.of("setpriv", "--bounding-set=-sys_ptrace,-kill", "--inh-caps=-sys_ptrace,-kill");

  @Override
  boolean isSanitized() {
    return false;
  }

  @BeforeEach
  void letAnotherUserAtTheDevice() throws IOException {
    FakeCuda.require(System.getProperty("user.name").equals("root"), "root, to be another user");
    Files.setAttribute(directory, "unix:mode", 0755);
    Files.setAttribute(directory.resolve("log"), "unix:mode", 0666);
    Files.setAttribute(Files.createFile(directory.resolve("device")), "unix:mode", 0666);
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void aSetUidProgramIsNoticedAndPaused(boolean mayLookIntoIt) throws Exception {
    Files.copy(cuda.directory().resolve("libcuda.so.1"), directory.resolve("libcuda.so.1"));
    Path program = Files.copy(cuda.linked("-Wl,-rpath," + directory), directory.resolve("set-uid"));
    Files.setAttribute(program, "unix:uid", (int) NOBODY);
    Files.setAttribute(program, "unix:mode", 04755);
    List<String> prefix = mayLookIntoIt ? List.of() : UNPRIVILEGED;
    Program low = run(prefix, "batch", List.of(), program.toString()).started();
    assertThat(low.ask("user")).isEqualTo(NOBODY);

    awaitClient(client -> client.permits() == 1);

    assertThat(errors()).contains("cannot intercept: process " + low.pid + " is set-uid");
    assertHeldBack(low, "launch 5 100");
    assertThat(errors()).doesNotContain("cannot be paused");
  }

  @Test
  void soIsOneThatGivesUpRootOnceItHasTheDriver() throws Exception {
    Program low = program("batch");
    Thread.sleep(100); // Lets it be seen to use the library first.
    assertThat(low.ask("become " + NOBODY)).isZero();

    assertThat(low.ask("launch 1 100")).isZero();

    assertThat(errors()).contains("cannot intercept: process " + low.pid);
    assertHeldBack(low, "launch 5 100");
  }

  @Test
  void oneThatCannotBePausedEitherIsSaidToRunOn() throws Exception {
    Program low = run(UNPRIVILEGED, "batch", List.of(), cuda.program().toString()).started();
    low.ask("become " + NOBODY);
    awaitClient(client -> client.permits() == 1);

    try (Permit busy = online.acquire()) {
      awaitClient(client -> client.waiters() == 1);
    }

    assertThat(errors())
        .containsOnlyOnce("process " + low.pid + " is another user's and cannot be paused");
    assertThat(low.end()).isZero();
  }
}

package io.gpusched.cli;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.nio.file.attribute.PosixFilePermissions;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.condition.DisabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.TempDir;

/** Runs the {@code gpu-sched} script in an empty project, with a stand-in for Maven. */
@DisabledOnOs(value = OS.WINDOWS, disabledReason = "the launcher is a bash script")
@Timeout(120)
class LauncherTest {
  @TempDir Path folder;
  private Path source;

  @BeforeEach
  void layOutAProject() throws IOException {
    source = write("my project/gpu-sched-cli/src/main/Main.java", "");
    write("my project/gpu-sched-cli/pom.xml", "");
    write("my project/pom.xml", "");
    write("my project/.mvn/jvm.config", "");
    write("my project/gpu-sched", Files.readString(Path.of("..", "gpu-sched")));
    write("my project/LICENSE", "");
    write("gpu-sched-1/bin/gpu-sched", "#!/bin/sh\necho \"$$ $1\"; exit 7");
    write(
        "bin/mvn",
        """
        #!/bin/bash
        echo noise; echo built >>"$FOLDER/builds"; sleep 0.3
        [[ ! -e $FOLDER/broken ]] || exit 1
        mkdir -p gpu-sched-cli/target
        tar -czf gpu-sched-cli/target/gpu-sched-1.tar.gz -C "$FOLDER" gpu-sched-1
        """);
    Files.createSymbolicLink(folder.resolve("bin/link"), Path.of("../my project/gpu-sched"));
  }

  @Test
  void twoFirstUsesBuildOnceAndEachBecomesTheCommand() throws Exception {
    for (Process process : List.of(start(), start())) {
      assertThat(outputOf(process)).isEqualTo(process.pid() + " two words\n");
      assertThat(process.waitFor()).isEqualTo(7);
    }
    assertThat(folder.resolve("builds")).content().hasLineCount(1);
  }

  @Test
  void itBuildsAgainOnlyWhenASourceIsNewer() throws Exception {
    start().waitFor();
    start().waitFor();
    assertThat(folder.resolve("builds")).content().hasLineCount(1);

    Files.setLastModifiedTime(source, FileTime.from(Instant.now()));
    start().waitFor();
    assertThat(folder.resolve("builds")).content().hasLineCount(2);
  }

  @Test
  void theBuildBeforeTheNewestIsKeptForCommandsThatStillRun() throws Exception {
    Path home = folder.resolve("my project/target/launcher");
    List<Path> builds = new ArrayList<>();
    for (int i = 0; i < 3; i++) {
      Files.setLastModifiedTime(source, FileTime.from(Instant.now()));
      start().waitFor();
      builds.add(home.resolve(Files.readString(home.resolve("current")).strip()));
    }
    assertThat(builds).map(Files::exists).containsExactly(false, true, true);
  }

  @Test
  void aFailedBuildRunsNothingAndIsTriedAgain() throws Exception {
    Path broken = write("broken", "");
    Process failed = start();
    assertThat(outputOf(failed)).isEmpty();
    assertThat(failed.waitFor()).isEqualTo(1);

    Files.delete(broken);
    assertThat(start().waitFor()).isEqualTo(7);
  }

  private Process start() throws IOException {
    ProcessBuilder builder = new ProcessBuilder(folder.resolve("bin/link").toString(), "two words");
    builder.environment().put("FOLDER", folder.toString());
    builder.environment().put("PATH", folder.resolve("bin") + ":" + System.getenv("PATH"));
    return builder.redirectError(ProcessBuilder.Redirect.DISCARD).start();
  }

  private static String outputOf(Process process) throws IOException {
    return new String(process.getInputStream().readAllBytes(), UTF_8);
  }

  private Path write(String name, String text) throws IOException {
    Path file = folder.resolve(name);
    Files.createDirectories(file.getParent());
    Files.writeString(file, text);
    return Files.setPosixFilePermissions(file, PosixFilePermissions.fromString("rwxr-xr-x"));
  }
}

package io.gpusched.cli.gate;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import io.gpusched.core.gate.GpuGates;
import io.gpusched.device.DeviceException;
import io.gpusched.gate.ClientStatus;
import io.gpusched.gate.GateClient;
import io.gpusched.gate.GpuGate;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.function.Predicate;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import picocli.CommandLine;

/** Runs the real command in a JVM of its own, at a gate where this JVM has the higher priority. */
@Timeout(120)
abstract class RunScene {
  @TempDir Path directory;

  private final List<Process> started = new ArrayList<>();
  GpuGate gate;
  GateClient online;

  @BeforeEach
  final void openGate() {
    gate = GpuGates.shared(directory.resolve("gates"), "0");
    online = gate.client("online").priority(10).open();
  }

  @AfterEach
  final void endEverything() throws Exception {
    Files.writeString(directory.resolve("stop"), "");
    online.close();
    for (Process process : started) {
      process.destroy();
      process.waitFor();
    }
    // Orphans and successors would write to the directory while it is being deleted.
    await(() -> ProcessHandle.allProcesses().noneMatch(this::worksInTheDirectory));
    gate.close();
  }

  private boolean worksInTheDirectory(ProcessHandle process) {
    try {
      return Files.isSameFile(Path.of("/proc/" + process.pid() + "/cwd"), directory);
    } catch (IOException gone) {
      return false;
    }
  }

  final List<String> wrapper(List<Path> firstOnClassPath, List<String> options) {
    List<String> words =
        new ArrayList<>(
            List.of(
                Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                "-XX:TieredStopAtLevel=1",
                "-XX:+UseSerialGC",
                "-XX:-UsePerfData",
                "-Djava.io.tmpdir=" + directory,
                "-cp",
                firstOnClassPath.stream().map(path -> path + ":").collect(joining())
                    + System.getProperty("java.class.path"),
                NoDriver.class.getName(),
                "--gpu",
                "0",
                "--gate-dir",
                "gates"));
    words.addAll(options);
    words.add("--");
    return words;
  }

  final ProcessBuilder builder(List<String> command) {
    ProcessBuilder builder = new ProcessBuilder(command).directory(directory.toFile());
    builder.environment().keySet().removeIf(name -> name.contains("JAVA_"));
    return builder;
  }

  final Process start(ProcessBuilder builder) throws IOException {
    Process process = builder.start();
    started.add(process);
    return process;
  }

  static void signal(String name, Process process) throws Exception {
    String kill = "kill -s " + name + " " + process.pid();
    assertThat(new ProcessBuilder("sh", "-c", kill).start().waitFor()).isZero();
  }

  final void awaitClient(Predicate<ClientStatus> test) throws Exception {
    await(
        () ->
            gate.status().clients().stream()
                .anyMatch(client -> client.name().equals("batch") && test.test(client)));
  }

  static void await(Callable<Boolean> condition) throws Exception {
    while (!condition.call()) {
      Thread.sleep(10);
    }
  }

  /** The command as it is on a host with no driver, whatever this one has. */
  static final class NoDriver {
    private NoDriver() {}

    public static void main(String[] args) {
      RunCommand command =
          new RunCommand(
              () -> {
                throw new DeviceException("no driver");
              });
      System.exit(new CommandLine(command).setExpandAtFiles(false).execute(args));
    }
  }
}

package io.gpusched.nvml;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;

/** Runs other programs to their end. */
final class Programs {
  static final String CLASS_PATH = System.getProperty("java.class.path");

  private Programs() {}

  /** Returns the lines that a program printed, once it has succeeded. */
  static List<String> run(ProcessBuilder program) {
    try {
      Process process = program.redirectErrorStream(true).start();
      String output = new String(process.getInputStream().readAllBytes(), UTF_8);
      assertThat(process.waitFor()).as(output).isZero();
      return output.lines().toList();
    } catch (IOException | InterruptedException e) {
      throw new AssertionError(e);
    }
  }

  /** Runs {@code main} in a JVM that looks for the driver in {@code libraries}. */
  static List<String> java(
      Path libraries, Map<String, String> variables, Class<?> main, String... args) {
    List<String> arguments = new ArrayList<>(List.of("-cp", CLASS_PATH, main.getName()));
    arguments.addAll(List.of(args));
    return java(libraries, variables, arguments);
  }

  static List<String> java(Path libraries, Map<String, String> variables, List<String> arguments) {
    ProcessBuilder program =
        new ProcessBuilder(
            Path.of(System.getProperty("java.home"), "bin", "java").toString(),
            "-XX:TieredStopAtLevel=1",
            "-XX:+UseSerialGC");
    program.command().addAll(arguments);
    program.environment().put("LD_LIBRARY_PATH", libraries.toString());
    program.environment().putAll(variables);
    return run(program);
  }
}

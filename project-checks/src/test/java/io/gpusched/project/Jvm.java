package io.gpusched.project;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

/** Runs a program in a JVM of its own. */
final class Jvm {
  static final String CLASS_PATH = System.getProperty("java.class.path");

  record Printed(String out, String err) {}

  private Jvm() {}

  /** Fails unless the program exits with 0. */
  static Printed run(Path scratch, String classPath, String... mainAndArguments)
      throws IOException, InterruptedException {
    List<String> command = new ArrayList<>();
    command.add(Path.of(System.getProperty("java.home"), "bin", "java").toString());
    command.addAll(List.of("-cp", classPath));
    command.addAll(List.of(mainAndArguments));
    Path out = Files.createTempFile(scratch, "out", ".txt");
    Path err = Files.createTempFile(scratch, "err", ".txt");
    ProcessBuilder builder =
        new ProcessBuilder(command).redirectOutput(out.toFile()).redirectError(err.toFile());
    // The JVM announces these on standard error, which tests read for the program's own warnings.
    builder
        .environment()
        .keySet()
        .removeAll(List.of("JAVA_TOOL_OPTIONS", "JDK_JAVA_OPTIONS", "_JAVA_OPTIONS"));
    int status = builder.start().waitFor();
    Printed printed = new Printed(Files.readString(out), Files.readString(err));
    assertThat(status).as("the exit status, after %s", printed).isZero();
    return printed;
  }
}

package io.gpusched.benchmarks.release;

import static java.util.concurrent.TimeUnit.SECONDS;

import java.io.IOException;
import java.io.ObjectOutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** The figures that a probe gave in its own JVM, by key, and whether its time ran out. */
record ProbeRun(Map<String, Figure> figures, boolean cutOff) {
  /** A process can be ended at its limit, while a call to the scheduler cannot be interrupted. */
  static ProbeRun of(Probe probe, String classPath, List<String> jvmArgs, int limitSeconds)
      throws IOException, InterruptedException {
    List<String> command = new ArrayList<>();
    command.add(Path.of(System.getProperty("java.home"), "bin", "java").toString());
    command.addAll(List.of("-XX:+UseParallelGC", "-Xms2g", "-Xmx2g"));
    command.addAll(jvmArgs);
    command.addAll(List.of("-cp", classPath, Probe.class.getName()));
    Path input = Files.createTempFile("probe", ".in");
    Path output = Files.createTempFile("probe", ".out");
    try {
      try (ObjectOutputStream stream = new ObjectOutputStream(Files.newOutputStream(input))) {
        stream.writeObject(probe);
      }
      boolean cutOff =
          run(
              new ProcessBuilder(command)
                  .redirectInput(input.toFile())
                  .redirectOutput(output.toFile())
                  .redirectError(ProcessBuilder.Redirect.INHERIT),
              limitSeconds);
      Map<String, Figure> figures = new LinkedHashMap<>();
      for (String line : Files.readAllLines(output)) {
        Figure.parse(line)
            .ifPresentOrElse(
                figure -> figures.put(figure.key(), figure), () -> System.err.println(line));
      }
      return new ProbeRun(figures, cutOff);
    } finally {
      Files.delete(input);
      Files.delete(output);
    }
  }

  /** Returns whether the process was ended at the limit. */
  private static boolean run(ProcessBuilder builder, int limitSeconds)
      throws IOException, InterruptedException {
    Process process = builder.start();
    Thread cleanUp = new Thread(process::destroy);
    Runtime.getRuntime().addShutdownHook(cleanUp);
    try {
      if (!process.waitFor(limitSeconds, SECONDS)) {
        // A gentle end first, so that a profiler can write its recording.
        process.destroy();
        process.waitFor(10, SECONDS);
        return true;
      }
      if (process.exitValue() != 0) {
        throw new IllegalStateException("a measurement failed with status " + process.exitValue());
      }
      return false;
    } finally {
      process.destroyForcibly().waitFor();
      Runtime.getRuntime().removeShutdownHook(cleanUp);
    }
  }
}

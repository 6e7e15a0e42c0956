package io.gpusched.examples;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.PrintStream;
import java.nio.file.Path;
import java.util.List;

/** What an example prints. */
public final class Transcript {
  private final ByteArrayOutputStream bytes = new ByteArrayOutputStream();
  private final PrintStream out = new PrintStream(bytes, true, UTF_8);

  /** Returns the stream to print to. */
  public PrintStream out() {
    return out;
  }

  /** Returns the lines so far. */
  public List<String> lines() {
    return bytes.toString(UTF_8).lines().toList();
  }

  /** Runs a main class in a JVM of its own that sees no GPU, and returns what it printed. */
  public static List<String> ofMain(Class<?> main) throws IOException, InterruptedException {
    Process process = start(main);
    List<String> lines = process.inputReader().lines().toList();
    assertThat(process.waitFor()).as("the exit status, after %s", lines).isZero();
    return lines;
  }

  /** Starts a main class in such a JVM, with its errors among its output. */
  public static Process start(Class<?> main, String... arguments) throws IOException {
    String java = Path.of(System.getProperty("java.home"), "bin", "java").toString();
    ProcessBuilder builder =
        new ProcessBuilder(
            java,
            "-XX:TieredStopAtLevel=1",
            "-cp",
            System.getProperty("java.class.path"),
            main.getName());
    builder.command().addAll(List.of(arguments));
    builder.environment().put("CUDA_VISIBLE_DEVICES", "");
    return builder.redirectErrorStream(true).start();
  }
}

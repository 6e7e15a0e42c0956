package io.gpusched.core.gate;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

/** A separate JVM that a test talks to in lines, and may stop or kill. */
final class ChildJvm implements AutoCloseable {
  private final Process process;

  ChildJvm(Class<?> main, String... args) throws IOException {
    this(List.of(), main, args);
  }

  /** Starts it through {@code launcher}, a command that runs the rest of its arguments. */
  ChildJvm(List<String> launcher, Class<?> main, String... args) throws IOException {
    List<String> command = new ArrayList<>(launcher);
    command.add(Path.of(System.getProperty("java.home"), "bin", "java").toString());
    command.addAll(
        List.of("-Xmx64m", "-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1", "-XX:-UsePerfData"));
    command.addAll(List.of("-cp", System.getProperty("java.class.path"), main.getName()));
    command.addAll(List.of(args));
    process = new ProcessBuilder(command).redirectError(ProcessBuilder.Redirect.INHERIT).start();
  }

  long pid() {
    return process.pid();
  }

  boolean isAlive() {
    return process.isAlive();
  }

  void tell(String order) throws IOException {
    process.getOutputStream().write((order + "\n").getBytes(UTF_8));
    process.getOutputStream().flush();
  }

  /** Waits for its next line in a way that a test's timeout can interrupt. */
  String answer() throws IOException, InterruptedException {
    while (!hasAnswered() && process.isAlive()) {
      Thread.sleep(1);
    }
    return process.inputReader(UTF_8).readLine();
  }

  boolean hasAnswered() throws IOException {
    return process.inputReader(UTF_8).ready();
  }

  String ask(String order) throws IOException, InterruptedException {
    tell(order);
    return answer();
  }

  void obey(String... orders) throws IOException, InterruptedException {
    for (String order : orders) {
      assertThat(ask(order)).as(order).isEqualTo("ok");
    }
  }

  void signal(String name) throws IOException, InterruptedException {
    String kill = "kill -s " + name + " " + pid();
    assertThat(new ProcessBuilder("sh", "-c", kill).start().waitFor()).isZero();
  }

  /** Sends SIGKILL, and returns once the process is gone. */
  @Override
  public void close() {
    process.destroyForcibly().onExit().join();
  }
}

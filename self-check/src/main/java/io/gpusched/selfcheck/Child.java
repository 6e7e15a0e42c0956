package io.gpusched.selfcheck;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;

/** Another JVM that runs {@link Errand}. It ends when this is closed, or after two minutes. */
final class Child implements AutoCloseable {
  private final Process process;

  Child(Map<String, String> variables, Object... arguments) throws IOException {
    ProcessBuilder java =
        new ProcessBuilder(Path.of(System.getProperty("java.home"), "bin", "java").toString());
    java.command().addAll(ManagementFactory.getRuntimeMXBean().getInputArguments());
    java.command().add(Errand.class.getName());
    Arrays.stream(arguments).map(Object::toString).forEach(java.command()::add);
    java.environment().put("CLASSPATH", System.getProperty("java.class.path"));
    java.environment().putAll(variables);
    process = java.redirectError(ProcessBuilder.Redirect.INHERIT).start();
    CompletableFuture.delayedExecutor(2, TimeUnit.MINUTES).execute(process::destroyForcibly);
  }

  String readLine() throws IOException {
    String line = process.inputReader(UTF_8).readLine();
    if (line == null) {
      throw new IOException("a child process ended before it answered");
    }
    return line;
  }

  boolean isAlive() {
    return process.isAlive();
  }

  /** Asks it to finish, by ending its input. */
  void dismiss() throws IOException {
    process.getOutputStream().close();
  }

  /** Lets it give its GPU back in good order before the next check, if it will. */
  @Override
  public void close() throws IOException {
    dismiss();
    process.onExit().completeOnTimeout(process, 10, TimeUnit.SECONDS).join().destroyForcibly();
  }
}

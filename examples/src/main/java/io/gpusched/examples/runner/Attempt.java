package io.gpusched.examples.runner;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.gpusched.workload.AllocationId;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalInt;

/**
 * One start of a job. Its output and its exit status go to files, so it outlives the runner, and
 * the next runner can pick it up.
 */
final class Attempt {
  /**
   * The wrapper outlasts a signal, so that the command can be found for as long as it lives. It
   * then leaves no status, since that would be the signal's and not the job's.
   */
  private static final String WRAPPER =
      "trap 'stopped=1' HUP INT TERM; stopped=; sh -c \"$1\"; status=$?; [ $stopped ] || echo $status >\"$0\"";

  private final Path status;
  private final Path output;
  private long bytesShown;

  Attempt(Path folder, AllocationId id) {
    status = folder.resolve(id + ".status");
    output = folder.resolve(id + ".log");
  }

  ProcessHandle start(String command, Map<String, String> environment) throws IOException {
    ProcessBuilder builder =
        new ProcessBuilder("sh", "-c", WRAPPER, status.toString(), command)
            .redirectErrorStream(true)
            .redirectOutput(output.toFile());
    builder.environment().putAll(environment);
    Process process = builder.start();
    process.getOutputStream().close();
    return process.toHandle();
  }

  /** Returns its process, if an earlier runner started it and it still runs. */
  Optional<ProcessHandle> find() {
    return ProcessHandle.allProcesses()
        .filter(process -> isWrapper(process) && process.parent().filter(this::isWrapper).isEmpty())
        .findFirst();
  }

  private boolean isWrapper(ProcessHandle process) {
    return process.info().commandLine().orElse("").contains(WRAPPER + " " + status + " ");
  }

  /** Returns its exit status, if it has ended by itself. */
  OptionalInt status() throws IOException {
    String text = Files.exists(status) ? Files.readString(status).strip() : "";
    return text.isEmpty() ? OptionalInt.empty() : OptionalInt.of(Integer.parseInt(text));
  }

  /**
   * Returns the lines that it has written since the last call, the unfinished one only at its end.
   */
  List<String> newLines(boolean hasEnded) throws IOException {
    byte[] bytes;
    try (InputStream in = Files.newInputStream(output)) {
      in.skipNBytes(bytesShown);
      bytes = in.readAllBytes();
    }
    int end = bytes.length;
    while (!hasEnded && end > 0 && bytes[end - 1] != '\n') {
      end--;
    }
    bytesShown += end;
    return new String(bytes, 0, end, UTF_8).lines().toList();
  }

  void deleteFiles() throws IOException {
    Files.deleteIfExists(status);
    Files.deleteIfExists(output);
  }
}

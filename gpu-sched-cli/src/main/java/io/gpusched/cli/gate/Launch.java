package io.gpusched.cli.gate;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import io.gpusched.core.gate.process.Mark;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;

/** Starts a command as the leader of a new session and process group, on this JVM's streams. */
record Launch(List<String> command, Map<String, String> environment) {
  /** Java 17 blocks SIGQUIT in its children. This undoes that, from coreutils 8.31 on. */
  private static final List<String> UNBLOCK_QUIT = List.of("env", "--default-signal=QUIT");

  Process start(Mark mark) throws IOException {
    ProcessBuilder builder =
        inNewSession(mark, isAscii(command) ? command : byteExact()).inheritIO();
    if (canUnblockQuit()) {
      builder.command().addAll(0, UNBLOCK_QUIT);
    }
    builder.environment().putAll(environment);
    return builder.start();
  }

  /** A JVM's child leads no group, so {@code setsid} becomes the command and keeps its PID. */
  static ProcessBuilder inNewSession(Mark mark, List<String> command) {
    List<String> words = new ArrayList<>(List.of("setsid", "--"));
    words.addAll(mark.commandPrefix());
    words.addAll(command);
    return new ProcessBuilder(words);
  }

  private static boolean canUnblockQuit() throws IOException {
    ProcessBuilder trial = new ProcessBuilder(new ArrayList<>(UNBLOCK_QUIT));
    trial.command().add("true");
    return trial.redirectError(ProcessBuilder.Redirect.DISCARD).start().onExit().join().exitValue()
        == 0;
  }

  /**
   * Returns a command line of ASCII alone that runs the command with the very bytes that this
   * process was given. The JVM mangles arguments that are not text in the locale's encoding.
   */
  private List<String> byteExact() {
    List<String> words = new ArrayList<>(List.of("/bin/sh", "-c"));
    // The dot keeps the shell from dropping newlines at the end of a word.
    words.add(
        "for gpu_sched_word do shift; gpu_sched_word=$(printf '%b.' \"$gpu_sched_word\");"
            + " set -- \"$@\" \"${gpu_sched_word%.}\"; done; exec \"$@\"");
    words.add("gpu-sched");
    for (String bytes : originalBytes()) {
      StringBuilder word = new StringBuilder();
      for (int i = 0; i < bytes.length(); i++) {
        char c = bytes.charAt(i);
        word.append(c < 128 && c != '\\' ? String.valueOf(c) : "\\0%03o".formatted((int) c));
      }
      words.add(word.toString());
    }
    return words;
  }

  /** Returns each word's bytes, one to a character. */
  private List<String> originalBytes() {
    try {
      String line = Files.readString(Path.of("/proc/self/cmdline"), ISO_8859_1);
      List<String> all = List.of(line.split("\0", -1));
      int end = all.size() - 1;
      List<String> given = all.subList(Math.max(0, end - command.size()), end);
      if (asciiPart(given).equals(asciiPart(command))) {
        return given;
      }
    } catch (IOException noProcFileSystem) {
      // The decoded words are all that there is.
    }
    return command.stream().map(word -> new String(word.getBytes(UTF_8), ISO_8859_1)).toList();
  }

  private static boolean isAscii(List<String> words) {
    return words.equals(asciiPart(words));
  }

  private static List<String> asciiPart(List<String> words) {
    return words.stream().map(word -> word.replaceAll("\\P{ASCII}", "")).toList();
  }
}

package io.gpusched.core.gate.process;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.io.File;
import java.io.FileInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.util.List;
import java.util.Objects;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A process as /proc shows it.
 *
 * @param started tells it from a later one with the same PID
 */
public record ProcessEntry(long pid, long parent, long session, long started) {
  // The fields of /proc/PID/stat, counted from the one after the name.
  private static final int STATE = 0;
  private static final int PARENT = 1;
  private static final int SESSION = 3;
  private static final int THREADS = 17;
  private static final int STARTED = 19;

  static List<Long> allPids() {
    return Stream.of(Objects.requireNonNullElse(new File("/proc").list(), new String[0]))
        .filter(name -> Character.isDigit(name.charAt(0)))
        .map(Long::valueOf)
        .toList();
  }

  /** Returns null if it has ended, even if nobody has collected its exit code. */
  public static @Nullable ProcessEntry of(long pid) {
    String stat = read(pid, "stat");
    if (stat.isEmpty()) {
      return null;
    }
    String[] fields = stat.substring(stat.lastIndexOf(')') + 2).split(" ", -1);
    // A process whose first thread has ended looks like a zombie while its others run on.
    if ("ZX".contains(fields[STATE]) && Long.parseLong(fields[THREADS]) <= 1) {
      return null;
    }
    return new ProcessEntry(
        pid,
        Long.parseLong(fields[PARENT]),
        Long.parseLong(fields[SESSION]),
        Long.parseLong(fields[STARTED]));
  }

  boolean isAlive() {
    ProcessEntry now = of(pid);
    return now != null && now.started == started;
  }

  /**
   * Returns one of a process's files, or nothing if it has gone or hides it. An interrupt does no
   * harm.
   */
  public static String read(long pid, String file) {
    try (InputStream in = new FileInputStream("/proc/" + pid + "/" + file)) {
      return new String(in.readAllBytes(), ISO_8859_1);
    } catch (IOException gone) {
      return "";
    }
  }
}

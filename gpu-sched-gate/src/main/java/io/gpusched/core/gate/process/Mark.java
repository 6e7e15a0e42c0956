package io.gpusched.core.gate.process;

import java.io.IOException;
import java.security.SecureRandom;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * A number that a process hands down to all its descendants, whatever they do about sessions,
 * parents or their environment. It is kept as the soft limit on file locks, which Linux has not
 * enforced since 2.4.25 and which anyone can read in /proc.
 */
public record Mark(long value) {
  /** Far above any limit that someone would mean. */
  private static final long LEAST = 1L << 52;

  private static final Pattern LIMIT = Pattern.compile("Max file locks +(\\d{1,18}) ");

  private static final Pattern FINITE = Pattern.compile("Max file locks +\\d+ +\\d");

  public Mark {
    if (value < LEAST) {
      throw new IllegalArgumentException(value + " is not the mark of a command");
    }
  }

  /** Returns a new one, or throws if this process could not give it to a child. */
  public static Mark random() throws IOException {
    if (FINITE.matcher(ProcessEntry.read(ProcessHandle.current().pid(), "limits")).find()) {
      throw new IOException(
          "a command's processes are told by their limit on file locks, so the hard limit, as"
              + " `ulimit -Hx` shows it, must be unlimited");
    }
    return new Mark(LEAST + new SecureRandom().nextLong(LEAST));
  }

  /** Returns the mark of those that look after the processes with this one. */
  public Mark ofGuardians() {
    return new Mark(value + 1);
  }

  /** Returns the words to put before a command so that it gets this mark. */
  public List<String> commandPrefix() {
    return List.of("prlimit", "--locks=" + value + ":", "--");
  }

  /** Returns whether a process has it, and has not ended. */
  public boolean isOn(long pid) {
    Matcher limit = LIMIT.matcher(ProcessEntry.read(pid, "limits"));
    return limit.find() && Long.parseLong(limit.group(1)) == value && ProcessEntry.of(pid) != null;
  }
}

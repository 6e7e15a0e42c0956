package io.gpusched.core.gate.intercept;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.io.IOException;
import java.nio.file.AccessDeniedException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/** Finds a process that has reached the CUDA driver without the library. Not thread-safe. */
public final class BypassCheck {
  private final InterceptDirectory directory;

  /** The processes that use the library, whose many mappings are read again only after an exec. */
  private final Map<Long, String> intercepted = new HashMap<>();

  private final Set<Long> suspects = new HashSet<>();

  public BypassCheck(InterceptDirectory directory) {
    this.directory = directory;
  }

  /**
   * Looks at a command's processes, and says what is wrong with one. A process is reported only the
   * second time, since its mappings may have changed while they were read.
   */
  public Optional<String> examine(List<Long> pids) {
    if (!Files.exists(directory.path().resolve(InterceptDirectory.WORK))) {
      return Optional.of("its files in " + directory.path() + " have been deleted");
    }
    intercepted.keySet().retainAll(pids);
    Set<Long> earlier = Set.copyOf(suspects);
    suspects.clear();
    for (long pid : pids) {
      Optional<String> finding = examine(pid);
      if (finding.isPresent()) {
        if (earlier.contains(pid)) {
          return finding;
        }
        suspects.add(pid);
      }
    }
    return Optional.empty();
  }

  /** Returns whether the last look found something that the next may confirm. */
  public boolean hasSuspects() {
    return !suspects.isEmpty();
  }

  private Optional<String> examine(long pid) {
    try {
      // The auxiliary vector has addresses that an exec changes.
      String image = read(pid, "auxv");
      if (image.equals(intercepted.get(pid))) {
        return Optional.empty();
      }
      String maps = read(pid, "maps");
      if (maps.contains("/" + directory.path().getFileName() + "/" + InterceptDirectory.MARKER)) {
        intercepted.put(pid, image);
        return Optional.empty();
      }
      // A linker maps the driver too, but not to execute it.
      return maps.lines()
          .filter(
              line ->
                  line.contains("/libcuda.so")
                      && line.contains(" r-xp ")
                      && !line.contains(InterceptDirectory.PREFIX))
          .findFirst()
          .map(
              line ->
                  "process "
                      + pid
                      + " has loaded "
                      + line.substring(line.indexOf('/'))
                      + " by itself");
    } catch (AccessDeniedException e) {
      return isAnotherUsers(pid)
          ? Optional.of(
              "process " + pid + " is set-uid or another user's, and cannot be looked into")
          : Optional.empty();
    } catch (IOException ended) {
      return Optional.empty();
    }
  }

  /** A process of this user's can hide its mappings too, as ssh-agent does, and is trusted. */
  private static boolean isAnotherUsers(long pid) {
    try {
      return !userIds(pid).equals(userIds(ProcessHandle.current().pid()));
    } catch (IOException ended) {
      return false;
    }
  }

  private static List<String> userIds(long pid) throws IOException {
    return read(pid, "status").lines().filter(line -> line.startsWith("Uid:")).toList();
  }

  private static String read(long pid, String file) throws IOException {
    return Files.readString(Path.of("/proc/" + pid + "/" + file), ISO_8859_1);
  }
}

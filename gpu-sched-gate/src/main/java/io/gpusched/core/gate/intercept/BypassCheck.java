package io.gpusched.core.gate.intercept;

import io.gpusched.core.gate.process.ProcessEntry;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Finds a process that has reached the CUDA driver without the library. Not thread-safe. */
public final class BypassCheck {
  private final InterceptDirectory directory;
  private final String ownUser = userOf(ProcessHandle.current().pid());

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
    intercepted.keySet().retainAll(pids);
    Set<Long> earlier = Set.copyOf(suspects);
    suspects.clear();
    for (long pid : pids) {
      String finding = examine(pid);
      if (finding != null && earlier.contains(pid)) {
        return Optional.of("process " + pid + " " + finding);
      } else if (finding != null) {
        suspects.add(pid);
      }
    }
    return directory.isWhole()
        ? directory.reportedBypass()
        : Optional.of("its files in " + directory.path() + " have been deleted");
  }

  /** Returns whether the last look found something that the next may confirm. */
  public boolean hasSuspects() {
    return !suspects.isEmpty();
  }

  private @Nullable String examine(long pid) {
    String user = userOf(pid);
    boolean isAnotherUsers = !user.isEmpty() && !user.equals(ownUser);
    // The auxiliary vector has addresses that an exec changes.
    String image = ProcessEntry.read(pid, "auxv");
    if (image.isEmpty()) {
      // A process of this user's can hide its mappings too, as ssh-agent does, and is trusted.
      return isAnotherUsers && ProcessEntry.of(pid) != null
          ? "is set-uid or another user's, and cannot be looked into"
          : null;
    }
    if (!isAnotherUsers && image.equals(intercepted.get(pid))) {
      return null;
    }
    String maps = ProcessEntry.read(pid, "maps");
    String driver = driverIn(maps);
    if (driver != null && isAnotherUsers) {
      return "is set-uid or another user's, and so cannot reach run";
    }
    if (maps.contains("/" + directory.path().getFileName() + "/" + InterceptDirectory.MARKER)) {
      intercepted.put(pid, image);
      return null;
    }
    return driver == null ? null : "has loaded " + driver + " by itself";
  }

  /** A linker maps the driver too, but not to execute it. */
  private static @Nullable String driverIn(String maps) {
    return maps.lines()
        .filter(line -> line.contains("/libcuda.so") && line.contains(" r-xp "))
        .filter(line -> !line.contains(InterceptDirectory.PREFIX))
        .map(line -> line.substring(line.indexOf('/')))
        .findFirst()
        .orElse(null);
  }

  /** Returns its real, effective and saved user ids, or nothing if it has gone. */
  private static String userOf(long pid) {
    String status = ProcessEntry.read(pid, "status");
    int start = status.indexOf("\nUid:") + 1;
    return start == 0 ? "" : status.substring(start, status.indexOf('\n', start));
  }
}

package io.gpusched.core.gate.intercept;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.io.IOException;
import java.nio.file.AccessDeniedException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;

/** Finds a process that has reached the CUDA driver without the library. Not thread-safe. */
public final class BypassCheck {
  private final InterceptDirectory directory;
  private final Set<Long> intercepted = new HashSet<>();
  private final Set<Long> suspects = new HashSet<>();

  public BypassCheck(InterceptDirectory directory) {
    this.directory = directory;
  }

  /**
   * Looks at a command's processes, and says what is wrong with one. A process is reported only the
   * second time, since its mappings may have changed while they were read.
   */
  public Optional<String> examine(List<Long> pids) {
    intercepted.retainAll(pids);
    Set<Long> earlier = Set.copyOf(suspects);
    suspects.clear();
    for (long pid : pids) {
      Optional<String> finding = intercepted.contains(pid) ? Optional.empty() : examine(pid);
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
    String maps;
    try {
      maps = Files.readString(Path.of("/proc/" + pid + "/maps"), ISO_8859_1);
    } catch (AccessDeniedException e) {
      return Optional.of(
          "process " + pid + " is set-uid or another user's, and cannot be looked into");
    } catch (IOException ended) {
      return Optional.empty();
    }
    // The directory's own name is ASCII, which the rest of its path need not be.
    String own = "/" + directory.path().getFileName();
    if (maps.contains(own + "/" + InterceptDirectory.MARKER)) {
      intercepted.add(pid);
      return Optional.empty();
    }
    return maps.lines()
        .filter(line -> line.contains("/libcuda.so") && !line.contains(own + "/"))
        .findFirst()
        .map(
            line ->
                "process "
                    + pid
                    + " has loaded "
                    + line.substring(line.indexOf('/'))
                    + " by itself");
  }
}

package io.gpusched.device;

import java.util.Optional;

/**
 * Says which processes on the GPUs were started from allocations. The scheduler has charged for
 * those already, so their memory must not count again as outside use.
 *
 * <p>Process ids are the driver's. Inside a container they may be the host's, or hidden; if the
 * container has its GPUs to itself, use {@link #all()}.
 */
@FunctionalInterface
public interface OwnProcesses {
  /** Returns whether the process with this id is the host's own. Any thread may call it. */
  boolean contains(long pid);

  /** Returns whether memory that no listed process accounts for is the host's own too. */
  default boolean ownsUnlistedMemory() {
    return false;
  }

  /** Returns the rule that every process is an outside one. */
  static OwnProcesses none() {
    return pid -> false;
  }

  /** Returns the rule that nothing is outside use. */
  static OwnProcesses all() {
    return new OwnProcesses() {
      @Override
      public boolean contains(long pid) {
        return true;
      }

      @Override
      public boolean ownsUnlistedMemory() {
        return true;
      }
    };
  }

  /**
   * Returns the rule that this JVM, its children and their descendants are the host's own. A
   * process whose parent has ended is no longer a descendant.
   */
  static OwnProcesses thisProcessTree() {
    long self = ProcessHandle.current().pid();
    return pid -> {
      Optional<ProcessHandle> process = ProcessHandle.of(pid);
      while (process.isPresent() && process.get().pid() != self) {
        process = process.get().parent();
      }
      return process.isPresent();
    };
  }
}

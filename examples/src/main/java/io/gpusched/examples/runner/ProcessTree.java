package io.gpusched.examples.runner;

import java.time.Duration;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;

/** Stops a process and all that it started, since any of them may have the GPU open. */
final class ProcessTree {
  private static final Duration POLL = Duration.ofMillis(20);

  private ProcessTree() {}

  /**
   * Sends SIGTERM, and SIGKILL after {@code grace}. Returns once every process is gone, even if it
   * is interrupted, since its caller gives the GPUs back next.
   */
  static void stop(ProcessHandle root, Duration grace) {
    boolean interrupted = false;
    Set<ProcessHandle> tree = new LinkedHashSet<>(List.of(root));
    root.descendants().forEach(tree::add);
    tree.forEach(ProcessHandle::destroy);
    long deadline = System.nanoTime() + grace.toNanos();
    while (tree.stream().anyMatch(ProcessTree::isRunning)) {
      // What a process starts while it cleans up is waited for too.
      List.copyOf(tree).forEach(process -> process.children().forEach(tree::add));
      if (System.nanoTime() - deadline >= 0) {
        tree.forEach(ProcessHandle::destroyForcibly);
      }
      try {
        Thread.sleep(POLL.toMillis());
      } catch (InterruptedException e) {
        interrupted = true;
      }
    }
    if (interrupted) {
      Thread.currentThread().interrupt();
    }
  }

  /** A zombie counts as alive, but has no command any more, and has given its GPU back. */
  static boolean isRunning(ProcessHandle process) {
    return process.isAlive() && process.info().command().isPresent();
  }
}

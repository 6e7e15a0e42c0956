package io.gpusched.core.service;

import java.util.concurrent.atomic.AtomicBoolean;
import org.jspecify.annotations.Nullable;

/**
 * One thing that a lease's holder reports without waiting. A repeat is not sent while the last one
 * is still in the owner's mailbox, which a holder in a loop would otherwise fill. Thread-safe.
 */
final class Report {
  private volatile @Nullable AtomicBoolean lastIsQueued;

  void send(LeaseDesk desk, Runnable step) {
    AtomicBoolean last = lastIsQueued;
    if (last != null && last.get()) {
      return;
    }
    AtomicBoolean queued = new AtomicBoolean(true);
    desk.change(
        () -> {
          queued.set(false);
          step.run();
        });
    // Set only now, so that a thread which skips its report finds this one ahead of its next call.
    lastIsQueued = queued;
  }
}

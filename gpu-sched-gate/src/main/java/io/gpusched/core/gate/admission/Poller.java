package io.gpusched.core.gate.admission;

import io.gpusched.core.gate.file.HostClock;
import io.gpusched.core.gate.process.Daemons;
import java.lang.System.Logger.Level;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/** An alarm on a daemon thread, which starts when it is needed and ends when it is not. */
final class Poller implements Alarm {
  private static final long UNSET = Long.MAX_VALUE;
  private static final long LINGER_NANOS = 1_000_000_000;

  private final Runnable task;

  // Guarded by this.
  private long ringAt = UNSET;
  private @Nullable Thread thread;

  Poller(Runnable task) {
    this.task = task;
  }

  @Override
  public synchronized void ringBy(long time) {
    boolean sooner = time < ringAt;
    ringAt = Math.min(ringAt, time);
    if (thread == null) {
      thread = Daemons.start("gpu-sched-gate-poller", this::run);
    } else if (sooner && !thread.equals(Thread.currentThread())) {
      LockSupport.unpark(thread);
    }
  }

  private void run() {
    long rangAt = HostClock.INSTANCE.getAsLong();
    while (true) {
      long now = HostClock.INSTANCE.getAsLong();
      long pause;
      synchronized (this) {
        pause = (ringAt == UNSET ? rangAt + LINGER_NANOS : ringAt) - now;
        if (pause <= 0 && ringAt == UNSET) {
          thread = null;
          return;
        }
        if (pause <= 0) {
          ringAt = UNSET;
        }
      }
      if (pause > 0) {
        LockSupport.parkNanos(this, pause);
        // Waiters depend on this thread, so an interrupt must neither end it nor make it spin.
        Thread.interrupted();
      } else {
        rangAt = now;
        ring(now);
      }
    }
  }

  private void ring(long now) {
    try {
      task.run();
    } catch (RuntimeException | Error e) {
      ringBy(now + LINGER_NANOS);
      System.getLogger(Poller.class.getName())
          .log(Level.ERROR, "Cannot look at a gate; will try again", e);
    }
  }
}

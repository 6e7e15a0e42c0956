package io.gpusched.core.pending;

import java.time.Instant;
import java.util.Comparator;
import java.util.NavigableSet;
import java.util.TreeSet;
import org.jspecify.annotations.Nullable;

/** The times at which something is due, by the scheduler's clock. */
public final class Timers {
  /** An action, and the one time at which it is next due. */
  public final class Timer {
    private final Runnable action;
    private final long serial = made++;
    private Instant time = Instant.MAX;

    private Timer(Runnable action) {
      this.action = action;
    }

    /** Sets when it is due, or stops it if given null. */
    public void set(@Nullable Instant due) {
      if (!time.equals(Instant.MAX)) {
        running.remove(this);
      }
      time = due == null ? Instant.MAX : due;
      if (due != null) {
        running.add(this);
      }
    }

    /** Makes it due at this time, unless it is due sooner. */
    public void setNoLaterThan(Instant due) {
      if (due.isBefore(time)) {
        set(due);
      }
    }
  }

  private final NavigableSet<Timer> running =
      new TreeSet<>(
          Comparator.comparing((Timer timer) -> timer.time)
              .thenComparingLong(timer -> timer.serial));
  private long made;

  /** Returns a timer that is not yet set. */
  public Timer create(Runnable action) {
    return new Timer(action);
  }

  /** Returns when the first timer is due, or null if none is set. */
  public @Nullable Instant next() {
    return running.isEmpty() ? null : running.first().time;
  }

  /** Stops each timer that is due, and runs its action. */
  public void fire(Instant now) {
    while (!running.isEmpty() && !running.first().time.isAfter(now)) {
      Timer due = running.first();
      due.set(null);
      due.action.run();
    }
  }
}

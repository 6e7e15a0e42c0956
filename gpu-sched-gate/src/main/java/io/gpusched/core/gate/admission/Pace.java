package io.gpusched.core.gate.admission;

import java.time.Duration;

/**
 * How often a waiter looks at the gate, in nanoseconds. Each look costs a tenth of a millisecond of
 * CPU or more, so a long wait relies on notifications where it can.
 */
final class Pace {
  /** For a permit that others pass around quickly. */
  static final long EAGER = 100_000;

  /** For what can happen at any moment. */
  static final long BRISK = 1_600_000;

  /** For holders that asked to be told when to yield. */
  static final long WATCHFUL = 4_000_000;

  /** For what gives notice, as a hold-off does, or is rare, as a death is. */
  static final long SLOW = 10_000_000;

  /** For the gate's file, which someone may have deleted or damaged. */
  static final long INSPECTION = 200_000_000;

  /** For a waiter that will be notified, and only has to show that it has not been stopped. */
  static final long HEARTBEAT = 1_000_000_000;

  /** A wait that is shorter than this costs less to poll than to be notified of. */
  static final long LONG_WAIT = 50_000_000;

  /** About 18 years: as good as for ever, and safe to add to a time. */
  static final long FOREVER = 1L << 59;

  private Pace() {}

  /** Returns the pause after having waited for {@code waited}, which grows with it. */
  static long backOff(long waited) {
    return clamp(waited / 16, EAGER, SLOW);
  }

  /**
   * Returns the pause behind a client whose hold-off gives this much notice of its end. Looking in
   * time for a short one is costly, so that is kept up only while the wait is young.
   */
  static long behind(long holdOff, long waited) {
    return clamp(Math.max(holdOff, waited / 256), BRISK, SLOW);
  }

  static long clamp(long nanos, long least, long most) {
    return Math.max(least, Math.min(nanos, most));
  }

  /** Converts without overflow. A negative duration is zero. */
  static long nanos(Duration duration) {
    if (duration.isNegative()) {
      return 0;
    }
    return duration.compareTo(Duration.ofNanos(FOREVER)) < 0 ? duration.toNanos() : FOREVER;
  }
}

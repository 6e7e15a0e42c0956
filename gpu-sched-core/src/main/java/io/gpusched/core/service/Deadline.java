package io.gpusched.core.service;

import static java.util.concurrent.TimeUnit.NANOSECONDS;

import com.google.common.math.LongMath;
import java.time.Duration;

/** The real time at which a caller gives up, in nanoseconds since this class was loaded. */
record Deadline(long nanos) {
  static final Deadline NEVER = new Deadline(Long.MAX_VALUE);

  private static final long ORIGIN = System.nanoTime();

  /** A timeout that is negative has passed, and one that is too long to count never does. */
  static Deadline after(Duration timeout) {
    return new Deadline(LongMath.saturatedAdd(now(), Math.max(0, NANOSECONDS.convert(timeout))));
  }

  long nanosLeft() {
    return nanos - now();
  }

  private static long now() {
    return System.nanoTime() - ORIGIN;
  }
}

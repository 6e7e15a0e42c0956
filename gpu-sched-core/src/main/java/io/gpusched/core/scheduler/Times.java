package io.gpusched.core.scheduler;

import java.time.Instant;
import org.jspecify.annotations.Nullable;

/** Arithmetic on times that may be absent. */
final class Times {
  private Times() {}

  static @Nullable Instant earlier(@Nullable Instant one, @Nullable Instant other) {
    return one == null || (other != null && other.isBefore(one)) ? other : one;
  }

  static boolean hasCome(@Nullable Instant time, Instant now) {
    return time != null && !time.isAfter(now);
  }
}

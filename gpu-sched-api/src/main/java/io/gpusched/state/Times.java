package io.gpusched.state;

import java.time.Instant;
import org.jspecify.annotations.Nullable;

/** In the scheduler, {@link Instant#MIN} stands for no time. A saved state leaves it out. */
public final class Times {
  private Times() {}

  public static @Nullable Instant saved(Instant time) {
    return time.equals(Instant.MIN) ? null : time;
  }

  public static Instant loaded(@Nullable Instant time) {
    return time == null ? Instant.MIN : time;
  }
}

package io.gpusched.testkit;

import java.time.Duration;

/** Argument checks whose messages name the field and the value. */
final class Arguments {
  private static final int MAX_COUNT = 1_000_000;
  private static final Duration MAX_DURATION = Duration.ofDays(365_250);

  private Arguments() {}

  static int count(String field, int value) {
    require(value >= 1 && value <= MAX_COUNT, field, "from 1 to " + MAX_COUNT, value);
    return value;
  }

  static Duration duration(String field, Duration value) {
    boolean inRange = !value.isNegative() && value.compareTo(MAX_DURATION) <= 0;
    require(inRange, field, "from zero to 1000 years", value);
    return value;
  }

  static void require(boolean holds, String field, String rule, Object value) {
    if (!holds) {
      throw new IllegalArgumentException(field + " must be " + rule + ", but is " + value);
    }
  }
}

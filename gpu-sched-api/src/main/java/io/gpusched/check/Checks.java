package io.gpusched.check;

import static java.util.Objects.requireNonNull;

import java.time.Duration;
import java.time.Instant;
import java.util.Collections;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.Supplier;

/** Argument checks whose messages name the field and the value. Not part of the API. */
public final class Checks {
  private static final int MAX_NAME_LENGTH = 1024;
  private static final int MAX_QUOTED_LENGTH = 80;
  private static final Duration MAX_DURATION = Duration.ofDays(36_525);
  private static final long MAX_EPOCH_SECOND = MAX_DURATION.toSeconds() * 10_000;

  private Checks() {}

  /** Returns a name that is neither blank nor overlong. */
  public static String name(String field, String value) {
    requireNonNull(value, field);
    if (value.isBlank() || value.length() > MAX_NAME_LENGTH) {
      throw invalid(field, "1 to " + MAX_NAME_LENGTH + " characters and not blank", quote(value));
    }
    return value;
  }

  /** Returns a number that lies in a closed range. */
  public static long range(String field, long value, long least, long most) {
    if (value < least || value > most) {
      String rule = most == Long.MAX_VALUE ? "at least " + least : "from " + least + " to " + most;
      throw invalid(field, rule, value);
    }
    return value;
  }

  /** Returns a number that lies in a closed range. */
  public static int range(String field, int value, int least, int most) {
    return (int) range(field, (long) value, least, most);
  }

  /** Returns a duration of zero to a hundred years, which can be added to any real instant. */
  public static Duration duration(String field, Duration value) {
    requireNonNull(value, field);
    if (value.isNegative() || value.compareTo(MAX_DURATION) > 0) {
      throw invalid(field, "from zero to 100 years", value);
    }
    return value;
  }

  /** Returns a duration above zero, of at most a hundred years. */
  public static Duration positiveDuration(String field, Duration value) {
    if (duration(field, value).isZero()) {
      throw invalid(field, "above zero", value);
    }
    return value;
  }

  /**
   * Returns an instant within a million years of 1970, to which any checked duration can be added.
   */
  public static Instant instant(String field, Instant value) {
    if (Math.abs(requireNonNull(value, field).getEpochSecond()) > MAX_EPOCH_SECOND) {
      throw invalid(field, "within a million years of 1970", value);
    }
    return value;
  }

  /** Returns what {@code step} gives, and puts {@code subject} before its complaint if it fails. */
  public static <T> T about(String subject, Supplier<T> step) {
    try {
      return step.get();
    } catch (IllegalArgumentException | ArithmeticException e) {
      throw new IllegalArgumentException(subject + ": " + e.getMessage(), e);
    }
  }

  /** Returns the exception for a value that breaks a rule. */
  public static IllegalArgumentException invalid(String field, String rule, Object value) {
    return new IllegalArgumentException(field + " must be " + rule + ", but is " + value);
  }

  /** Returns text in quotes, cut short enough for a message. */
  public static String quote(String text) {
    return text.length() <= MAX_QUOTED_LENGTH
        ? "'" + text + "'"
        : "'" + text.substring(0, MAX_QUOTED_LENGTH) + "...'";
  }

  /** Returns an unmodifiable copy of labels, sorted by key. */
  public static Map<String, String> sortedCopy(Map<String, String> labels) {
    return labels.isEmpty() ? Map.of() : Collections.unmodifiableMap(new TreeMap<>(labels));
  }

  /** Returns the error for something that may be listed only once. */
  public static IllegalArgumentException listedTwice(String kind, Object key) {
    return new IllegalArgumentException(kind + " " + key + " is listed twice");
  }
}

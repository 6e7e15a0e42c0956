package io.gpusched.io.text;

import java.math.BigDecimal;
import java.math.RoundingMode;
import java.time.Duration;
import java.time.format.DateTimeParseException;
import java.util.Locale;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * Reads lengths of time: seconds, {@code 1h30m}, {@code 01:30:00}, {@code 2-00:00:00}, ISO 8601.
 */
public final class Durations {
  public static final Duration LONGEST = Duration.ofDays(36_525);

  private static final int MAX_LENGTH = 100;
  private static final int MINUTE = 60;
  private static final int HOUR = 3600;
  private static final int DAY = 86_400;
  private static final Pattern CLOCK =
      Pattern.compile("(?:(\\d+)(?:-| days?,? ))?(\\d+):([0-5]?\\d)(?::([0-5]?\\d(?:\\.\\d+)?))?");
  private static final Pattern TERM = Pattern.compile("(" + Amounts.NUMBER + ") ?([a-z]+) ?");

  private Durations() {}

  /**
   * Returns the duration, rounded up to a nanosecond.
   *
   * @throws IllegalArgumentException if the text is no duration of zero to 100 years
   */
  public static Duration parse(String text) {
    BigDecimal seconds =
        text.length() > MAX_LENGTH ? null : seconds(text.strip().toLowerCase(Locale.ROOT));
    if (seconds == null) {
      throw new IllegalArgumentException(
          Names.quote(text) + " is not a duration such as 5400, 90m, 01:30:00 or 2-00:00:00");
    }
    if (seconds.signum() < 0) {
      throw new IllegalArgumentException(Names.quote(text) + " is negative");
    }
    if (seconds.compareTo(BigDecimal.valueOf(LONGEST.toSeconds())) > 0) {
      throw new IllegalArgumentException(
          Names.quote(text) + " is more than 100 years (a plain number counts seconds)");
    }
    return Duration.ofNanos(seconds.setScale(9, RoundingMode.CEILING).unscaledValue().longValue());
  }

  /** Returns the exact number of seconds, with no trailing zeros. */
  public static BigDecimal toSeconds(Duration duration) {
    return BigDecimal.valueOf(duration.toSeconds())
        .add(BigDecimal.valueOf(duration.toNanosPart(), 9))
        .stripTrailingZeros();
  }

  private static @Nullable BigDecimal seconds(String text) {
    if (Amounts.isNumber(text)) {
      return Amounts.number(text);
    }
    if (text.startsWith("p")) {
      try {
        return toSeconds(Duration.parse(text));
      } catch (DateTimeParseException e) {
        return null;
      }
    }
    Matcher clock = CLOCK.matcher(text);
    if (!clock.matches()) {
      return sumOfTerms(text);
    }
    if (clock.group(1) == null && clock.group(4) == null) {
      throw new IllegalArgumentException(
          "'%1$s' is ambiguous: write %1$s:00 for hours and minutes, or 00:%1$s for minutes and seconds"
              .formatted(text));
    }
    return times(clock.group(1), DAY)
        .add(times(clock.group(2), HOUR))
        .add(times(clock.group(3), MINUTE))
        .add(times(clock.group(4), 1));
  }

  /** Adds up {@code 1h 30m}. Units must fall, so that a slip such as {@code 1m30m} is refused. */
  private static @Nullable BigDecimal sumOfTerms(String text) {
    Matcher term = TERM.matcher(text);
    BigDecimal millis = BigDecimal.ZERO;
    long previousUnit = Long.MAX_VALUE;
    int at = 0;
    do {
      long unit = term.region(at, text.length()).lookingAt() ? millisIn(term.group(2)) : 0;
      if (unit == 0 || unit >= previousUnit) {
        return null;
      }
      millis = millis.add(times(term.group(1), unit));
      previousUnit = unit;
      at = term.end();
    } while (at < text.length());
    return millis.movePointLeft(3);
  }

  /** Returns the milliseconds in a unit such as {@code min}, or 0 if it is no unit of time. */
  public static long millisIn(String unit) {
    return switch (unit) {
      case "ms" -> 1;
      case "s", "sec", "secs", "second", "seconds" -> 1000;
      case "m", "min", "mins", "minute", "minutes" -> 1000L * MINUTE;
      case "h", "hr", "hrs", "hour", "hours" -> 1000L * HOUR;
      case "d", "day", "days" -> 1000L * DAY;
      case "w", "week", "weeks" -> 7000L * DAY;
      default -> 0;
    };
  }

  private static BigDecimal times(@Nullable String number, long unit) {
    return number == null
        ? BigDecimal.ZERO
        : new BigDecimal(number).multiply(BigDecimal.valueOf(unit));
  }
}

package io.gpusched.io.csv;

import static java.util.Objects.requireNonNullElse;

import io.gpusched.io.text.Names;
import java.time.DateTimeException;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalTime;
import java.time.Month;
import java.time.ZoneOffset;
import java.util.Locale;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * A date and time as it was typed. {@code 01/02/2026} has two readings, and {@code 13/02/2026} only
 * one; a date whose order is plain, such as {@code 01.02.2026}, reads the same both ways.
 *
 * @param dayFirst the instant if days come before months, or null if that is no date
 * @param monthFirst the instant if months come before days, or null if that is no date
 * @param zoned whether it names its offset. If not, it is read as UTC
 */
record Timestamp(@Nullable Instant dayFirst, @Nullable Instant monthFirst, boolean zoned) {
  private static final int MAX_LENGTH = 100;
  private static final Pattern SYNTAX =
      Pattern.compile(
          "(?:(?<year>\\d{4})[-/.](?<month>\\d\\d?)[-/.](?<day>\\d\\d?)"
              + "|(?<first>\\d\\d?|[a-z]{3,9})[-/. ]+(?<second>\\d\\d?|[a-z]{3,9})[-/., ]+(?<last>\\d{4}))"
              + "(?:[t, ]+(?<hour>\\d\\d?):(?<minute>\\d\\d)(?::(?<seconds>\\d\\d)(?:[.,](?<nanos>\\d{1,9}))?)?"
              + "\\h?(?<half>am|pm)? ?(?<zone>z|utc|gmt|[+-]\\d\\d(?::?\\d\\d)?)?(?: utc)?)?");

  private static final Pattern COMPACT =
      Pattern.compile(
          "(?i)(19[7-9]\\d|20\\d\\d)(0[1-9]|1[0-2])([0-3]\\d)"
              + "(?:[t _-]?(\\d\\d)(?::?(\\d\\d)(?::?(\\d\\d))?)?)?(?:[.,]0+)?( ?[zug+-].*)?");

  /** Returns the date, if the text is one with no separators, such as {@code 20260302T0930}. */
  static Optional<Timestamp> parseCompact(String text) {
    Matcher parts = COMPACT.matcher(text);
    if (!parts.matches()) {
      return Optional.empty();
    }
    Object[] fields =
        IntStream.rangeClosed(1, 7)
            .mapToObj(group -> requireNonNullElse(parts.group(group), group < 7 ? "00" : ""))
            .toArray();
    try {
      return parse("%s-%s-%s %s:%s:%s%s".formatted(fields));
    } catch (IllegalArgumentException noSuchDate) {
      return Optional.empty();
    }
  }

  /**
   * Returns empty if the text is not shaped like a date.
   *
   * @throws IllegalArgumentException if it is, but no such date or time exists
   */
  static Optional<Timestamp> parse(String text) {
    Matcher parts = SYNTAX.matcher(text.toLowerCase(Locale.ROOT));
    if (text.length() > MAX_LENGTH || !parts.matches()) {
      return Optional.empty();
    }
    Instant dayFirst;
    Instant monthFirst;
    if (parts.group("year") != null) {
      dayFirst = instant(parts, "year", "month", "day");
      monthFirst = dayFirst;
    } else {
      dayFirst = instant(parts, "last", "second", "first");
      monthFirst = instant(parts, "last", "first", "second");
      boolean dotted = text.startsWith(".", parts.group("first").length());
      if (dotted || !isDigits(parts.group("first") + parts.group("second"))) {
        dayFirst = dayFirst == null ? monthFirst : dayFirst;
        monthFirst = dayFirst;
      }
    }
    if (dayFirst == null && monthFirst == null) {
      throw new IllegalArgumentException(Names.quote(text) + " is not a date and time that exists");
    }
    return Optional.of(new Timestamp(dayFirst, monthFirst, parts.group("zone") != null));
  }

  private static @Nullable Instant instant(Matcher parts, String year, String month, String day) {
    try {
      String zone = parts.group("zone");
      return LocalDate.of(number(parts, year), month(parts.group(month)), number(parts, day))
          .atTime(time(parts))
          .toInstant(
              zone == null || Character.isLetter(zone.charAt(0))
                  ? ZoneOffset.UTC
                  : ZoneOffset.of(zone));
    } catch (DateTimeException | NumberFormatException e) {
      return null;
    }
  }

  private static LocalTime time(Matcher parts) {
    int hour = number(parts, "hour");
    String half = parts.group("half");
    if (half != null && hour <= 12) {
      hour = hour % 12 + (half.equals("pm") ? 12 : 0);
    }
    String nanos = parts.group("nanos");
    return LocalTime.of(
        hour,
        number(parts, "minute"),
        number(parts, "seconds"),
        nanos == null ? 0 : Integer.parseInt(nanos + "0".repeat(9 - nanos.length())));
  }

  private static Month month(String text) {
    for (Month month : Month.values()) {
      if (month.name().regionMatches(true, 0, text, 0, text.length())) {
        return month;
      }
    }
    return Month.of(Integer.parseInt(text));
  }

  private static int number(Matcher parts, String group) {
    String digits = parts.group(group);
    return digits == null ? 0 : Integer.parseInt(digits);
  }

  private static boolean isDigits(String text) {
    return text.chars().allMatch(Character::isDigit);
  }
}

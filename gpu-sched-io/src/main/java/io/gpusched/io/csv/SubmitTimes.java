package io.gpusched.io.csv;

import io.gpusched.io.text.Durations;
import io.gpusched.io.text.Value;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * The {@code submit} column: either seconds, or dates, of which the earliest is time 0. Only the
 * whole column shows which of the two {@code 20260302} is, and what a blank cell stands for.
 */
final class SubmitTimes {
  /** Text with no digit, or with the separators of a date. */
  private static final Pattern NOT_SECONDS = Pattern.compile("^\\P{N}*$|/|^\\d+-\\w+-");

  /** Dates that cannot be told from seconds: 260302, 13032026, 03132026. */
  private static final Pattern LIKE_A_DATE =
      Pattern.compile("[12]\\d(0[1-9]|1[0-2])[0-3]\\d|[0-3]?\\d[0-3]\\d20\\d\\d");

  /** No trace lasts ten years, so a larger number counts from 1970. */
  private static final Duration LEAST_UNIX_TIME = Duration.ofDays(3652);

  private static final Pattern MAY_BE_SECONDS = Pattern.compile("(\\d{8}|\\d{10})([.,]0+)?");
  private static final String IF_SECONDS = "If the column counts seconds, name it 'submit (s)'";

  private final List<Duration> times = new ArrayList<>();
  private final List<Dates.Cell> dates = new ArrayList<>();
  private final List<Dates.Cell> datesOrSeconds = new ArrayList<>();
  private int inSeconds;
  private @Nullable Value firstInSeconds;
  private @Nullable Value firstWithoutTime;

  static boolean isUnixTime(Duration time) {
    return time.compareTo(LEAST_UNIX_TIME) >= 0;
  }

  void add(Row row) {
    times.add(Duration.ZERO);
    row.get("submit").ifPresent(cell -> read(times.size() - 1, cell));
    if (firstWithoutTime == null && times.get(times.size() - 1).isZero()) {
      firstWithoutTime = row.name();
    }
  }

  /** Returns the time of each row. */
  List<Duration> resolve(Consumer<String> warnings) {
    if (dates.isEmpty() && datesOrSeconds.size() < Math.max(1, inSeconds)) {
      return asSeconds(warnings);
    }
    Value first = (dates.isEmpty() ? datesOrSeconds : dates).get(0).value();
    if (firstInSeconds != null) {
      throw firstInSeconds.fault(
          "counts seconds, but line %d gives a date. Use one form%s"
              .formatted(first.place().line(), dates.isEmpty() ? ". " + IF_SECONDS : ""));
    }
    if (dates.isEmpty()) {
      warnings.accept(first.remark("is read as a date. " + IF_SECONDS));
    }
    dates.addAll(datesOrSeconds);
    Dates.settle(dates, times::set);
    return times;
  }

  /** Returns whether {@link #resolve} found the column to hold dates. */
  boolean areDates() {
    return !dates.isEmpty();
  }

  /** Returns the dates that {@link #resolve} found. */
  List<Dates.Cell> dates() {
    return dates;
  }

  private void read(int row, Value cell) {
    boolean countsTime = Durations.millisIn(cell.unit().toLowerCase(Locale.ROOT)) > 0;
    Optional<Timestamp> compact =
        countsTime ? Optional.empty() : Timestamp.parseCompact(cell.text());
    Optional<Timestamp> stamp = compact.or(() -> cell.as(Timestamp::parse));
    if (stamp.isPresent()) {
      boolean mayBeSeconds = cell.unit().isEmpty() && MAY_BE_SECONDS.matcher(cell.text()).matches();
      (mayBeSeconds ? datesOrSeconds : dates).add(new Dates.Cell(row, cell, stamp.get()));
      times.set(row, mayBeSeconds ? cell.duration() : Duration.ZERO);
    } else if (NOT_SECONDS.matcher(cell.text()).find()) {
      throw cell.fault("is neither seconds nor a date and time such as 2026-03-01 09:30:00");
    } else {
      times.set(row, cell.duration());
      if (!times.get(row).isZero() && inSeconds++ == 0) {
        firstInSeconds = cell;
      }
    }
  }

  private List<Duration> asSeconds(Consumer<String> warnings) {
    if (firstInSeconds == null) {
      return times;
    }
    List<Duration> given = times.stream().filter(time -> !time.isZero()).toList();
    if (times.stream().allMatch(SubmitTimes::isDayNumber)) {
      warnings.accept(
          firstInSeconds.remark(
              "is read as seconds. If it is a spreadsheet's day number, format the column as dates"));
    } else if (firstInSeconds.unit().isEmpty()
        && given.stream().allMatch(time -> LIKE_A_DATE.matcher("" + time.toSeconds()).matches())) {
      warnings.accept(
          firstInSeconds.remark("is read as seconds. If it is a date, write 2026-03-01"));
    }
    Duration earliest = given.stream().min(Comparator.naturalOrder()).orElseThrow();
    if (firstWithoutTime != null && isUnixTime(earliest)) {
      warnings.accept(
          firstWithoutTime.remark(
              "has no submit time among Unix times, so it comes at the earliest"));
      times.replaceAll(time -> time.isZero() ? earliest : time);
    }
    return times;
  }

  /** A spreadsheet counts days from 1900, so that the years 2000 to 2099 fall in this range. */
  private static boolean isDayNumber(Duration time) {
    return time.toSeconds() >= 36_526 && time.toSeconds() <= 73_050;
  }
}

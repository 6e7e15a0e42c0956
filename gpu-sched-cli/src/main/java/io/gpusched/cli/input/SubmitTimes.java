package io.gpusched.cli.input;

import static java.util.Objects.requireNonNull;

import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * The {@code submit} column: either seconds, or dates, of which the earliest is time 0. Dates are
 * settled only once all are known, since a later one may show whether days or months come first.
 */
final class SubmitTimes {
  /** Text with no digit, or with the separators of a date. */
  private static final Pattern NOT_SECONDS = Pattern.compile("^\\P{N}*$|/|^\\d+-\\w+-");

  private record Dated(int row, Value cell, Timestamp stamp) {}

  private final List<Duration> times = new ArrayList<>();
  private final List<Dated> dates = new ArrayList<>();
  private @Nullable Value firstInSeconds;

  /** Takes the next row's cell. */
  void add(Optional<Value> cell) {
    times.add(cell.map(this::read).orElse(Duration.ZERO));
  }

  /** Returns the time of each row. */
  List<Duration> resolve(Consumer<String> warnings) {
    if (dates.isEmpty()) {
      if (firstInSeconds != null && looksLikeDayNumbers()) {
        warnings.accept(
            firstInSeconds.remark(
                "is read as seconds. If it is a spreadsheet's day number, format the column as dates"));
      }
      return times;
    }
    Dated first = dates.get(0);
    if (firstInSeconds != null) {
      throw firstInSeconds.fault(
          "counts seconds, but " + lineOf(first) + " gives a date. Use one form");
    }
    boolean dayFirst = daysComeFirst();
    List<Instant> instants = new ArrayList<>();
    for (Dated date : dates) {
      if (date.stamp().zoned() != first.stamp().zoned()) {
        throw date.cell().fault("and " + lineOf(first) + " must both name a time zone, or neither");
      }
      instants.add(requireNonNull(dayFirst ? date.stamp().dayFirst() : date.stamp().monthFirst()));
    }
    Instant start = Collections.min(instants);
    for (int i = 0; i < dates.size(); i++) {
      Duration time = Duration.between(start, instants.get(i));
      if (time.compareTo(Durations.LONGEST) > 0) {
        throw dates.get(i).cell().fault("is more than 100 years after the earliest date, " + start);
      }
      times.set(dates.get(i).row(), time);
    }
    return times;
  }

  private Duration read(Value cell) {
    Optional<Timestamp> stamp = cell.as(Timestamp::parse);
    if (stamp.isPresent()) {
      dates.add(new Dated(times.size(), cell, stamp.get()));
      return Duration.ZERO;
    }
    if (NOT_SECONDS.matcher(cell.text()).find()) {
      throw cell.fault("is neither seconds nor a date and time such as 2026-03-01 09:30:00");
    }
    Duration time = cell.duration();
    if (firstInSeconds == null && !time.isZero()) {
      firstInSeconds = cell;
    }
    return time;
  }

  /** A spreadsheet counts days from 1900, so that the years 2000 to 2099 fall in this range. */
  private boolean looksLikeDayNumbers() {
    return times.stream()
        .allMatch(time -> time.toSeconds() >= 36_526 && time.toSeconds() <= 73_050);
  }

  private boolean daysComeFirst() {
    Optional<Dated> byDay =
        dates.stream().filter(date -> date.stamp().monthFirst() == null).findFirst();
    Optional<Dated> byMonth =
        dates.stream().filter(date -> date.stamp().dayFirst() == null).findFirst();
    if (byDay.isPresent() && byMonth.isPresent()) {
      throw byDay
          .get()
          .cell()
          .fault("has the day first, but " + lineOf(byMonth.get()) + " has the month first");
    }
    if (byDay.isEmpty() && byMonth.isEmpty()) {
      for (Dated date : dates) {
        if (!Objects.equals(date.stamp().dayFirst(), date.stamp().monthFirst())) {
          throw date.cell()
              .fault(
                  "is ambiguous: the day or the month may come first. Write dates as 2026-03-01");
        }
      }
    }
    return byDay.isPresent();
  }

  private static String lineOf(Dated date) {
    return "line " + date.cell().place().line();
  }
}

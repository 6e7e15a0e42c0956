package io.gpusched.io.csv;

import static java.util.Objects.requireNonNull;

import io.gpusched.io.text.Durations;
import io.gpusched.io.text.Value;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.function.BiConsumer;

/** Settles a column of dates, any one of which may show whether days or months come first. */
final class Dates {
  record Cell(int row, Value value, Timestamp stamp) {
    String line() {
      return "line " + value.place().line();
    }
  }

  private Dates() {}

  /** Gives each row with its time after the earliest date. */
  static void settle(List<Cell> dates, BiConsumer<Integer, Duration> times) {
    Cell first = dates.get(0);
    boolean dayFirst = daysComeFirst(dates);
    List<Instant> instants = new ArrayList<>();
    for (Cell date : dates) {
      if (date.stamp.zoned() != first.stamp.zoned()) {
        throw date.value.fault("and " + first.line() + " must both name a time zone, or neither");
      }
      instants.add(requireNonNull(dayFirst ? date.stamp.dayFirst() : date.stamp.monthFirst()));
    }
    Instant start = Collections.min(instants);
    for (int i = 0; i < dates.size(); i++) {
      Duration time = Duration.between(start, instants.get(i));
      if (time.compareTo(Durations.LONGEST) > 0) {
        throw dates.get(i).value.fault("is more than 100 years after the earliest date, " + start);
      }
      times.accept(dates.get(i).row, time);
    }
  }

  private static boolean daysComeFirst(List<Cell> dates) {
    Optional<Cell> byDay = dates.stream().filter(at -> at.stamp.monthFirst() == null).findFirst();
    Optional<Cell> byMonth = dates.stream().filter(at -> at.stamp.dayFirst() == null).findFirst();
    if (byDay.isPresent() && byMonth.isPresent()) {
      String other = byMonth.get().line();
      throw byDay.get().value.fault("has the day first, but " + other + " has the month first");
    }
    if (byDay.isEmpty() && byMonth.isEmpty()) {
      for (Cell date : dates) {
        if (!Objects.equals(date.stamp.dayFirst(), date.stamp.monthFirst())) {
          throw date.value.fault(
              "is ambiguous: the day or the month may come first. Write dates as 2026-03-01");
        }
      }
    }
    return byDay.isPresent();
  }
}

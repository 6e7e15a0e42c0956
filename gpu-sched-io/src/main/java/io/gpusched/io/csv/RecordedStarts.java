package io.gpusched.io.csv;

import static java.util.Objects.requireNonNull;

import io.gpusched.io.text.Value;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** The {@code recorded_start} column, which is in the same form as {@code submit}. */
final class RecordedStarts {
  private final Map<Integer, Value> starts = new LinkedHashMap<>();

  void add(int index, Row row) {
    Optional<Value> start = row.get("recorded_start");
    if (start.isPresent() && row.get("submit").isEmpty()) {
      throw start.get().fault("is a start, but the row has no submit time to count the wait from");
    }
    start.ifPresent(cell -> starts.put(index, cell));
  }

  /** Returns the wait of each row that has a start, given the time at which each was submitted. */
  Map<Integer, Duration> waits(SubmitTimes submits, List<Duration> submitted) {
    Map<Integer, Duration> waits = new HashMap<>();
    if (submits.areDates() && !starts.isEmpty()) {
      // Both columns are settled together, so that they share their time zero and order of days.
      List<Dates.Cell> dates = new ArrayList<>(submits.dates());
      int rows = submitted.size();
      starts.forEach((row, cell) -> dates.add(new Dates.Cell(rows + row, cell, dateOf(cell))));
      Duration[] times = new Duration[2 * rows];
      Arrays.fill(times, Duration.ZERO);
      Dates.settle(dates, (row, time) -> times[row] = time);
      starts.keySet().forEach(row -> waits.put(row, times[rows + row].minus(times[row])));
    } else {
      starts.forEach((row, cell) -> waits.put(row, cell.duration().minus(submitted.get(row))));
    }
    starts.forEach(
        (row, cell) -> {
          if (requireNonNull(waits.get(row)).isNegative()) {
            throw cell.fault(
                "is before the row's submit time. Give the time of the start, not the wait");
          }
        });
    return waits;
  }

  private static Timestamp dateOf(Value cell) {
    return Timestamp.parseCompact(cell.text())
        .or(() -> cell.as(Timestamp::parse))
        .orElseThrow(() -> cell.fault("is not a date and time, as the submit times are"));
  }
}

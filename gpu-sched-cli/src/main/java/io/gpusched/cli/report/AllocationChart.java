package io.gpusched.cli.report;

import io.gpusched.simulator.outcome.Outcome;
import io.gpusched.simulator.outcome.Run;
import java.math.BigDecimal;
import java.math.MathContext;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.StringJoiner;
import java.util.function.DoubleFunction;

/** Lays out each policy's allocation over time, in a box of 1000 by 200. */
final class AllocationChart {
  private static final int WIDTH = 1000;
  private static final int HEIGHT = 200;
  private static final int MAX_POINTS = 250;

  private record Unit(String name, double seconds) {}

  private static final Unit ROWS = new Unit("workloads offered", 1);
  private static final Unit SECONDS = new Unit("seconds", 1);
  private static final List<Unit> LONGER_UNITS =
      List.of(new Unit("days", 86_400), new Unit("hours", 3600), new Unit("minutes", 60));

  private AllocationChart() {}

  static Map<String, Object> model(Outcome outcome) {
    List<Run> runs = outcome.runs();
    double start = outcome.chosen().timeline().start();
    double end = runs.stream().mapToDouble(run -> run.timeline().end()).max().orElse(start);
    double span = !outcome.isTimed() ? end + 1 : end > start ? end - start : 1;
    List<double[]> series =
        runs.stream().map(run -> run.timeline().averages(MAX_POINTS, span / MAX_POINTS)).toList();
    double highest = series.stream().flatMapToDouble(Arrays::stream).max().orElse(0);
    double top =
        highest > 50 || highest == 0
            ? 100
            : Math.ceil(highest / step(highest, 5)) * step(highest, 5);
    List<Map<String, Object>> lines = new ArrayList<>();
    // The chosen policy is drawn last, and so on top.
    for (int i = runs.size() - 1; i >= 0; i--) {
      lines.add(Map.of("index", i, "points", points(series.get(i), top)));
    }
    Unit unit =
        outcome.isTimed()
            ? LONGER_UNITS.stream()
                .filter(longer -> span >= 5 * longer.seconds())
                .findFirst()
                .orElse(SECONDS)
            : ROWS;
    return Map.of(
        "lines",
        lines,
        "xTitle",
        outcome.isTimed() ? unit.name() + " since the first arrival" : unit.name(),
        "xTicks",
        ticks(span / unit.seconds(), 10, part -> pixels(part * WIDTH)),
        "yTicks",
        ticks(top, 5, part -> pixels((1 - part) * HEIGHT)));
  }

  private static String points(double[] percents, double top) {
    StringJoiner points = new StringJoiner(" ");
    for (int i = 0; i < percents.length; i++) {
      points.add(
          pixels((i + 0.5) * WIDTH / percents.length)
              + ","
              + pixels((1 - percents[i] / top) * HEIGHT));
    }
    return points.toString();
  }

  private static List<Map<String, String>> ticks(
      double range, int most, DoubleFunction<String> position) {
    List<Map<String, String>> ticks = new ArrayList<>();
    double step = step(range, most);
    for (int i = 0; i * step <= range * 1.0001; i++) {
      BigDecimal value = BigDecimal.valueOf(i * step).round(MathContext.DECIMAL32);
      ticks.add(
          Map.of(
              "at",
              position.apply(i * step / range),
              "label",
              value.stripTrailingZeros().toPlainString()));
    }
    return ticks;
  }

  /** Returns the least round step that cuts {@code range} into at most {@code most} parts. */
  private static double step(double range, int most) {
    double power = Math.pow(10, Math.floor(Math.log10(range / most)));
    double times = range / most / power;
    return power * (times <= 1 ? 1 : times <= 2 ? 2 : times <= 5 ? 5 : 10);
  }

  private static String pixels(double value) {
    return String.format(Locale.ROOT, "%.1f", value);
  }
}

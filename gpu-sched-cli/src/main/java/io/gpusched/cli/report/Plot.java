package io.gpusched.cli.report;

import io.gpusched.simulator.outcome.Outcome;
import io.gpusched.simulator.outcome.Timeline;
import java.math.BigDecimal;
import java.math.MathContext;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.StringJoiner;

/**
 * The time axis that all charts share. A chart is a box of 1000 by 100 that stretches with the
 * page, and its labels stand outside it at percentages, so that they keep their size on a phone.
 */
final class Plot {
  private static final int WIDTH = 1000;
  private static final int HEIGHT = 100;

  private record Unit(String name, double seconds) {}

  private static final Unit ROWS = new Unit("workloads offered", 1);
  private static final Unit SECONDS = new Unit("seconds", 1);
  private static final List<Unit> LONGER_UNITS =
      List.of(new Unit("days", 86_400), new Unit("hours", 3600), new Unit("minutes", 60));

  private final double span;
  private final Unit unit;

  Plot(Outcome outcome) {
    double start = outcome.chosen().timeline().start();
    double end =
        outcome.runs().stream().mapToDouble(run -> run.timeline().end()).max().orElse(start);
    span = !outcome.isTimed() ? end + 1 : end > start ? end - start : 1;
    unit =
        outcome.isTimed()
            ? LONGER_UNITS.stream()
                .filter(longer -> span >= 5 * longer.seconds())
                .findFirst()
                .orElse(SECONDS)
            : ROWS;
  }

  String title() {
    return unit.equals(ROWS) ? unit.name() : unit.name() + " since the first arrival";
  }

  double[] averages(Timeline timeline, int points) {
    return timeline.averages(points, span / points);
  }

  List<Map<String, String>> timeTicks(int most) {
    return ticks(span / unit.seconds(), most);
  }

  /**
   * Returns the least round number that is at least {@code highest}, for an axis in {@code parts}.
   */
  static double top(double highest, int parts) {
    return Math.ceil(highest / step(highest, parts)) * step(highest, parts);
  }

  /** Returns a line through the values, which stays at the top where they pass it. */
  static String line(double[] values, double top) {
    StringJoiner points = new StringJoiner(" ");
    for (int i = 0; i < values.length; i++) {
      points.add(i * WIDTH / (values.length - 1) + "," + height(values[i], top));
    }
    return points.toString();
  }

  static String area(double[] values, double top) {
    return "0," + HEIGHT + " " + line(values, top) + " " + WIDTH + "," + HEIGHT;
  }

  static String height(double value, double top) {
    return decimal(Math.max(0, 1 - value / top) * HEIGHT);
  }

  /** Returns round values up to {@code range}, each with its percentage of that. */
  static List<Map<String, String>> ticks(double range, int most) {
    List<Map<String, String>> ticks = new ArrayList<>();
    double step = step(range, most);
    for (int i = 0; i * step <= range * 1.0001; i++) {
      BigDecimal value = BigDecimal.valueOf(i * step).round(MathContext.DECIMAL32);
      ticks.add(
          Map.of(
              "at",
              decimal(100 * i * step / range),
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

  private static String decimal(double value) {
    return String.format(Locale.ROOT, "%.1f", value);
  }
}

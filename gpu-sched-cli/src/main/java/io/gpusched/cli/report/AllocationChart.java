package io.gpusched.cli.report;

import io.gpusched.simulator.outcome.Outcome;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;

/** Lays out each policy's allocation over time. */
final class AllocationChart {
  private static final int POINTS = 250;

  private AllocationChart() {}

  static Map<String, Object> model(Outcome outcome, Plot plot) {
    List<double[]> series =
        outcome.runs().stream().map(run -> plot.averages(run.timeline(), POINTS)).toList();
    double highest = series.stream().flatMapToDouble(Arrays::stream).max().orElse(0);
    double top = highest > 50 || highest == 0 ? 100 : Plot.top(highest, 5);
    List<Map<String, Object>> lines = new ArrayList<>();
    // The chosen policy is drawn last, and so on top.
    for (int i = series.size() - 1; i >= 0; i--) {
      lines.add(Map.of("index", i, "points", Plot.line(series.get(i), top)));
    }
    return Map.of(
        "lines",
        lines,
        "xTitle",
        plot.title(),
        "xTicks",
        plot.timeTicks(8),
        "yTicks",
        Plot.ticks(top, 5));
  }
}

package io.gpusched.cli.report;

import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** Lays out a breakdown as a table, with two bars for each row. */
final class WaitTables {
  private static final int MAX_ROWS = 500;

  /** The bars come after the name and the two waits that they show. */
  private static final int CELLS_BEFORE_BARS = 3;

  private WaitTables() {}

  static Map<String, Object> model(Breakdown breakdown, boolean timed) {
    return Map.of(
        "caption", "By " + breakdown.noun(),
        "upper", breakdown.before().orElse("mean"),
        "lower", breakdown.before().isPresent() ? "ours" : "99%",
        "header", split(Figures.unbroken(breakdown.header(timed))),
        "parts",
            Folds.of(
                breakdown.groups(),
                MAX_ROWS,
                breakdown.noun(),
                part -> rows(breakdown, part, timed)));
  }

  /** Each part has its own scale, or one rare long wait would flatten the bars that are in view. */
  private static List<Map<String, Object>> rows(
      Breakdown breakdown, List<Breakdown.Group> part, boolean timed) {
    long longest =
        part.stream()
            .flatMap(group -> barsOf(breakdown, group).stream())
            .mapToLong(Duration::toSeconds)
            .reduce(1, Math::max);
    return part.stream().map(group -> row(breakdown, group, timed, longest)).toList();
  }

  private static Map<String, Object> row(
      Breakdown breakdown, Breakdown.Group group, boolean timed, long longest) {
    List<Duration> bars = barsOf(breakdown, group);
    Map<String, Object> row = split(breakdown.cells(group, timed));
    row.put("upperWidth", Math.round(100.0 * bars.get(0).toSeconds() / longest));
    row.put("lowerWidth", Math.round(100.0 * bars.get(1).toSeconds() / longest));
    row.put("tone", breakdown.before().isPresent() ? Headline.tone(bars.get(0), bars.get(1)) : "");
    return row;
  }

  private static List<Duration> barsOf(Breakdown breakdown, Breakdown.Group group) {
    return breakdown.before().isEmpty()
        ? List.of(group.stats().meanWait(), group.stats().waitPercentile(99))
        : group
            .waits()
            .map(both -> List.of(both.before().mean(), both.after().mean()))
            .orElse(List.of(Duration.ZERO, Duration.ZERO));
  }

  private static Map<String, Object> split(List<String> cells) {
    return new HashMap<>(
        Map.of(
            "name",
            cells.get(0),
            "first",
            cells.get(1),
            "second",
            cells.get(2),
            "rest",
            cells.subList(CELLS_BEFORE_BARS, cells.size())));
  }
}

package io.gpusched.cli.report;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import com.github.mustachejava.DefaultMustacheFactory;
import io.gpusched.simulator.ReplayStats;
import io.gpusched.simulator.outcome.Outcome;
import io.gpusched.simulator.outcome.Peak;
import io.gpusched.simulator.outcome.Refusals;
import java.io.IOException;
import java.io.InputStreamReader;
import java.io.Reader;
import java.io.StringWriter;
import java.io.Writer;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** The outcome of a replay as one page, which has no script and loads nothing. */
public final class HtmlReport {
  private static final String TEMPLATE = "report.mustache";
  private static final int MAX_REFUSAL_GROUPS = 25;

  private HtmlReport() {}

  /** Writes the page. The template escapes every value. */
  public static void write(Outcome outcome, Peak peak, Writer out) throws IOException {
    Map<String, Object> page = new HashMap<>();
    page.put("source", outcome.source());
    page.put("cluster", Figures.cluster(outcome));
    page.put("chosen", outcome.chosen().policy());
    page.put("timed", outcome.isTimed());
    page.put("policies", table("", Figures.policies(outcome), List.of(), outcome.runs().size()));
    page.put("chart", AllocationChart.model(outcome));
    page.put("anyBaselines", !outcome.baselines().isEmpty());
    page.put(
        "breakdowns",
        Figures.breakdowns(outcome).stream()
            .map(
                part ->
                    table(
                        part.caption(),
                        part.cells(),
                        outcome.isTimed() ? waitBars(part.stats()) : List.of(),
                        0))
            .toList());
    page.put("peakTime", Figures.time(peak.time()));
    page.put("peakPercent", Figures.percent(outcome.chosen().timeline().peakPercent()));
    page.put("map", new GpuMap(outcome.trace().nodes(), peak).model());
    page.putAll(refusals(outcome.refusals().groups()));
    try (Reader template =
        new InputStreamReader(
            requireNonNull(HtmlReport.class.getResourceAsStream(TEMPLATE)), UTF_8)) {
      Writer html = new StringWriter();
      new DefaultMustacheFactory().compile(template, TEMPLATE).execute(html, page);
      out.write(html.toString());
    }
  }

  /**
   * Returns a table, whose first {@code charted} rows have the colours of the lines in the chart.
   */
  private static Map<String, Object> table(
      String caption, List<List<String>> cells, List<Map<String, Long>> bars, int charted) {
    List<Map<String, Object>> rows = new ArrayList<>();
    for (List<String> row : cells.subList(1, cells.size())) {
      int index = rows.size();
      rows.add(
          Map.of(
              "index",
              index,
              "charted",
              index < charted,
              "name",
              row.get(0),
              "cells",
              row.subList(1, row.size()),
              "bar",
              bars.isEmpty() ? List.of() : List.of(bars.get(index))));
    }
    return Map.of("caption", caption, "header", cells.get(0), "rows", rows);
  }

  /** Returns each mean and 99% wait, in hundredths of the longest of these. */
  private static List<Map<String, Long>> waitBars(List<ReplayStats> groups) {
    long longest =
        groups.stream()
            .mapToLong(
                stats ->
                    Math.max(stats.meanWait().toSeconds(), stats.waitPercentile(99).toSeconds()))
            .reduce(1, Math::max);
    return groups.stream()
        .map(
            stats ->
                Map.of(
                    "mean",
                    part(stats.meanWait(), longest),
                    "tail",
                    part(stats.waitPercentile(99), longest)))
        .toList();
  }

  private static long part(Duration wait, long longestSeconds) {
    return Math.round(100.0 * wait.toSeconds() / longestSeconds);
  }

  private static Map<String, Object> refusals(List<Refusals.Group> groups) {
    int others = groups.stream().skip(MAX_REFUSAL_GROUPS).mapToInt(Refusals.Group::count).sum();
    return Map.of(
        "anyRefused", !groups.isEmpty(),
        "otherRefusals", others == 0 ? "" : Figures.count(others),
        "refusals",
            groups.stream()
                .limit(MAX_REFUSAL_GROUPS)
                .map(
                    group ->
                        Map.of(
                            "count", Figures.count(group.count()),
                            "reason", group.reason().toString(),
                            "asked", group.asked(),
                            "example", group.example(),
                            "message", group.message()))
                .toList());
  }
}

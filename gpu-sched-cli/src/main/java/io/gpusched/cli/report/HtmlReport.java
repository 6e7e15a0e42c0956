package io.gpusched.cli.report;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import com.github.mustachejava.DefaultMustacheFactory;
import io.gpusched.simulator.outcome.Outcome;
import io.gpusched.simulator.outcome.Peak;
import io.gpusched.simulator.outcome.QueueUsage;
import io.gpusched.simulator.outcome.Refusals;
import java.io.IOException;
import java.io.InputStreamReader;
import java.io.Reader;
import java.io.StringWriter;
import java.io.Writer;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** The outcome of a replay as one page, which has no script and loads nothing. */
public final class HtmlReport {
  private static final String TEMPLATE = "report.mustache";
  private static final int MAX_REFUSAL_GROUPS = 25;

  private static final int MAX_WARNINGS = 20;

  private HtmlReport() {}

  /**
   * Writes the page. The template escapes every value.
   *
   * @param settings the options that set up the scheduler, as they were typed
   * @param warnings those about the input, which a reader of the page alone would not have seen
   */
  public static void write(
      Outcome outcome,
      List<String> settings,
      List<String> warnings,
      Peak peak,
      QueueUsage usage,
      Writer out)
      throws IOException {
    Map<String, Object> page = new HashMap<>();
    page.put("source", outcome.source());
    page.put("cluster", Figures.cluster(outcome));
    page.put("chosen", outcome.chosen().policy());
    page.put("timed", outcome.isTimed());
    page.put("skipped", Figures.skipped(outcome));
    page.put("settings", String.join(" ", settings));
    page.put("anyWarnings", !warnings.isEmpty());
    page.put("warnings", warnings.stream().limit(MAX_WARNINGS).toList());
    int others = warnings.size() - MAX_WARNINGS;
    page.put("otherWarnings", others > 0 ? Figures.count(others, "more warning") : "");
    Optional<Gain> gain = Gain.overRecordedOrBaseline(outcome);
    page.put("headline", Headline.model(outcome, gain));
    page.put(
        "breakdowns",
        Breakdown.all(outcome, gain).stream()
            .map(breakdown -> WaitTables.model(breakdown, outcome.isTimed()))
            .toList());
    Plot plot = new Plot(outcome);
    if (outcome.isTimed()) {
      page.put("usage", QueueCharts.model(usage, plot));
    }
    page.put("policies", table(Figures.policies(outcome), outcome.runs().size()));
    page.put(
        "besideRecorded",
        gain.filter(known -> known.baseline().isEmpty())
            .map(recorded -> List.of(table(Figures.besideRecorded(outcome), 0)))
            .orElse(List.of()));
    page.put("anyBaselines", !outcome.baselines().isEmpty());
    page.put("chart", AllocationChart.model(outcome, plot));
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
  private static Map<String, Object> table(List<List<String>> cells, int charted) {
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
              row.subList(1, row.size())));
    }
    return Map.of("header", Figures.unbroken(cells.get(0)), "rows", rows);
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

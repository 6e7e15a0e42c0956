package io.gpusched.cli.report;

import io.gpusched.cluster.Gpu;
import io.gpusched.cluster.Node;
import io.gpusched.simulator.ReplayResult;
import io.gpusched.simulator.ReplayStats;
import io.gpusched.simulator.outcome.Outcome;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;

/**
 * The sentences and tables that the summary and the page share. A table's first row is its header.
 */
final class Figures {
  private static final int MAX_ROWS = 40;

  /** A table of how groups of jobs fared, with the figures behind its rows. */
  record Breakdown(String caption, List<List<String>> cells, List<ReplayStats> stats) {}

  private Figures() {}

  static String cluster(Outcome outcome) {
    return "%s, %s, %s; %s mode%s"
        .formatted(
            count(outcome.trace().nodes().size(), "node"),
            gpus(outcome.trace().nodes()),
            count(outcome.trace().jobs().size(), "workload"),
            outcome.mode(),
            outcome.devicePolicy().map(name -> "; devices chosen by " + name).orElse(""));
  }

  /** Returns a row for each policy, and then one for each baseline. */
  static List<List<String>> policies(Outcome outcome) {
    List<List<String>> rows = new ArrayList<>();
    rows.add(
        outcome.isTimed()
            ? List.of(
                "policy",
                "GPUs allocated",
                "started",
                "refused",
                "mean wait",
                "99% wait",
                "longest",
                "longest of 8+",
                "preemptions",
                "useful GPU-h",
                "lost GPU-h",
                "ends at")
            : List.of("policy", "GPUs allocated", "allocated", "refused"));
    Map<String, ReplayResult> results = new LinkedHashMap<>();
    outcome.runs().forEach(run -> results.put(run.policy(), run.result()));
    outcome.baselines().forEach((baseline, result) -> results.put(baseline.toString(), result));
    results.forEach(
        (name, result) -> {
          ReplayStats total = result.total();
          ReplayStats large = result.bySize().get(ReplayResult.LARGE);
          rows.add(
              List.of(
                      name,
                      percent(result.gpuAllocationPercent()),
                      count(total.allocated()),
                      count(total.refused()),
                      waitOf(total, total.meanWait()),
                      waitOf(total, total.waitPercentile(99)),
                      waitOf(total, total.waitPercentile(100)),
                      large == null ? "-" : time(large.waitPercentile(100)),
                      count(total.preemptions()),
                      hours(total.usefulGpuHours()),
                      hours(total.lostGpuHours()),
                      time(result.endTime()))
                  .subList(0, rows.get(0).size()));
        });
    return rows;
  }

  /**
   * Returns the chosen policy's figures by queue, and by size and by user where there are several.
   */
  static List<Breakdown> breakdowns(Outcome outcome) {
    ReplayResult result = outcome.chosen().result();
    List<Breakdown> all = new ArrayList<>();
    all.add(breakdown(outcome, "queue", "queue", result.byQueue()));
    if (result.bySize().size() > 1) {
      all.add(breakdown(outcome, "size", "GPUs", result.bySize()));
    }
    if (result.byUser().size() > 1) {
      all.add(breakdown(outcome, "user", "user", result.byUser()));
    }
    return all;
  }

  private static Breakdown breakdown(
      Outcome outcome, String noun, String heading, Map<String, ReplayStats> groups) {
    List<Map.Entry<String, ReplayStats>> busiest =
        groups.entrySet().stream()
            .sorted(Comparator.comparingInt(group -> -group.getValue().jobs()))
            .limit(MAX_ROWS)
            .sorted(Map.Entry.comparingByKey())
            .toList();
    List<List<String>> rows = new ArrayList<>();
    rows.add(
        outcome.isTimed()
            ? List.of(
                heading,
                "workloads",
                "refused",
                "mean wait",
                "99% wait",
                "longest",
                "backfills",
                "preemptions",
                "useful GPU-h",
                "lost GPU-h")
            : List.of(heading, "workloads", "refused"));
    for (Map.Entry<String, ReplayStats> group : busiest) {
      ReplayStats stats = group.getValue();
      rows.add(
          List.of(
                  group.getKey(),
                  count(stats.jobs()),
                  count(stats.refused()),
                  waitOf(stats, stats.meanWait()),
                  waitOf(stats, stats.waitPercentile(99)),
                  waitOf(stats, stats.waitPercentile(100)),
                  count(stats.backfills()),
                  count(stats.preemptions()),
                  hours(stats.usefulGpuHours()),
                  hours(stats.lostGpuHours()))
              .subList(0, rows.get(0).size()));
    }
    String caption =
        groups.size() > MAX_ROWS
            ? "The busiest " + MAX_ROWS + " of " + count(groups.size(), noun)
            : "By " + noun;
    return new Breakdown(
        caption + ", under " + outcome.chosen().policy(),
        rows,
        busiest.stream().map(Map.Entry::getValue).toList());
  }

  static String count(long number) {
    return String.format(Locale.ROOT, "%,d", number);
  }

  static String count(long number, String noun) {
    return count(number) + " " + noun + (number == 1 ? "" : "s");
  }

  static String percent(double percent) {
    return String.format(Locale.ROOT, "%.2f%%", percent);
  }

  /** Returns the two largest units, such as {@code 3h 05m}. */
  static String time(Duration time) {
    if (time.toDays() > 0) {
      return String.format(Locale.ROOT, "%dd %02dh", time.toDays(), time.toHoursPart());
    }
    if (time.toHours() > 0) {
      return String.format(Locale.ROOT, "%dh %02dm", time.toHours(), time.toMinutesPart());
    }
    return time.toMinutes() > 0
        ? String.format(Locale.ROOT, "%dm %02ds", time.toMinutes(), time.toSecondsPart())
        : time.toSeconds() + "s";
  }

  private static String hours(double hours) {
    return String.format(Locale.ROOT, "%,.1f", hours);
  }

  private static String waitOf(ReplayStats jobs, Duration wait) {
    return jobs.allocated() == 0 ? "-" : time(wait);
  }

  /** Counts cards and MIG instances apart, since an instance is only a part of a GPU. */
  static String gpus(List<Node> nodes) {
    List<Gpu> devices = nodes.stream().flatMap(node -> node.gpus().stream()).toList();
    long instances = devices.stream().filter(gpu -> gpu.migProfile().isPresent()).count();
    String cards = count(devices.size() - instances, "GPU");
    if (instances == 0) {
      return cards;
    }
    return (instances == devices.size() ? "" : cards + " and ") + count(instances, "MIG instance");
  }
}

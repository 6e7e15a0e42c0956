package io.gpusched.cli.report;

import io.gpusched.cluster.Gpu;
import io.gpusched.cluster.Node;
import io.gpusched.simulator.ReplayResult;
import io.gpusched.simulator.ReplayStats;
import io.gpusched.simulator.WaitComparison;
import io.gpusched.simulator.Waits;
import io.gpusched.simulator.outcome.Outcome;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.StringJoiner;

/**
 * The sentences and tables that the summary and the page share. A table's first row is its header.
 */
final class Figures {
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
    outcome
        .results()
        .forEach(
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
   * Returns a row of recorded waits, and one for each policy and baseline. A run that refused other
   * workloads than the row above has the recorded waits of its own workloads put before it.
   */
  static List<List<String>> besideRecorded(Outcome outcome) {
    List<List<String>> rows = new ArrayList<>();
    rows.add(List.of("waits", "mean", "median", "95%", "99%", "longest", "workloads"));
    List<String> recorded = List.of();
    for (Map.Entry<String, ReplayResult> run : outcome.results().entrySet()) {
      Optional<WaitComparison> both = outcome.besideRecorded(run.getValue());
      if (both.isPresent()) {
        List<String> before = waits("recorded", both.get().total().before());
        if (!before.equals(recorded)) {
          rows.add(before);
          recorded = before;
        }
        rows.add(waits(run.getKey(), both.get().total().after()));
      }
    }
    return rows;
  }

  private static List<String> waits(String name, Waits waits) {
    return List.of(
        name,
        time(waits.mean()),
        time(waits.percentile(50)),
        time(waits.percentile(95)),
        time(waits.percentile(99)),
        time(waits.percentile(100)),
        count(waits.count()));
  }

  /** Returns a sentence that counts the skipped rows by cause, or no text if there are none. */
  static String skipped(Outcome outcome) {
    StringJoiner causes = new StringJoiner(", ", "Rows skipped: ", "").setEmptyValue("");
    outcome.skippedRows().forEach((cause, rows) -> causes.add(count(rows) + " " + cause));
    return causes.toString();
  }

  /** Returns headings that a browser does not break at their hyphens. */
  static List<String> unbroken(List<String> headings) {
    return headings.stream().map(heading -> heading.replace('-', '\u2011')).toList();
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

  static String hours(double hours) {
    return String.format(Locale.ROOT, "%,.1f", hours);
  }

  static String waitOf(ReplayStats jobs, Duration wait) {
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

package io.gpusched.cli.report;

import io.gpusched.simulator.ReplayStats;
import io.gpusched.simulator.outcome.Outcome;
import io.gpusched.simulator.outcome.Run;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.Map;

/**
 * The sentences and tables that the summary and the page share. A table's first row is its header.
 */
final class Figures {
  private static final int MAX_QUEUES = 40;

  private Figures() {}

  static String cluster(Outcome outcome) {
    return "%s, %s, %s; %s mode%s"
        .formatted(
            count(outcome.trace().nodes().size(), "node"),
            count(outcome.trace().gpus(), "GPU"),
            count(outcome.trace().jobs().size(), "workload"),
            outcome.mode(),
            outcome.devicePolicy().map(name -> "; devices chosen by " + name).orElse(""));
  }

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
                "95% wait",
                "preemptions",
                "lost GPU-h",
                "ends at")
            : List.of("policy", "GPUs allocated", "allocated", "refused"));
    for (Run run : outcome.runs()) {
      ReplayStats total = run.result().total();
      rows.add(
          List.of(
                  run.policy(),
                  percent(run.result().gpuAllocationPercent()),
                  count(total.allocated()),
                  count(total.refused()),
                  time(total.meanWait()),
                  time(total.waitPercentile(95)),
                  count(total.preemptions()),
                  hours(total.lostGpuHours()),
                  time(run.result().endTime()))
              .subList(0, rows.get(0).size()));
    }
    return rows;
  }

  static List<List<String>> queues(Outcome outcome) {
    List<List<String>> rows = new ArrayList<>();
    rows.add(
        outcome.isTimed()
            ? List.of(
                "queue",
                "workloads",
                "refused",
                "mean wait",
                "95% wait",
                "longest",
                "backfills",
                "preemptions",
                "lost GPU-h")
            : List.of("queue", "workloads", "refused"));
    for (Map.Entry<String, ReplayStats> queue : busiestQueues(outcome)) {
      ReplayStats stats = queue.getValue();
      rows.add(
          List.of(
                  queue.getKey(),
                  count(stats.jobs()),
                  count(stats.refused()),
                  time(stats.meanWait()),
                  time(stats.waitPercentile(95)),
                  time(stats.waitPercentile(100)),
                  count(stats.backfills()),
                  count(stats.preemptions()),
                  hours(stats.lostGpuHours()))
              .subList(0, rows.get(0).size()));
    }
    return rows;
  }

  /** Returns the queues that the tables have room for, by path. */
  static List<Map.Entry<String, ReplayStats>> busiestQueues(Outcome outcome) {
    return outcome.chosen().result().byQueue().entrySet().stream()
        .sorted(Comparator.comparingInt(queue -> -queue.getValue().jobs()))
        .limit(MAX_QUEUES)
        .sorted(Map.Entry.comparingByKey())
        .toList();
  }

  static String queuesCaption(Outcome outcome) {
    int queues = outcome.chosen().result().byQueue().size();
    return (queues > MAX_QUEUES
            ? "The busiest " + MAX_QUEUES + " of " + count(queues, "queue")
            : "By queue")
        + ", under "
        + outcome.chosen().policy();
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
}

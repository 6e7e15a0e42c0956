package io.gpusched.cli.report;

import io.gpusched.simulator.ReplayResult;
import io.gpusched.simulator.ReplayStats;
import io.gpusched.simulator.WaitComparison;
import io.gpusched.simulator.outcome.Outcome;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import java.util.stream.Stream;

/**
 * How the jobs of each size, GPU model, queue or user fared under the chosen policy.
 *
 * @param heading what the first column holds
 * @param before the name of the waits that stand beside ours, if any do
 * @param groups sizes from small to large, and all others with the most workloads first
 */
record Breakdown(String noun, String heading, Optional<String> before, List<Group> groups) {
  /** One row. Where waits are compared, both sides count only the jobs that have both. */
  record Group(String name, ReplayStats stats, Optional<WaitComparison.Group> waits) {}

  /** Returns the breakdowns that have several groups, or else the one by queue. */
  static List<Breakdown> all(Outcome outcome, Optional<Gain> gain) {
    ReplayResult result = outcome.chosen().result();
    Breakdown queues =
        of("queue", "queue", result.byQueue(), gain, WaitComparison::byQueue).busiestFirst();
    List<Breakdown> several =
        Stream.of(
                of("size", "GPUs", result.bySize(), gain, WaitComparison::bySize),
                of("GPU model", "model", result.byModel(), gain, WaitComparison::byModel)
                    .busiestFirst(),
                queues,
                of("user", "user", result.byUser(), gain, WaitComparison::byUser).busiestFirst())
            .filter(breakdown -> breakdown.groups.size() > 1)
            .toList();
    return several.isEmpty() ? List.of(queues) : several;
  }

  private static Breakdown of(
      String noun,
      String heading,
      Map<String, ReplayStats> stats,
      Optional<Gain> gain,
      Function<WaitComparison, Map<String, WaitComparison.Group>> waitsBy) {
    Map<String, WaitComparison.Group> waits = gain.map(Gain::waits).map(waitsBy).orElse(Map.of());
    List<Group> groups = new ArrayList<>();
    stats.forEach(
        (name, jobs) -> groups.add(new Group(name, jobs, Optional.ofNullable(waits.get(name)))));
    return new Breakdown(noun, heading, gain.map(Gain::before), groups);
  }

  private Breakdown busiestFirst() {
    return new Breakdown(
        noun,
        heading,
        before,
        groups.stream().sorted(Comparator.comparingInt(group -> -group.stats.jobs())).toList());
  }

  /** Returns a caption for a table that shows at most so many rows. */
  String caption(int shown) {
    return groups.size() > shown
        ? "The busiest " + shown + " of " + Figures.count(groups.size(), noun)
        : "By " + noun;
  }

  /** The waits come first, so that a narrow screen shows them without scrolling. */
  List<String> header(boolean timed) {
    if (!timed) {
      return List.of(heading, "workloads", "refused");
    }
    List<String> waits =
        before
            .map(name -> List.of(name + " mean", "our mean", name + " 99%", "our 99%"))
            .orElse(List.of("mean wait", "99% wait", "longest"));
    return row(
        heading,
        waits,
        List.of("workloads", "refused", "backfills", "preemptions", "useful GPU-h", "lost GPU-h"));
  }

  List<String> cells(Group group, boolean timed) {
    ReplayStats stats = group.stats;
    if (!timed) {
      return List.of(group.name, Figures.count(stats.jobs()), Figures.count(stats.refused()));
    }
    List<String> waits =
        before.isEmpty()
            ? Stream.of(stats.meanWait(), stats.waitPercentile(99), stats.waitPercentile(100))
                .map(wait -> Figures.waitOf(stats, wait))
                .toList()
            : group
                .waits
                .map(
                    both ->
                        Stream.of(
                                both.before().mean(),
                                both.after().mean(),
                                both.before().percentile(99),
                                both.after().percentile(99))
                            .map(Figures::time)
                            .toList())
                .orElse(Collections.nCopies(4, "-"));
    return row(
        group.name,
        waits,
        List.of(
            Figures.count(stats.jobs()),
            Figures.count(stats.refused()),
            Figures.count(stats.backfills()),
            Figures.count(stats.preemptions()),
            Figures.hours(stats.usefulGpuHours()),
            Figures.hours(stats.lostGpuHours())));
  }

  private static List<String> row(String name, List<String> waits, List<String> counts) {
    return Stream.of(List.of(name), waits, counts).flatMap(List::stream).toList();
  }
}

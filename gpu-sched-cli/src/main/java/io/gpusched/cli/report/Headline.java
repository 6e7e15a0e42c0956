package io.gpusched.cli.report;

import static java.util.stream.Collectors.joining;

import io.gpusched.simulator.ReplayResult;
import io.gpusched.simulator.ReplayStats;
import io.gpusched.simulator.WaitComparison;
import io.gpusched.simulator.Waits;
import io.gpusched.simulator.outcome.Outcome;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import java.util.stream.Stream;

/** The top of the page, which says what the chosen policy would gain and what it would cost. */
final class Headline {
  private Headline() {}

  static Map<String, Object> model(Outcome outcome, Optional<Gain> gain) {
    ReplayStats total = outcome.chosen().result().total();
    List<Map<String, String>> cards = new ArrayList<>();
    if (gain.isPresent()) {
      WaitComparison.Group all = gain.get().waits().total();
      String before = gain.get().before();
      cards.add(wait("Mean wait", before, all, Waits::mean));
      cards.add(wait("Median wait", before, all, waits -> waits.percentile(50)));
      cards.add(wait("99% wait", before, all, waits -> waits.percentile(99)));
      WaitComparison.Group large = gain.get().waits().bySize().get(ReplayResult.LARGE);
      cards.add(
          large == null
              ? wait("Longest wait", before, all, waits -> waits.percentile(100))
              : wait("Mean for 8+ GPUs", before, large, Waits::mean));
    } else {
      cards.add(card("Mean wait", Figures.waitOf(total, total.meanWait()), "", "", ""));
      cards.add(card("99% wait", Figures.waitOf(total, total.waitPercentile(99)), "", "", ""));
    }
    double spent = total.usefulGpuHours() + total.lostGpuHours();
    cards.add(
        card(
            "Useful GPU-hours",
            Figures.hours(total.usefulGpuHours()),
            Figures.percent(outcome.chosen().result().gpuAllocationPercent())
                + " of GPUs allocated, on average",
            "",
            ""));
    cards.add(
        card(
            "Lost GPU-hours",
            Figures.hours(total.lostGpuHours()),
            Figures.count(total.preemptions(), "preemption"),
            Figures.percent(spent == 0 ? 0 : 100 * total.lostGpuHours() / spent) + " of GPU time",
            ""));
    return Map.of(
        "cards", cards,
        "verdict", gain.map(known -> verdict(outcome, known)).orElse(""),
        "losers", gain.map(Headline::losers).orElse(""),
        "refused", total.refused() == 0 ? "" : Figures.count(total.refused(), "workload"),
        "recorded", gain.filter(known -> known.baseline().isEmpty()).isPresent(),
        "standIn", gain.filter(known -> known.baseline().isPresent()).isPresent());
  }

  private static String verdict(Outcome outcome, Gain gain) {
    WaitComparison.Group all = gain.waits().total();
    return "Under %s the mean wait is %s, against %s %s. Of the same %s, %s would wait less and %s more."
        .formatted(
            outcome.chosen().policy(),
            Figures.time(all.after().mean()),
            Figures.time(all.before().mean()),
            gain.baseline().isEmpty() ? "as recorded" : "under EASY backfill",
            Figures.count(all.jobs(), "workload"),
            Figures.count(all.shorter()),
            Figures.count(all.longer()));
  }

  /** A gain on the whole may hide who pays for it. */
  private static String losers(Gain gain) {
    String parts =
        Stream.of(
                worseOff(gain.waits().byQueue(), "queue"), worseOff(gain.waits().byUser(), "user"))
            .flatMap(Optional::stream)
            .collect(joining(" and "));
    return parts.isEmpty() ? "" : "The mean wait would grow for " + parts + ".";
  }

  private static Optional<String> worseOff(Map<String, WaitComparison.Group> groups, String noun) {
    long count =
        groups.values().stream()
            .filter(group -> tone(group.before().mean(), group.after().mean()).equals("worse"))
            .count();
    return count == 0 || groups.size() < 2
        ? Optional.empty()
        : Optional.of(Figures.count(count) + " of " + Figures.count(groups.size(), noun));
  }

  private static Map<String, String> wait(
      String title,
      String beforeName,
      WaitComparison.Group group,
      Function<Waits, Duration> figure) {
    Duration before = figure.apply(group.before());
    Duration after = figure.apply(group.after());
    return card(
        title,
        Figures.time(after),
        beforeName + " " + Figures.time(before),
        Gain.change(before, after),
        tone(before, after));
  }

  /** Returns the style of a change in a wait. */
  static String tone(Duration before, Duration after) {
    return Gain.isSame(before, after) ? "" : after.compareTo(before) < 0 ? "better" : "worse";
  }

  private static Map<String, String> card(
      String title, String figure, String beside, String change, String tone) {
    return Map.of(
        "title", title, "figure", figure, "beside", beside, "change", change, "tone", tone);
  }
}

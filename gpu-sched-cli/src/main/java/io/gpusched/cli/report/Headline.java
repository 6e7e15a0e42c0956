package io.gpusched.cli.report;

import static java.util.stream.Collectors.joining;

import com.google.common.collect.Maps;
import io.gpusched.simulator.ReplayResult;
import io.gpusched.simulator.ReplayStats;
import io.gpusched.simulator.WaitComparison;
import io.gpusched.simulator.Waits;
import io.gpusched.simulator.outcome.Outcome;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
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
    Optional<Gain> fair = gain.filter(known -> known.waits().isFair());
    if (fair.isPresent()) {
      WaitComparison.Group all = fair.get().waits().total();
      String before = fair.get().before();
      cards.add(wait("Mean wait", before, all, Waits::mean));
      cards.add(wait("Median wait", before, all, waits -> waits.percentile(50)));
      cards.add(wait("99% wait", before, all, waits -> waits.percentile(99)));
      WaitComparison.Group large = fair.get().waits().bySize().get(ReplayResult.LARGE);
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
        "verdict", fair.map(known -> verdict(outcome, known)).orElse(""),
        "doubt", gain.map(Gain::doubt).orElse(""),
        "winners", fair.map(known -> changes(known, "better", "fall")).orElse(""),
        "losers", fair.map(known -> changes(known, "worse", "grow")).orElse(""),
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

  /** The mean of all hides who gains and who pays for it. */
  private static String changes(Gain gain, String tone, String verb) {
    Map<String, WaitComparison.Group> queues = changed(gain.waits().byQueue(), tone);
    String parts =
        Stream.of(
                share(queues, gain.waits().byQueue(), "queue"),
                share(changed(gain.waits().byUser(), tone), gain.waits().byUser(), "user"))
            .flatMap(Optional::stream)
            .collect(joining(" and "));
    String most =
        queues.entrySet().stream()
            .max(Comparator.comparing(queue -> difference(queue.getValue())))
            .map(
                queue ->
                    ", %s queue %s, from %s to %s"
                        .formatted(
                            queues.size() == 1 ? "in" : "most in",
                            queue.getKey(),
                            Figures.time(queue.getValue().before().mean()),
                            Figures.time(queue.getValue().after().mean())))
            .orElse("");
    return parts.isEmpty() ? "" : "The mean would %s for %s%s.".formatted(verb, parts, most);
  }

  private static Map<String, WaitComparison.Group> changed(
      Map<String, WaitComparison.Group> groups, String tone) {
    return groups.size() < 2
        ? Map.of()
        : Maps.filterValues(
            groups, group -> tone(group.before().mean(), group.after().mean()).equals(tone));
  }

  private static Duration difference(WaitComparison.Group group) {
    return group.after().mean().minus(group.before().mean()).abs();
  }

  private static Optional<String> share(Map<String, ?> some, Map<String, ?> all, String noun) {
    return some.isEmpty()
        ? Optional.empty()
        : Optional.of(Figures.count(some.size()) + " of " + Figures.count(all.size(), noun));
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

package io.gpusched.cli.report;

import io.gpusched.simulator.Baseline;
import io.gpusched.simulator.ReplayResult;
import io.gpusched.simulator.WaitComparison;
import io.gpusched.simulator.outcome.Outcome;
import java.time.Duration;
import java.util.Locale;
import java.util.Optional;

/**
 * The chosen policy's waits beside those that it is measured against.
 *
 * @param baseline the run that stands in for a record, if the trace has none
 */
record Gain(WaitComparison waits, Optional<ReplayResult> baseline) {
  /** Of the baselines, this is the most like the schedulers that clusters run today. */
  private static final Baseline STAND_IN = Baseline.EASY_BACKFILL;

  static Optional<Gain> overRecorded(Outcome outcome) {
    return outcome
        .besideRecorded(outcome.chosen().result())
        .map(waits -> new Gain(waits, Optional.empty()));
  }

  static Optional<Gain> overRecordedOrBaseline(Outcome outcome) {
    return overRecorded(outcome)
        .or(
            () ->
                Optional.ofNullable(outcome.baselines().get(STAND_IN))
                    .map(
                        before ->
                            new Gain(
                                WaitComparison.between(
                                    outcome.trace(), before, outcome.chosen().result()),
                                Optional.of(before)))
                    .filter(gain -> gain.waits.total().jobs() > 0));
  }

  /** Returns why shorter waits would be no gain, or no text. */
  String doubt() {
    return waits.isFair()
        ? ""
        : "These waits show no gain: the replay refused workloads with %s of the GPU-hours, and the others had their GPUs."
            .formatted(Figures.percent(waits.missingPercent()));
  }

  /** Returns a name for the other side that is short enough for a heading. */
  String before() {
    return baseline.isEmpty() ? "recorded" : "EASY";
  }

  /** Returns whether two waits differ by less than the report shows. */
  static boolean isSame(Duration before, Duration after) {
    return 200 * Math.abs(after.toSeconds() - before.toSeconds()) <= before.toSeconds();
  }

  /** Returns a change such as {@code 40% less}, or {@code 3.5 times as long}. */
  static String change(Duration before, Duration after) {
    double ratio = (double) after.toSeconds() / before.toSeconds();
    if (isSame(before, after)) {
      return "the same";
    }
    if (ratio >= 2) {
      return ratio >= 100
          ? Figures.time(after.minus(before)) + " more"
          : String.format(Locale.ROOT, "%.1f times as long", ratio);
    }
    // A wait that is not gone must not be rounded to 100% less.
    long percent =
        Math.min(ratio > 0 && ratio < 1 ? 99 : 100, Math.round(100 * Math.abs(ratio - 1)));
    return percent + (ratio < 1 ? "% less" : "% more");
  }
}

package io.gpusched.simulator;

import io.gpusched.check.Checks;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;

/** The waits of some jobs. Immutable once the run returns. */
public final class Waits {
  private final List<Duration> waits = new ArrayList<>();

  Waits() {}

  void add(Duration wait) {
    waits.add(wait);
  }

  void finish() {
    waits.sort(Comparator.naturalOrder());
  }

  /** Returns the number of jobs. */
  public int count() {
    return waits.size();
  }

  /** Returns the mean, or zero if there are no jobs. */
  public Duration mean() {
    return waits.stream()
        .reduce(Duration.ZERO, Duration::plus)
        .dividedBy(Math.max(1, waits.size()));
  }

  /**
   * Returns the shortest wait that {@code percent} of the jobs did not exceed, or zero if there are
   * no jobs. 50 gives the median and 100 the longest.
   *
   * @throws IllegalArgumentException if {@code percent} is not from 0 to 100
   */
  public Duration percentile(double percent) {
    if (!(percent >= 0 && percent <= 100)) {
      throw Checks.invalid("percent", "from 0 to 100", percent);
    }
    int rank = (int) Math.ceil(percent * waits.size() / 100);
    return waits.isEmpty() ? Duration.ZERO : waits.get(Math.max(0, rank - 1));
  }

  @Override
  public String toString() {
    return "%d jobs, mean wait %s".formatted(count(), mean());
  }
}

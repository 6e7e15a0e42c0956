package io.gpusched.core.ranking;

import org.jspecify.annotations.Nullable;

/**
 * What searches of a {@link NodeTree} have shown about one shape. Each says that no entry before
 * some place in the order had room at some time. A later search that stopped sooner does not undo
 * what an earlier one showed beyond, so the findings form steps: the further, the older.
 */
final class RuledOut {
  private static final int MOST_STEPS = 32;

  private record Step(double score, long order, long time, int steps, @Nullable Step further) {}

  private @Nullable Step nearest;

  /** Returns whether one place in the order, a score and a tie-break, comes before another. */
  static boolean precedes(double score, long order, double otherScore, long otherOrder) {
    return score != otherScore ? score > otherScore : order < otherOrder;
  }

  /** Records that, at this time, no entry before this place has room. */
  void add(double score, long order, long time) {
    Step further = beyond(score, order);
    if (further != null && further.time == time) {
      return;
    }
    nearest =
        further == null || further.steps == MOST_STEPS
            ? new Step(score, order, time, 1, null)
            : new Step(score, order, time, further.steps + 1, further);
  }

  /** Returns the latest time at which no entry up to and at this place had room, or else 0. */
  long timeAt(double score, long order) {
    Step step = beyond(score, order);
    return step == null ? 0 : step.time;
  }

  private @Nullable Step beyond(double score, long order) {
    Step step = nearest;
    while (step != null && !precedes(score, order, step.score, step.order)) {
      step = step.further;
    }
    return step;
  }
}

package io.gpusched.simulator;

import io.gpusched.core.baseline.ClassicScheduler;
import java.util.Locale;

/**
 * A classic scheduler to compare with. Each places on the fullest node that fits, never preempts,
 * and knows no queues, users or priorities. Work that asks for the same node labels and GPU models
 * forms one line, in order of submission.
 */
public enum Baseline {
  /** Nothing passes the first in a line. */
  STRICT_FIFO(ClassicScheduler.Passing.NOBODY),

  /** Whatever fits starts. */
  GREEDY(ClassicScheduler.Passing.ANYBODY),

  /**
   * The first in a line reserves the room that frees soonest. Others may start beside that room, or
   * in it if the time limits show that they will be gone.
   */
  EASY_BACKFILL(ClassicScheduler.Passing.BACKFILL);

  final ClassicScheduler.Passing passing;

  Baseline(ClassicScheduler.Passing passing) {
    this.passing = passing;
  }

  /** Returns its name in lower case, such as {@code strict-fifo}. */
  @Override
  public String toString() {
    return name().toLowerCase(Locale.ROOT).replace('_', '-');
  }
}

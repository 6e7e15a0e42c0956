package io.gpusched.core.pending;

import io.gpusched.core.ledger.QueueState;
import io.gpusched.core.preemption.Need;
import org.jspecify.annotations.Nullable;

/**
 * A leaf with many lines, which a queue's max may hold back all at once. They are then tested and
 * watched together, so a release costs the same however many users wait there.
 *
 * <p>The lines see no events meanwhile. When the max lets go, each has to look at the whole
 * cluster, but only once its turn comes. Usually the first to start takes the queue back to its
 * max.
 */
final class LeafAtMax extends Watcher {
  final QueueState leaf;

  /** The need that the max was last shown to rule out, or null if that may have changed. */
  @Nullable Need ruledOut;

  /** Whether the max held at the last test. */
  boolean held;

  /** How often it has let go. A line whose {@link Line#lookedAt} is less has missed events. */
  long openings;

  LeafAtMax(QueueState leaf) {
    this.leaf = leaf;
  }

  /** Returns what the leaf could want, given what its lines could. */
  Interest interest(Interest ofLines) {
    if (ruledOut != null && ruledOut.equals(ofLines.need())) {
      return ofLines.atMax();
    }
    return held || ofLines.oldestLook() < openings ? ofLines.woken() : ofLines;
  }
}

package io.gpusched.core.ledger;

import java.util.function.Predicate;

/**
 * The latest nodes on which room was freed, began to be vacated, or changed hands. Work that found
 * no room earlier can have gained only on these. Trials leave no trace here.
 */
public final class Openings {
  private static final int KEPT = 256;

  private final NodeState[] latest = new NodeState[KEPT];
  private long moment;

  Openings() {}

  /** Returns the present moment, for {@link #anyMatchSince}. */
  public long moment() {
    return moment;
  }

  /** Records a change that could matter on any node. */
  public void addEverywhere() {
    moment += KEPT + 1;
  }

  /**
   * Returns whether a node that has opened since a moment passes a test. If too much has happened
   * since then to tell, it returns true.
   */
  public boolean anyMatchSince(long earlier, Predicate<NodeState> test) {
    if (moment - earlier > KEPT) {
      return true;
    }
    for (long at = earlier; at < moment; at++) {
      if (test.test(latest[(int) (at % KEPT)])) {
        return true;
      }
    }
    return false;
  }

  void add(NodeState node) {
    latest[(int) (moment++ % KEPT)] = node;
  }

  void addNodesOf(Holding holding) {
    for (Booking booking : holding.bookings()) {
      add(booking.node());
    }
  }
}

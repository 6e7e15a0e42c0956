package io.gpusched.core.preemption;

import io.gpusched.core.ledger.Booking;
import io.gpusched.core.ledger.Demand;
import io.gpusched.core.ledger.Holding;
import io.gpusched.core.ledger.Ledger;
import io.gpusched.core.ledger.QueueState;
import io.gpusched.core.ledger.Tally;
import io.gpusched.core.ledger.Transaction;
import io.gpusched.core.placement.GangPlacer;
import java.util.Iterator;
import java.util.List;
import java.util.function.Predicate;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** What the parts of one search for victims share. */
record SearchContext(GangPlacer placer, Demand demand, Selection selection, Candidates candidates) {
  Ledger ledger() {
    return placer.ledger();
  }

  Transaction transaction() {
    return ledger().transaction();
  }

  /** Returns the placement, or a cheaper one, if the rules allow the selection with it. */
  @Nullable List<Booking> allowed(@Nullable List<Booking> bookings) {
    if (bookings == null || selection.isAllowedWith(Booking.charge(bookings))) {
      return bookings;
    }
    return demand.chargeVaries()
        ? placer.place(
            demand,
            placer.strategies().cheapest(),
            charge -> demand.leaf().limiting(charge) == null && selection.isAllowedWith(charge))
        : null;
  }

  /**
   * Lifts candidates from under each maximum that a charge would pass, until it passes none.
   *
   * @param admit decides whether each may be lifted
   * @return whether that was enough
   */
  boolean freeQuota(long[] charge, Predicate<Holding> admit) {
    for (QueueState queue = demand.leaf().limiting(charge);
        queue != null;
        queue = demand.leaf().limiting(charge)) {
      Iterator<Holding> under = candidates.under(queue);
      while (queue.equals(demand.leaf().limiting(charge))) {
        if (!under.hasNext()) {
          return false;
        }
        Holding holding = under.next();
        if (relieves(holding, queue, charge) && admit.test(holding)) {
          transaction().lift(holding);
        }
      }
    }
    return true;
  }

  private static boolean relieves(Holding holding, QueueState queue, long[] charge) {
    return IntStream.range(0, charge.length)
        .anyMatch(id -> Tally.get(holding.charge(), id) > 0 && queue.excess(charge, id) > 0);
  }
}

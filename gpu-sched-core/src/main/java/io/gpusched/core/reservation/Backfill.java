package io.gpusched.core.reservation;

import io.gpusched.core.ledger.Booking;
import io.gpusched.core.ledger.Demand;
import io.gpusched.core.ledger.ReservationState;
import io.gpusched.core.ledger.Transaction;
import io.gpusched.core.placement.GangPlacer;
import io.gpusched.core.placement.Proposal;
import io.gpusched.core.preemption.Need;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** Places work in room that is reserved for others. */
public final class Backfill {
  private Backfill() {}

  /** Returns a place in room that the workload's time limit gives back in time, or null. */
  public static @Nullable Proposal find(GangPlacer placer, Demand demand, Instant now) {
    Duration limit = demand.workload().timeLimit().orElse(null);
    // Lifting every lender is dear, and the lowest levels of the index count their room as free.
    boolean mayFit =
        limit != null
            && !placer.ledger().reservations().isEmpty()
            && placer
                .domainOf(demand)
                .levelsHolding(demand.leastRoom(), Need.NO_VICTIMS, false)
                .hasNext();
    return mayFit ? find(placer, demand, lender -> lender.admitsBackfill(limit, now)) : null;
  }

  /** Returns a place in the room of some reservations, with those that it needs, or null. */
  public static @Nullable Proposal find(
      GangPlacer placer, Demand demand, Predicate<ReservationState> mayBorrow) {
    Transaction transaction = placer.ledger().transaction();
    List<ReservationState> lenders =
        placer.ledger().reservations().stream()
            .filter(reservation -> !reservation.isLifted() && mayBorrow.test(reservation))
            .toList();
    if (lenders.isEmpty()) {
      return null;
    }
    try (Transaction.Trial trial = transaction.begin()) {
      lenders.forEach(transaction::lift);
      List<Booking> bookings = placer.place(demand);
      return bookings == null ? null : Proposal.around(bookings, lenders, placer);
    }
  }
}

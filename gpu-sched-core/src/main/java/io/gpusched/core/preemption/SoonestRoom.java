package io.gpusched.core.preemption;

import com.google.common.collect.Lists;
import io.gpusched.core.ledger.Booking;
import io.gpusched.core.ledger.Demand;
import io.gpusched.core.ledger.Grant;
import io.gpusched.core.ledger.Holding;
import io.gpusched.core.ledger.NodeState;
import io.gpusched.core.ledger.QueueState;
import io.gpusched.core.ledger.Transaction;
import io.gpusched.core.placement.GangPlacer;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Finds the room that frees soonest for a workload that reserves by waiting, with no victims. */
public final class SoonestRoom {
  /** Stopping work first, then work with a time limit by its end, then the rest oldest first. */
  private static final Comparator<Grant> BY_EXPECTED_END =
      Comparator.comparing((Grant grant) -> !grant.isStopping())
          .thenComparing(Grant::endsAt, Comparator.nullsLast(Comparator.naturalOrder()))
          .thenComparing(grant -> grant.allocation().startedAt())
          .thenComparing(Holding.OLDEST_FIRST);

  private SoonestRoom() {}

  /** Returns the room and the work to wait for, or null if other reservations leave none. */
  public static @Nullable Clearing find(
      GangPlacer placer, Demand demand, Instant now, Duration victimTimeout) {
    Transaction transaction = placer.ledger().transaction();
    List<Grant> ending =
        placer.ledger().grants().stream()
            .filter(grant -> !grant.isOverdue(now, victimTimeout))
            .sorted(BY_EXPECTED_END)
            .toList();
    try (Transaction.Trial trial = transaction.begin()) {
      // Looks for the shortest run of endings that makes room, in steps that grow and then halve.
      int tooFew = 0;
      int enough = ending.size() + 1;
      while (tooFew + 1 < enough) {
        int count = tooFew + Math.max(1, Math.min(tooFew, (enough - tooFew) / 2));
        int mark = transaction.mark();
        ending.subList(tooFew, count).forEach(transaction::lift);
        if (placer.probe(demand) == null) {
          tooFew = count;
        } else {
          enough = count;
          transaction.rollBackTo(mark);
        }
      }
      if (enough > ending.size()) {
        return null;
      }
      transaction.lift(ending.get(tooFew));
      List<Booking> bookings = placer.place(demand);
      return bookings == null
          ? null
          : inTheWay(placer, bookings, Lists.reverse(ending.subList(0, enough)));
    }
  }

  /**
   * Puts back, in order, each lifted holding that the bookings do not need, and returns the rest.
   */
  public static Clearing inTheWay(
      GangPlacer placer, List<Booking> bookings, List<? extends Holding> lifted) {
    Transaction transaction = placer.ledger().transaction();
    Set<NodeState> nodes = bookings.stream().map(Booking::node).collect(Collectors.toSet());
    long[] charge = Booking.charge(bookings);
    QueueState leaf = bookings.get(0).demand().leaf();
    List<Holding> needed = new ArrayList<>();
    for (Holding holding : lifted) {
      transaction.putBack(holding);
      boolean sharesNode =
          holding.bookings().stream().anyMatch(booking -> nodes.contains(booking.node()));
      if (leaf.limiting(charge) != null
          || (sharesNode && !placer.replicas().fitExactly(bookings))) {
        transaction.lift(holding);
        needed.add(holding);
      }
    }
    return new Clearing(bookings, needed);
  }
}

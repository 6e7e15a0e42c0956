package io.gpusched.core.reservation;

import io.gpusched.core.ledger.AllocationState;
import io.gpusched.core.ledger.Booking;
import io.gpusched.core.ledger.Demand;
import io.gpusched.core.ledger.Ledger;
import io.gpusched.core.ledger.Loan;
import io.gpusched.core.ledger.ReservationState;
import io.gpusched.core.ledger.ResourceIds;
import io.gpusched.core.ledger.Room;
import io.gpusched.core.ledger.Transaction;
import io.gpusched.core.placement.GangPlacer;
import io.gpusched.core.placement.Proposal;
import io.gpusched.core.preemption.Need;
import io.gpusched.core.preemption.NodeSelector;
import io.gpusched.core.preemption.Preemptor;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** Says who may start in room that is reserved by waiting, and on what terms. */
public final class Lending {
  private final GangPlacer placer;
  private final Ledger ledger;
  private final Preemptor borrower;
  private final Demand demand;
  private final @Nullable ReservationState own;

  /** Creates the rules for one workload, which may have a reservation of its own. */
  public Lending(GangPlacer placer, Preemptor borrower, @Nullable ReservationState own) {
    this.placer = placer;
    this.borrower = borrower;
    this.own = own;
    ledger = placer.ledger();
    demand = borrower.demand();
  }

  /** Returns whether it may start in a reservation's room on any terms. */
  public boolean mayEnter(ReservationState lender) {
    return mayEnterForGood(lender) || (lender.admitsProvisional() && borrower.mayBeProvisional());
  }

  /** Returns whether it may do so with no risk of being preempted for the owner. */
  public boolean mayEnterForGood(ReservationState lender) {
    return lender.isByWaiting()
        && (mayBackfill(lender)
            || goesBefore(lender)
            || (givesWay(lender) && !(lender.admitsProvisional() && borrower.mayBeProvisional())));
  }

  /** Returns the terms of a start in a reservation's room, or null if that reservation lapses. */
  public @Nullable Loan terms(ReservationState lender) {
    if (mayBackfill(lender)) {
      return Loan.BACKFILL;
    }
    if (givesWay(lender) && mayEnterForGood(lender)) {
      return null;
    }
    return lender.isLendable() && borrower.mayBeProvisional() && !goesBefore(lender)
        ? Loan.PROVISIONAL
        : Loan.OUTRIGHT;
  }

  /** Returns the reservations whose room it may reserve too, where no other room is left. */
  public List<ReservationState> overlappable() {
    boolean sharesQuota = demand.quota().isPartlyReserved();
    NodeSelector selector = NodeSelector.of(demand, demand.leastRoom(), ledger);
    return ledger.reservations().stream()
        .filter(
            other ->
                !other.isLifted()
                    && mayOverlap(other)
                    && (sharesQuota || selector.mayMatchAny(other)))
        .toList();
  }

  /** Returns the reservations that a repair goes before: those made by waiting, for new work. */
  public List<ReservationState> ofWaitingWork() {
    return ledger.reservations().stream()
        .filter(other -> other.isByWaiting() && !isRepair(other) && !other.equals(own))
        .toList();
  }

  private boolean mayOverlap(ReservationState other) {
    Demand owner = other.demand();
    if (!other.isByWaiting() || other.isStalled()) {
      return other.isStalled();
    }
    if (demand.isAnchored() || isRepair(other)) {
      return goesBefore(other);
    }
    return other.gathers()
        ? demand.isAheadOf(owner)
        : demand.leastCharge()[ResourceIds.GPU] >= owner.leastCharge()[ResourceIds.GPU]
            && (owner.size() < demand.size()
                || !owner.leastRoom().holds(demand.groups().get(0).shape().room()));
  }

  /**
   * Returns those of the other reservations that pass a test and keep something that it could use.
   */
  public List<ReservationState> lenders(Predicate<ReservationState> test) {
    List<ReservationState> lenders = new ArrayList<>();
    Room replica = demand.leastRoom();
    boolean sharesQuota = demand.quota().isPartlyReserved();
    NodeSelector selector = NodeSelector.of(demand, replica, ledger);
    for (ReservationState reservation : ledger.reservations()) {
      if (!reservation.equals(own)
          && test.test(reservation)
          && (sharesQuota
              || (mayKeepRoomFor(replica, reservation) && selector.mayMatchAny(reservation)))) {
        lenders.add(reservation);
      }
    }
    return lenders;
  }

  /** Returns a place in the room of some reservations, with those that it needs, or null. */
  public @Nullable Proposal placeIn(List<ReservationState> lenders) {
    try (Transaction.Trial trial = ledger.transaction().begin()) {
      lenders.forEach(ledger.transaction()::lift);
      List<Booking> bookings = lenders.isEmpty() ? null : placer.place(demand);
      return bookings == null ? null : Proposal.around(bookings, lenders, placer);
    }
  }

  /**
   * A reservation that gathers nothing leaves it to the order of service who gets its room. Only
   * the owner of a later one that gathers must not take it, since that owner skips the order.
   */
  private boolean givesWay(ReservationState lender) {
    return lender.isStalled()
        || (!lender.gathers() && !(gathers() && lender.demand().isAheadOf(demand)));
  }

  private boolean gathers() {
    return own != null && own.gathers();
  }

  private boolean mayBackfill(ReservationState lender) {
    return lender.admitsBackfill(demand.workload().timeLimit().orElse(null), borrower.now());
  }

  /**
   * A repair goes before all waiting work. Of two repairs, or two workloads that have both
   * reserved, the one that is ahead in line goes first.
   */
  private boolean goesBefore(ReservationState lender) {
    return demand.isAnchored() != isRepair(lender)
        ? demand.isAnchored()
        : (gathers() || demand.isAnchored()) && demand.isAheadOf(lender.demand());
  }

  private boolean isRepair(ReservationState reservation) {
    AllocationState running = ledger.allocations().latestOf(reservation.workload().id());
    return running != null && running.demand().equals(reservation.demand());
  }

  private boolean mayKeepRoomFor(Room replica, ReservationState reservation) {
    // The index counts a reservation made by preemption as taken, even for its own owner.
    if (!reservation.isByWaiting() || (own != null && !own.isByWaiting())) {
      return true;
    }
    for (Booking booking : reservation.bookings()) {
      if (booking.node().roomBelow(Need.NO_VICTIMS, false).holds(replica)) {
        return true;
      }
    }
    return false;
  }
}

package io.gpusched.core.ledger;

import io.gpusched.workload.Allocation;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.Iterator;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.NavigableSet;
import java.util.Set;
import java.util.TreeSet;
import org.jspecify.annotations.Nullable;

/**
 * The allocations and reservations of a ledger. Each change here keeps nodes, queues and indexes in
 * step, and emits the events that it causes. Each has an exact inverse, for rollbacks.
 */
final class Holdings {
  final AllocationIndex allocations = new AllocationIndex();
  final Set<ReservationState> reservations = new TreeSet<>(Holding.OLDEST_FIRST);
  private final Map<String, ReservationState> reservationsByOwner = new HashMap<>();
  private final Transaction transaction;

  /** The guaranteed leaves whose usage has changed since the borrowers were last found. */
  private final Set<QueueState> recharged = new LinkedHashSet<>();

  private long nextSerial;

  Holdings(Transaction transaction) {
    this.transaction = transaction;
  }

  /** Returns a serial above all so far. Only their order counts, so a gap leaves no trace. */
  long nextSerial() {
    return nextSerial;
  }

  @Nullable ReservationState reservationOf(String workloadId) {
    return reservations.isEmpty() ? null : reservationsByOwner.get(workloadId);
  }

  void add(AllocationState allocation) {
    allocation.released = false;
    allocations.add(allocation);
    enter(allocation);
  }

  /** Removes an allocation, which the reservations that waited for it then no longer do. */
  void remove(AllocationState allocation) {
    allocation.released = true;
    allocations.remove(allocation);
    leave(allocation);
    for (ReservationState reservation : allocation.awaitedBy()) {
      reservation.awaited.remove(allocation);
      reservation.provisional.remove(allocation);
      awaitedChanged(reservation);
    }
    transaction.emit(new Event.AllocationChanged(allocation, allocation.isStopping()));
  }

  void update(AllocationState allocation, Allocation value) {
    boolean wasStopping = allocation.isStopping();
    charge(allocation, -1);
    allocations.update(allocation, value);
    charge(allocation, 1);
    if (allocation.isStopping() != wasStopping) {
      allocation.withExtensions().forEach(this::announceRoomOf);
      transaction.emit(new Event.UsageRose(allocation.demand()));
      // An extension that was stopping already has as long as its base from now on.
      allocation.withExtensions().forEach(part -> part.awaitedBy().forEach(this::awaitedChanged));
    }
    transaction.emit(new Event.AllocationChanged(allocation, wasStopping));
  }

  /** Gives an allocation more replicas, or fewer. */
  void setBookings(AllocationState allocation, List<Booking> bookings) {
    announceRoomOf(allocation);
    Set<Booking> before = new LinkedHashSet<>(allocation.bookings());
    charge(allocation, -1);
    allocation.setBookings(bookings);
    charge(allocation, 1);
    for (Booking booking : bookings) {
      if (!before.remove(booking)) {
        booking.setOwner(allocation);
        booking.node().add(booking);
        booking.node().holdingsChanged();
        transaction.emit(new Event.UsageRose(allocation.demand()));
      }
    }
    before.forEach(booking -> booking.node().remove(booking));
    update(
        allocation,
        allocation.value().toBuilder().assignments(Booking.assignments(bookings)).build());
    allocation.awaitedBy().forEach(this::awaitedChanged);
  }

  void add(ReservationState reservation) {
    reservations.add(reservation);
    reservationsByOwner.put(reservation.workload().id(), reservation);
    reservation.updateTerms();
    reservation.awaited.forEach(allocation -> allocation.setAwaitedBy(reservation, true));
    enter(reservation);
    reservation.awaited.forEach(this::awaitersChanged);
    transaction.emit(new Event.ReservationChanged(reservation));
  }

  void remove(ReservationState reservation) {
    reservations.remove(reservation);
    reservationsByOwner.remove(reservation.workload().id());
    reservation.awaited.forEach(allocation -> allocation.setAwaitedBy(reservation, false));
    leave(reservation);
    reservation.awaited.forEach(this::awaitersChanged);
    transaction.emit(new Event.ReservationChanged(reservation));
  }

  /** Has a reservation wait for one more allocation, or no longer if the loan is null. */
  void setLoan(ReservationState reservation, AllocationState allocation, @Nullable Loan loan) {
    if (loan == null) {
      reservation.awaited.remove(allocation);
      reservation.provisional.remove(allocation);
    } else {
      reservation.awaited.add(allocation);
    }
    if (loan == Loan.PROVISIONAL) {
      reservation.provisional.add(allocation);
    }
    allocation.setAwaitedBy(reservation, loan != null);
    awaitersChanged(allocation);
    awaitedChanged(reservation);
  }

  /** Says that a holding's room and quota may be open to work that could not have them before. */
  void announceRoomOf(Holding holding) {
    NodeState last = null;
    for (Booking booking : holding.bookings()) {
      if (!booking.node().equals(last)) {
        last = booking.node();
        last.holdingsChanged();
        transaction.emit(new Event.RoomFreed(last));
      }
    }
    transaction.emit(new Event.UsageFell(holding.demand()));
  }

  /** Charges a holding to its queues if {@code sign} is 1, and undoes that if it is -1. */
  void charge(Holding holding, int sign) {
    QueueState leaf = holding.demand().leaf();
    holding.chargeScopes(sign);
    if (leaf.hasGuarantee() && leaf.borrows() != leaf.knownToBorrow) {
      recharged.add(leaf);
    }
  }

  void findBorrowers() {
    for (Iterator<QueueState> each = recharged.iterator(); each.hasNext(); each.remove()) {
      QueueState leaf = each.next();
      if (leaf.borrows() != leaf.knownToBorrow) {
        leaf.knownToBorrow = leaf.borrows();
        for (Map<QueueState, NavigableSet<AllocationState>> byLeaf :
            allocations.preemptible().values()) {
          for (Holding holding : byLeaf.getOrDefault(leaf, Collections.emptyNavigableSet())) {
            holding.bookings().forEach(booking -> booking.node().holdingsChanged());
          }
        }
      }
    }
  }

  void queuesReplaced() {
    recharged.clear();
    allocations.queuesReplaced();
    List<Holding> all = new ArrayList<>();
    allocations.all().forEach(allocation -> all.addAll(allocation.withExtensions()));
    all.addAll(reservations);
    for (Holding holding : all) {
      holding.setBookings(holding.bookings()); // The new tree may count other GPU models.
      charge(holding, 1);
    }
  }

  void awaitedChanged(ReservationState reservation) {
    reservation.demand().scopes().forEach(scope -> scope.reservationChanged(reservation));
    if (reservation.updateTerms()) {
      announceRoomOf(reservation);
    } else if (reservation.isByWaiting()) {
      // The quota that is kept for it depends on what it waits for.
      transaction.emit(new Event.UsageFell(reservation.demand()));
    }
    transaction.emit(new Event.ReservationChanged(reservation));
  }

  /** What is kept beside an allocation depends on who waits for it, wherever their own room is. */
  private void awaitersChanged(AllocationState allocation) {
    allocation
        .demand()
        .scopes()
        .forEach(scope -> allocation.awaitedBy().forEach(scope::reservationChanged));
    allocation.bookings().forEach(booking -> booking.node().refreshReserved());
    announceRoomOf(allocation);
  }

  private void enter(Holding holding) {
    nextSerial = Math.max(nextSerial, holding.serial + 1);
    for (Booking booking : holding.bookings()) {
      booking.setOwner(holding);
      booking.node().add(booking);
      booking.node().holdingsChanged();
    }
    charge(holding, 1);
    transaction.emit(new Event.UsageRose(holding.demand()));
  }

  private void leave(Holding holding) {
    charge(holding, -1);
    holding.bookings().forEach(booking -> booking.node().remove(booking));
    announceRoomOf(holding);
  }
}

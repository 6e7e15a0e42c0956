package io.gpusched.core.ledger;

import io.gpusched.workload.Allocation;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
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
      awaitedChanged(reservation);
    }
    transaction.emit(new Event.AllocationChanged(allocation, allocation.isStopping()));
  }

  void update(AllocationState allocation, Allocation value) {
    boolean wasStopping = allocation.isStopping();
    allocation.demand().leaf().charge(allocation, -1);
    allocations.update(allocation, value);
    allocation.demand().leaf().charge(allocation, 1);
    if (allocation.isStopping() != wasStopping) {
      announceRoomOf(allocation);
      transaction.emit(new Event.UsageRose(allocation.demand().leaf()));
      allocation.awaitedBy().forEach(this::awaitedChanged);
    }
    transaction.emit(new Event.AllocationChanged(allocation, wasStopping));
  }

  /** Takes one replica out of an allocation. Only the host does this, so it has no inverse. */
  void shrink(AllocationState allocation, Booking booking) {
    announceRoomOf(allocation);
    List<Booking> rest = new ArrayList<>(allocation.bookings());
    rest.remove(booking);
    allocation.demand().leaf().charge(allocation, -1);
    allocation.setBookings(rest);
    allocation.demand().leaf().charge(allocation, 1);
    booking.node().remove(booking);
    update(
        allocation, allocation.value().toBuilder().assignments(Booking.assignments(rest)).build());
    allocation.awaitedBy().forEach(this::awaitedChanged);
  }

  void add(ReservationState reservation) {
    reservations.add(reservation);
    reservationsByOwner.put(reservation.workload().id(), reservation);
    reservation.updateDueTime();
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

  /** Has a reservation wait for one more allocation, or no longer. */
  void setAwaited(ReservationState reservation, AllocationState allocation, boolean awaited) {
    if (awaited) {
      reservation.awaited.add(allocation);
    } else {
      reservation.awaited.remove(allocation);
    }
    allocation.setAwaitedBy(reservation, awaited);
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
    transaction.emit(new Event.UsageFell(holding.demand().leaf()));
  }

  private void awaitedChanged(ReservationState reservation) {
    if (reservation.updateDueTime()) {
      announceRoomOf(reservation); // A due time opens it to backfill.
    }
    transaction.emit(new Event.ReservationChanged(reservation));
  }

  /** What is kept beside an allocation depends on who waits for it, wherever their own room is. */
  private void awaitersChanged(AllocationState allocation) {
    allocation.demand().leaf().forgetReserved();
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
    holding.demand().leaf().charge(holding, 1);
    transaction.emit(new Event.UsageRose(holding.demand().leaf()));
  }

  private void leave(Holding holding) {
    holding.demand().leaf().charge(holding, -1);
    holding.bookings().forEach(booking -> booking.node().remove(booking));
    announceRoomOf(holding);
  }
}

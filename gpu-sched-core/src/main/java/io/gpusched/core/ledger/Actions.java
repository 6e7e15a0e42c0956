package io.gpusched.core.ledger;

import io.gpusched.placement.Reason;
import io.gpusched.workload.Allocation;
import io.gpusched.workload.AllocationId;
import io.gpusched.workload.Workload;
import java.time.Instant;
import java.util.List;

/**
 * What a scheduler can do to a ledger: allocate, preempt, reserve and cancel. Each is a step of the
 * open transaction, and can be rolled back. The bookings must have passed the fit test.
 */
public final class Actions {
  private final Holdings holdings;
  private final Transaction transaction;
  private long starts;

  Actions(Holdings holdings, Transaction transaction) {
    this.holdings = holdings;
    this.transaction = transaction;
  }

  /**
   * Starts a workload, which ends any reservation that it has.
   *
   * @param lenders the reservations whose room it backfills, which then wait for it too
   */
  public void allocate(
      List<Booking> bookings,
      boolean fromReservation,
      List<ReservationState> lenders,
      Instant now) {
    Workload workload = bookings.get(0).demand().workload();
    Allocation value =
        Allocation.builder(newId(workload, now), workload, now)
            .assignments(Booking.assignments(bookings))
            .build();
    AllocationState allocation = new AllocationState(value, bookings, holdings.nextSerial());
    allocation.tentative = lenders.isEmpty();
    holdings.add(allocation);
    transaction.onRollback(() -> holdings.remove(allocation));
    for (ReservationState lender : lenders) {
      holdings.setAwaited(lender, allocation, true);
      transaction.onRollback(() -> holdings.setAwaited(lender, allocation, false));
    }
    transaction.record(new Step.Allocate(allocation, value, fromReservation, !lenders.isEmpty()));
    ReservationState own = holdings.reservationOf(workload.id());
    if (own != null) {
      cancel(own, Reason.STARTED);
    }
  }

  /** Tells a victim to stop, or takes it back at once if the host has yet to hear that it runs. */
  public void preempt(AllocationState victim, Workload preemptor, Instant now) {
    if (victim.tentative) {
      holdings.remove(victim);
      transaction.onRollback(() -> holdings.add(victim));
      transaction.record(new Step.TakeBack(victim));
    } else {
      Allocation running = victim.value();
      holdings.update(victim, running.toBuilder().stoppingSince(now).build());
      transaction.onRollback(() -> holdings.update(victim, running));
      transaction.record(new Step.Preempt(victim.value(), preemptor));
    }
  }

  /** Reserves room for a workload, in place of any reservation that it has. */
  public ReservationState reserve(
      List<Booking> bookings, List<AllocationState> awaited, boolean byWaiting, Instant now) {
    ReservationState old = holdings.reservationOf(bookings.get(0).demand().workload().id());
    if (old != null) {
      cancel(old, Reason.REPLACED);
    }
    ReservationState reservation =
        new ReservationState(bookings, holdings.nextSerial(), byWaiting, now);
    for (AllocationState allocation : awaited) {
      reservation.awaited.add(allocation);
      if (allocation.tentative) {
        allocation.tentative = false;
        transaction.onRollback(() -> allocation.tentative = true);
      }
    }
    holdings.add(reservation);
    transaction.onRollback(() -> holdings.remove(reservation));
    transaction.record(new Step.Reserve(reservation.value()));
    return reservation;
  }

  public void cancel(ReservationState reservation, Reason reason) {
    transaction.record(new Step.Cancel(reservation.value(), reason));
    holdings.remove(reservation);
    transaction.onRollback(() -> holdings.add(reservation));
  }

  /** The time in an id keeps it apart from the ids that were given before a restart. */
  private AllocationId newId(Workload workload, Instant now) {
    long before = starts;
    transaction.onRollback(() -> starts = before);
    AllocationId id;
    do {
      id = AllocationId.of(workload.id() + '@' + now.toEpochMilli() + '.' + ++starts);
    } while (holdings.allocations.get(id) != null);
    return id;
  }
}

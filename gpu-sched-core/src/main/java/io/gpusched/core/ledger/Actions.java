package io.gpusched.core.ledger;

import io.gpusched.placement.Reason;
import io.gpusched.workload.Allocation;
import io.gpusched.workload.AllocationId;
import io.gpusched.workload.Workload;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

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
   * @param loans the reservations in whose room it starts, which then wait for it too
   */
  public void allocate(
      List<Booking> placed,
      boolean fromReservation,
      Map<ReservationState, Loan> loans,
      Instant now) {
    List<Booking> bookings = ofOriginal(placed);
    Demand demand = bookings.get(0).demand();
    Workload workload = demand.workload();
    Allocation value =
        Allocation.builder(newId(workload, now), workload, now)
            .assignments(Booking.assignments(bookings))
            .provisional(loans.containsValue(Loan.PROVISIONAL))
            .earlierPreemptions(demand.seniority().preemptions())
            .build();
    AllocationState allocation = new AllocationState(value, bookings, holdings.nextSerial());
    allocation.tentative = loans.isEmpty();
    holdings.add(allocation);
    transaction.onRollback(() -> holdings.remove(allocation));
    for (Map.Entry<ReservationState, Loan> loan : loans.entrySet()) {
      holdings.setLoan(loan.getKey(), allocation, loan.getValue());
      transaction.onRollback(() -> holdings.setLoan(loan.getKey(), allocation, null));
    }
    transaction.record(
        new Step.Allocate(allocation, value, fromReservation, loans.containsValue(Loan.BACKFILL)));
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
      transaction.record(new Step.Preempt(victim.demand(), victim.value(), preemptor));
    }
  }

  /**
   * Reserves room for a workload, in place of any reservation that it has.
   *
   * @param provisional says which of the awaited work the owner may preempt
   * @param waiting null if it is made by preemption
   */
  public ReservationState reserve(
      List<Booking> placed,
      List<AllocationState> awaited,
      Predicate<AllocationState> provisional,
      ReservationState.@Nullable Waiting waiting,
      Instant now) {
    List<Booking> bookings = ofOriginal(placed);
    ReservationState old = holdings.reservationOf(bookings.get(0).demand().workload().id());
    if (old != null) {
      cancel(old, Reason.REPLACED);
    }
    ReservationState reservation =
        new ReservationState(bookings, holdings.nextSerial(), waiting, now);
    for (AllocationState allocation : awaited) {
      reservation.awaited.add(allocation);
      if (provisional.test(allocation)) {
        reservation.provisional.add(allocation);
      }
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

  /** Marks a reservation as stalled, or as making progress again. It is never part of a preview. */
  public void setStalled(ReservationState reservation, boolean stalled, Instant since) {
    reservation.stalled = stalled;
    reservation.lastProgress = since;
    holdings.awaitedChanged(reservation);
  }

  /** A search may have placed a variant of the demand, which does not outlast it. */
  private static List<Booking> ofOriginal(List<Booking> bookings) {
    Demand demand = bookings.get(0).demand();
    return demand.isVariant()
        ? bookings.stream().map(booking -> booking.copyFor(demand.original())).toList()
        : bookings;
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

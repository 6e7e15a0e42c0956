package io.gpusched.core.ledger;

import com.google.common.collect.LinkedListMultimap;
import com.google.common.collect.ListMultimap;
import com.google.common.collect.Maps;
import com.google.common.collect.Multimaps;
import io.gpusched.placement.Reason;
import io.gpusched.workload.Allocation;
import io.gpusched.workload.AllocationId;
import io.gpusched.workload.Assignment;
import io.gpusched.workload.Workload;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * What a scheduler can do to a ledger: allocate, grow, preempt, shrink, reserve and cancel. Each is
 * a step of the open transaction, and can be rolled back. The bookings must have passed the fit
 * test.
 */
public final class Actions {
  private final Holdings holdings;
  private final Transaction transaction;
  long starts;

  Actions(Holdings holdings, Transaction transaction) {
    this.holdings = holdings;
    this.transaction = transaction;
  }

  /**
   * Starts a workload, or the replicas that it lacks if it runs, and ends any reservation that it
   * has.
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
    AllocationState running = holdings.allocations.latestOf(demand.workload().id());
    // A preview may use the id of work that runs, but then has a demand of its own, and all of
    // that.
    if (running != null && (running.demand().equals(demand) || bookings.size() < demand.size())) {
      repair(running, bookings, loans);
    } else {
      start(bookings, fromReservation, loans, now);
    }
    ReservationState own = holdings.reservationOf(demand.workload().id());
    if (own != null) {
      cancel(own, Reason.STARTED);
    }
  }

  private void start(
      List<Booking> bookings,
      boolean fromReservation,
      Map<ReservationState, Loan> loans,
      Instant now) {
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
    add(allocation);
    lend(allocation, loans);
    transaction.record(
        new Step.Allocate(allocation, value, fromReservation, loans.containsValue(Loan.BACKFILL)));
  }

  private void repair(
      AllocationState base, List<Booking> added, Map<ReservationState, Loan> loans) {
    List<Booking> before = base.bookings();
    List<Booking> minimum = new ArrayList<>(copies(added, base.demand()));
    transaction.started(minimum);
    List<Booking> standIn = new ArrayList<>();
    before.forEach(
        booking -> (base.workload().needs(booking.replica()) ? minimum : standIn).add(booking));
    minimum.sort(Comparator.comparingInt(Booking::replica));
    holdings.setBookings(base, minimum);
    transaction.onRollback(() -> holdings.setBookings(base, before));
    if (!standIn.isEmpty()) {
      AllocationState step = base.extendedBy(standIn.stream().map(Booking::unowned).toList(), null);
      add(step);
      base.awaitedBy().forEach(owner -> lend(step, Map.of(owner, Loan.OUTRIGHT)));
    }
    lend(base, Maps.filterKeys(loans, lender -> !lender.awaited.contains(base)));
    transaction.record(new Step.Grow(base, base.whole(), Booking.assignments(added), true));
  }

  /**
   * Stops victims, given oldest first. So a base comes before the extensions that it takes along.
   */
  public void stop(List<AllocationState> victims, Workload preemptor, Instant now) {
    ListMultimap<AllocationState, AllocationState> shrinking = LinkedListMultimap.create();
    for (AllocationState victim : victims) {
      if (!victim.isStopping() && victim.isExtension()) {
        shrinking.put(victim.base(), victim);
      } else if (!victim.isStopping()) {
        preempt(victim, preemptor, false, now);
      }
    }
    Multimaps.asMap(shrinking).values().forEach(steps -> shrink(steps, preemptor, now));
  }

  private void add(AllocationState allocation) {
    holdings.add(allocation);
    transaction.started(allocation.bookings());
    transaction.onRollback(() -> holdings.remove(allocation));
  }

  private void lend(AllocationState allocation, Map<ReservationState, Loan> loans) {
    for (Map.Entry<ReservationState, Loan> loan : loans.entrySet()) {
      holdings.setLoan(loan.getKey(), allocation, loan.getValue());
      transaction.onRollback(() -> holdings.setLoan(loan.getKey(), allocation, null));
    }
  }

  /** Adds one step to an elastic workload. Call {@link #grown} after the last. */
  public AllocationState extend(AllocationState base, List<Booking> placed) {
    AllocationState extension = base.extendedBy(ofOriginal(placed), null);
    add(extension);
    return extension;
  }

  /** Records some extensions of one base as one step. */
  public void grown(List<AllocationState> extensions) {
    AllocationState base = extensions.get(0).base();
    announce(base);
    transaction.record(new Step.Grow(base, base.whole(), assignmentsOf(extensions), false));
  }

  /** Tells a victim to stop, or takes it back at once if the host has yet to hear that it runs. */
  public void preempt(AllocationState victim, Workload preemptor, boolean isMove, Instant now) {
    if (victim.tentative) {
      holdings.remove(victim);
      transaction.onRollback(() -> holdings.add(victim));
      transaction.record(new Step.TakeBack(victim));
    } else {
      stop(victim.withExtensions(), now);
      transaction.record(new Step.Preempt(victim.demand(), victim.whole(), preemptor, isMove));
    }
  }

  /** Tells some extensions of one base to stop. */
  public void shrink(List<AllocationState> extensions, Workload preemptor, Instant now) {
    AllocationState base = extensions.get(0).base();
    stop(extensions, now);
    transaction.record(new Step.Shrink(base, base.whole(), assignmentsOf(extensions), preemptor));
  }

  private void stop(List<AllocationState> parts, Instant now) {
    for (AllocationState part : parts) {
      Allocation running = part.value();
      if (!running.isStopping()) {
        holdings.update(part, running.toBuilder().stoppingSince(now).build());
        transaction.onRollback(() -> holdings.update(part, running));
      }
    }
  }

  /** Has the host hear of a start, which then can no longer be taken back. */
  private void announce(AllocationState allocation) {
    if (allocation.tentative) {
      allocation.tentative = false;
      transaction.onRollback(() -> allocation.tentative = true);
    }
  }

  private static List<Assignment> assignmentsOf(List<AllocationState> extensions) {
    return extensions.stream()
        .sorted(Holding.OLDEST_FIRST)
        .flatMap(extension -> extension.value().assignments().stream())
        .toList();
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
      reservation.awaited.addAll(allocation.withExtensions());
      if (provisional.test(allocation)) {
        reservation.provisional.addAll(allocation.withExtensions());
      }
      announce(allocation);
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

  /** A search may have placed a variant or a part of the demand, which does not outlast it. */
  private static List<Booking> ofOriginal(List<Booking> bookings) {
    Demand demand = bookings.get(0).demand();
    return !demand.equals(demand.original()) ? copies(bookings, demand.original()) : bookings;
  }

  private static List<Booking> copies(List<Booking> bookings, Demand demand) {
    return bookings.stream().map(booking -> booking.copyFor(demand)).toList();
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

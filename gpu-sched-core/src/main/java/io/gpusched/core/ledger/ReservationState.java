package io.gpusched.core.ledger;

import com.google.common.collect.Comparators;
import com.google.common.collect.Iterables;
import com.google.common.collect.Sets;
import io.gpusched.workload.AllocationId;
import io.gpusched.workload.Reservation;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Set;
import java.util.SortedSet;
import java.util.TreeSet;
import org.jspecify.annotations.Nullable;

/** The room of a reservation. */
public final class ReservationState extends Holding {
  /**
   * How a reservation that was made by waiting keeps its room.
   *
   * @param lendable whether its owner may preempt provisional work, and so can let that in
   * @param gathers whether it keeps free GPUs, or waits for several workloads. If not, the end of
   *     one frees all that it needs, and its owner takes turns with others for that
   */
  public record Waiting(boolean lendable, boolean gathers) {}

  /** What decides who may start in its room, of all that can change. */
  private record Terms(@Nullable Instant dueAt, boolean admitsProvisional, boolean isStalled) {}

  private final @Nullable Waiting waiting;

  /** The allocations that must leave first. */
  final SortedSet<AllocationState> awaited = new TreeSet<>(OLDEST_FIRST);

  /** Those of them that its owner may preempt. */
  final SortedSet<AllocationState> provisional = new TreeSet<>(OLDEST_FIRST);

  private Terms terms = new Terms(null, false, false);
  Instant lastProgress;
  boolean stalled;

  /** Creates one that was made by waiting, or by preemption if that is null. */
  ReservationState(List<Booking> bookings, long serial, @Nullable Waiting waiting, Instant now) {
    super(bookings, Instant.MAX, serial, -1);
    this.waiting = waiting;
    lastProgress = now;
  }

  /** Returns it as the host sees it. */
  public Reservation value() {
    Reservation.Builder reservation =
        Reservation.builder(workload())
            .assignments(Booking.assignments(bookings()))
            .waitsFor(ids(awaited))
            .provisional(ids(provisional))
            .byWaiting(isByWaiting());
    return (terms.dueAt == null ? reservation : reservation.dueAt(terms.dueAt)).build();
  }

  public boolean isByWaiting() {
    return waiting != null;
  }

  /** Returns the allocations that must leave first, oldest first. Callers must not change it. */
  public Set<AllocationState> awaited() {
    return awaited;
  }

  /** Returns those of them that leave by themselves, and not along with an awaited base. */
  public Iterable<AllocationState> awaitedByThemselves() {
    return Iterables.filter(awaited, work -> !work.isExtension() || !awaited.contains(work.base()));
  }

  /** Returns those that its owner may preempt, oldest first. Callers must not change it. */
  public Set<AllocationState> provisional() {
    return provisional;
  }

  /** Returns the work whose end it depends on: provisional work only if there is no other. */
  public Set<AllocationState> obstacles() {
    return awaited.size() > provisional.size() ? Sets.difference(awaited, provisional) : awaited;
  }

  /** Returns the bookings of its room, and of the provisional work that its owner could free. */
  public Iterable<Booking> bookingsInReach() {
    return Iterables.concat(
        bookings(), Iterables.concat(Iterables.transform(provisional, Holding::bookings)));
  }

  /** Returns when the room is sure to be free, or null if that is not known. */
  public @Nullable Instant dueAt() {
    return terms.dueAt;
  }

  /** Returns whether work with this time limit would give the room back in time. */
  public boolean admitsBackfill(@Nullable Duration timeLimit, Instant now) {
    return terms.dueAt != null && timeLimit != null && !now.plus(timeLimit).isAfter(terms.dueAt);
  }

  /** Returns whether its owner could preempt provisional work. */
  public boolean isLendable() {
    return waiting != null && waiting.lendable;
  }

  /**
   * Returns whether it lets provisional work in, which it does while it must wait for other work.
   */
  public boolean admitsProvisional() {
    return isLendable() && awaited.size() > provisional.size();
  }

  /**
   * Returns whether it keeps its room from all other work, whoever is first in the order of
   * service.
   */
  public boolean gathers() {
    return waiting == null || waiting.gathers;
  }

  /** Returns whether none of the work that it waits for has ended for a long time. */
  public boolean isStalled() {
    return stalled;
  }

  /** Returns whether it may lapse for work that needs its room and cannot borrow that. */
  public boolean mayGiveWay() {
    return stalled || !gathers();
  }

  /** Returns when it was made, or when one of its {@link #obstacles} last ended. */
  public Instant lastProgress() {
    return lastProgress;
  }

  @Override
  public long tier() {
    return isByWaiting() ? NO_VICTIM : super.tier();
  }

  @Override
  public boolean isSettled() {
    return !isByWaiting();
  }

  @Override
  boolean concernsReservations() {
    return true;
  }

  /** Follows a change in what it waits for, and returns whether it lends on other terms now. */
  boolean updateTerms() {
    Terms before = terms;
    terms = new Terms(isByWaiting() ? lastEnd() : null, admitsProvisional(), stalled);
    return isByWaiting() && !terms.equals(before);
  }

  private @Nullable Instant lastEnd() {
    Instant last = null;
    for (AllocationState allocation : Sets.difference(awaited, provisional)) {
      Instant end = allocation.endsAt();
      if (end == null) {
        return null;
      }
      last = last == null ? end : Comparators.max(last, end);
    }
    return last;
  }

  private static List<AllocationId> ids(Set<AllocationState> allocations) {
    return allocations.stream().map(allocation -> allocation.value().id()).distinct().toList();
  }
}

package io.gpusched.core.ledger;

import static java.util.Objects.requireNonNull;

import io.gpusched.workload.Reservation;
import java.time.Duration;
import java.time.Instant;
import java.util.Comparator;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.SortedSet;
import java.util.TreeSet;
import org.jspecify.annotations.Nullable;

/** The room of a reservation. */
public final class ReservationState extends Holding {
  private final boolean byWaiting;

  /** The allocations that must leave first. */
  final SortedSet<AllocationState> awaited = new TreeSet<>(OLDEST_FIRST);

  private @Nullable Instant dueAt;
  Instant lastProgress;

  ReservationState(List<Booking> bookings, long serial, boolean byWaiting, Instant now) {
    super(bookings, Instant.MAX, serial);
    this.byWaiting = byWaiting;
    lastProgress = now;
  }

  /** Returns it as the host sees it. */
  public Reservation value() {
    Reservation.Builder reservation =
        Reservation.builder(workload())
            .assignments(Booking.assignments(bookings()))
            .waitsFor(awaited.stream().map(allocation -> allocation.value().id()).toList())
            .byWaiting(byWaiting);
    return (dueAt == null ? reservation : reservation.dueAt(dueAt)).build();
  }

  public boolean isByWaiting() {
    return byWaiting;
  }

  /** Returns the allocations that must leave first, oldest first. Callers must not change it. */
  public Set<AllocationState> awaited() {
    return awaited;
  }

  /** Returns when the room is sure to be free, or null if that is not known. */
  public @Nullable Instant dueAt() {
    return dueAt;
  }

  /** Returns whether work with this time limit would give the room back in time. */
  public boolean admitsBackfill(@Nullable Duration timeLimit, Instant now) {
    return dueAt != null && timeLimit != null && !now.plus(timeLimit).isAfter(dueAt);
  }

  /** Returns when it was made, or when work that it waits for last ended. */
  public Instant lastProgress() {
    return lastProgress;
  }

  @Override
  public long tier() {
    return dueAt != null ? NO_VICTIM : super.tier();
  }

  @Override
  public boolean isSettled() {
    return !byWaiting;
  }

  @Override
  boolean concernsReservations() {
    return true;
  }

  /** Works out the due time again, and returns whether it has changed. */
  boolean updateDueTime() {
    Instant before = dueAt;
    dueAt =
        byWaiting && awaited.stream().allMatch(allocation -> allocation.endsAt() != null)
            ? awaited.stream()
                .map(allocation -> requireNonNull(allocation.endsAt()))
                .max(Comparator.naturalOrder())
                .orElse(null)
            : null;
    return !Objects.equals(before, dueAt);
  }
}

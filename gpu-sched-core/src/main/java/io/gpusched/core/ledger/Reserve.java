package io.gpusched.core.ledger;

import io.gpusched.workload.Reservation;
import java.time.Instant;
import java.util.Collection;
import java.util.List;
import java.util.Set;
import java.util.SortedSet;
import java.util.TreeSet;
import org.jspecify.annotations.Nullable;

/** The room of a reservation. */
public final class Reserve extends Holding {
  private final boolean byWaiting;
  private Instant lastProgress;

  /** The grants that must leave first. */
  final SortedSet<Grant> awaited = new TreeSet<>(OLDEST_FIRST);

  Reserve(List<Booking> bookings, long serial, boolean byWaiting, Instant now) {
    super(bookings, serial);
    this.byWaiting = byWaiting;
    lastProgress = now;
  }

  /** Returns a reservation as the host sees it. */
  public static Reservation describe(
      List<Booking> bookings, Collection<Grant> awaited, boolean byWaiting) {
    Reservation.Builder reservation =
        Reservation.builder(bookings.get(0).demand().workload())
            .assignments(Booking.assignments(bookings))
            .waitsFor(
                awaited.stream()
                    .sorted(OLDEST_FIRST)
                    .map(grant -> grant.allocation().id())
                    .toList())
            .byWaiting(byWaiting);
    Instant due = byWaiting ? lastEnd(awaited) : null;
    return (due == null ? reservation : reservation.dueAt(due)).build();
  }

  public Reservation describe() {
    return describe(bookings(), awaited, byWaiting);
  }

  public boolean isByWaiting() {
    return byWaiting;
  }

  /** Returns the grants that must leave first, oldest first. Callers must not change the set. */
  public Set<Grant> awaited() {
    return awaited;
  }

  /** Returns when the room is sure to be free, or null if that is not known. */
  public @Nullable Instant dueAt() {
    return byWaiting ? lastEnd(awaited) : null;
  }

  /** Returns when it was made, or when work that it waits for last ended. */
  public Instant lastProgress() {
    return lastProgress;
  }

  public void recordProgress(Instant now) {
    lastProgress = now;
  }

  @Override
  public boolean isSettled() {
    return !byWaiting;
  }

  @Override
  boolean concernsReservations() {
    return !lifted;
  }

  private static @Nullable Instant lastEnd(Collection<Grant> grants) {
    Instant last = null;
    for (Grant grant : grants) {
      Instant end = grant.endsAt();
      if (end == null) {
        return null;
      }
      last = last == null || end.isAfter(last) ? end : last;
    }
    return last;
  }
}

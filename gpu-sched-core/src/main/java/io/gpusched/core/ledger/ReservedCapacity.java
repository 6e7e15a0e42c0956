package io.gpusched.core.ledger;

import static java.util.Objects.requireNonNull;

import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/**
 * Works out how much free room must be kept for reservations, on a node or under a queue's maximum.
 *
 * <p>A reservation gets part of its room from the work that it waits for, which is still counted as
 * busy. Only the rest is held. So room is never counted twice, and as each awaited allocation
 * leaves, what it frees passes straight into the hold.
 */
final class ReservedCapacity {
  private ReservedCapacity() {}

  /** Returns the total to keep on a node, given the bookings of reservations and awaited work. */
  static long[] of(List<Booking> bookings, int length) {
    ReservationState only = onlyReservationOf(bookings);
    if (only != null) {
      // The usual case, in which the sum below comes to its room less that of the work it awaits.
      long[] missing = new long[length];
      for (Booking booking : bookings) {
        if (!(booking.owner() instanceof AllocationState allocation)) {
          booking.addLoadTo(missing, 1);
        } else if (allocation.awaitedBy().contains(only)) {
          booking.addLoadTo(missing, -1);
        }
      }
      for (int i = 0; i < length; i++) {
        missing[i] = Math.max(0, missing[i]);
      }
      return missing;
    }
    Map<Holding, long[]> loads = new TreeMap<>(Holding.OLDEST_FIRST);
    for (Booking booking : bookings) {
      Holding owner = requireNonNull(booking.owner());
      booking.addLoadTo(loads.computeIfAbsent(owner, absent -> new long[length]), 1);
    }
    return of(loads, length);
  }

  /**
   * Returns the total to hold.
   *
   * @param loads what each reservation, and each allocation that one waits for, takes here. The
   *     oldest comes first, and the vectors are used up. That of a reservation is left as its part
   *     of the total
   */
  static long[] of(Map<Holding, long[]> loads, int length) {
    long[] held = new long[length];
    loads.forEach(
        (holding, need) -> {
          if (holding instanceof ReservationState reservation) {
            // Draw last on work that other reservations count on too.
            drawOn(reservation, need, loads, false);
            drawOn(reservation, need, loads, true);
            for (int i = 0; i < length; i++) {
              held[i] += need[i];
            }
          }
        });
    return held;
  }

  private static @Nullable ReservationState onlyReservationOf(List<Booking> bookings) {
    ReservationState only = null;
    for (Booking booking : bookings) {
      if (booking.owner() instanceof ReservationState reservation) {
        if (only != null && !only.equals(reservation)) {
          return null;
        }
        only = reservation;
      }
    }
    return only;
  }

  private static void drawOn(
      ReservationState reservation, long[] need, Map<Holding, long[]> loads, boolean shared) {
    Collection<? extends Holding> fewer =
        reservation.awaited.size() < loads.size() ? reservation.awaited : loads.keySet();
    for (Holding holding : fewer) {
      if (holding instanceof AllocationState allocation
          && (allocation.awaitedBy().size() > 1) == shared
          && reservation.awaited.contains(allocation)) {
        long[] supply = loads.get(allocation);
        for (int i = 0; supply != null && i < need.length; i++) {
          long drawn = Math.min(need[i], supply[i]);
          need[i] -= drawn;
          supply[i] -= drawn;
        }
      }
    }
  }
}

package io.gpusched.core.ledger;

import static java.util.Objects.requireNonNull;

import com.google.common.collect.Iterables;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * Books everything on one node afresh from the assignments, after the node has changed or when the
 * devices of some allocations have to be guessed.
 */
final class Rebooking {
  private final NodeState node;
  private final Holdings holdings;
  private final List<Booking> old;
  private final Map<Booking, Booking> replacements = new HashMap<>();

  /** Takes every booking off the node. */
  Rebooking(NodeState node, Holdings holdings) {
    this.holdings = holdings;
    this.node = node;
    old = new ArrayList<>(node.bookings());
    old.sort(
        Comparator.comparingLong((Booking booking) -> -booking.shape().amount(ResourceIds.GPU))
            .thenComparing(Rebooking::owner, Holding.OLDEST_FIRST)
            .thenComparingInt(Booking::replica));
    for (Booking booking : old) {
      booking.assignment(); // Fixes the device ids while the positions still mean them.
      node.remove(booking);
    }
  }

  /**
   * Puts them back: known devices first, then guesses around those, and reservations on top.
   *
   * @return the holdings whose charge has changed
   */
  List<Holding> finish() {
    List<Booking> reserved = new ArrayList<>();
    for (Booking booking : old) {
      if (owner(booking) instanceof ReservationState) {
        reserved.add(
            replace(booking, Booking.described(node, booking.demand(), booking.assignment())));
      } else if (!booking.isGuessed()) {
        node.add(replace(booking, Booking.described(node, booking.demand(), booking.assignment())));
      }
    }
    List<Booking> unplaced = new ArrayList<>();
    for (Booking booking : old) {
      if (!replacements.containsKey(booking)) {
        int[][] devices =
            DeviceChoice.choose(node, booking.shape(), guess(booking, reserved), false);
        Booking guessed =
            replace(
                booking, Booking.described(node, booking.demand(), booking.assignment(), devices));
        if (devices == null) {
          unplaced.add(guessed);
        } else {
          node.add(guessed);
        }
      }
    }
    Iterables.concat(unplaced, reserved).forEach(node::add);
    return old.stream().map(Rebooking::owner).distinct().filter(this::recharge).toList();
  }

  /** Work that a reservation waits for is taken to be in its room, and other work outside it. */
  private static DeviceChoice.Scorer guess(Booking booking, List<Booking> reserved) {
    double[] scores = new double[booking.node().deviceCount()];
    for (Booking other : reserved) {
      boolean awaited =
          ((ReservationState) owner(other)).awaited.contains((AllocationState) owner(booking));
      for (int device : other.devices()) {
        scores[device] = awaited || scores[device] > 0 ? 1 : -1;
      }
    }
    return (device, claim) -> scores[device];
  }

  private Booking replace(Booking booking, Booking replacement) {
    replacement.setOwner(owner(booking));
    replacements.put(booking, replacement);
    return replacement;
  }

  private boolean recharge(Holding holding) {
    long[] before = holding.charge();
    holdings.charge(holding, -1);
    holding.setBookings(
        holding.bookings().stream()
            .map(booking -> replacements.getOrDefault(booking, booking))
            .toList());
    holdings.charge(holding, 1);
    return !Arrays.equals(before, holding.charge());
  }

  private static Holding owner(Booking booking) {
    return requireNonNull(booking.owner());
  }
}

package io.gpusched.core.placement;

import com.google.common.collect.ImmutableList;
import com.google.common.collect.Iterables;
import io.gpusched.core.ledger.AllocationState;
import io.gpusched.core.ledger.Booking;
import io.gpusched.core.ledger.Holding;
import io.gpusched.core.ledger.NodeState;
import io.gpusched.core.ledger.Quota;
import io.gpusched.core.ledger.ReservationState;
import io.gpusched.core.ledger.ResourceIds;
import io.gpusched.core.ledger.Transaction;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;

/**
 * A placement, and the holdings that must be gone before it can be taken.
 *
 * @param inTheWay running work, stopping work and reservations, oldest first
 */
public record Proposal(List<Booking> bookings, List<Holding> inTheWay) {
  public Proposal {
    inTheWay = inTheWay.stream().sorted(Holding.OLDEST_FIRST).toList();
  }

  /**
   * Puts back, in order, each lifted holding that the bookings do not need. The rest are in the
   * way.
   */
  public static Proposal around(
      List<Booking> bookings, List<? extends Holding> lifted, GangPlacer placer) {
    Transaction transaction = placer.ledger().transaction();
    Set<NodeState> nodes = bookings.stream().map(Booking::node).collect(Collectors.toSet());
    long[] charge = Booking.charge(bookings);
    Quota quota = bookings.get(0).demand().quota();
    List<Holding> needed = new ArrayList<>();
    for (Holding holding : lifted) {
      transaction.putBack(holding);
      boolean sharesNode = Iterables.any(holding.allBookings(), its -> nodes.contains(its.node()));
      if (!quota.admits(charge) || (sharesNode && !placer.replicas().fitExactly(bookings))) {
        transaction.lift(holding);
        needed.add(holding);
      }
    }
    return new Proposal(bookings, needed);
  }

  public boolean sharesNodeWith(Holding other) {
    Set<NodeState> nodes = bookings.stream().map(Booking::node).collect(Collectors.toSet());
    return other.bookings().stream().anyMatch(booking -> nodes.contains(booking.node()));
  }

  /** Returns the GPUs, in thousandths, of the work that is to be stopped whole. */
  public long gpuMillisStopped() {
    return allocations().stream()
        .filter(work -> !work.isStopping() && !work.isExtension())
        .mapToLong(work -> work.charge()[ResourceIds.GPU])
        .sum();
  }

  public List<AllocationState> allocations() {
    return ImmutableList.copyOf(Iterables.filter(inTheWay, AllocationState.class));
  }

  public List<ReservationState> reservations() {
    return ImmutableList.copyOf(Iterables.filter(inTheWay, ReservationState.class));
  }

  /** Returns false if the end of one workload would free all the GPUs of this room. */
  public boolean gathers() {
    long gpus = Booking.charge(bookings)[ResourceIds.GPU];
    if (inTheWay.size() != 1 || gpus == 0 || gpus > inTheWay.get(0).charge()[ResourceIds.GPU]) {
      return true;
    }
    return !devicesOf(inTheWay.get(0).bookings()).containsAll(devicesOf(bookings));
  }

  private static Set<List<Object>> devicesOf(List<Booking> bookings) {
    Set<List<Object>> devices = new HashSet<>();
    for (Booking booking : bookings) {
      Arrays.stream(booking.devices())
          .forEach(device -> devices.add(List.of(booking.node(), device)));
    }
    return devices;
  }
}

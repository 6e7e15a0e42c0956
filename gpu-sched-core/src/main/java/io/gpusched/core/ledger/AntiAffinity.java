package io.gpusched.core.ledger;

import com.google.common.collect.ImmutableSet;
import com.google.common.collect.Sets;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Set;

/**
 * The limit on a group's replicas on one node: the lowest that any of those present has. It must
 * hold now, and whichever of the reserved members have started, by when the work that they wait for
 * has gone.
 */
final class AntiAffinity {
  /** With more reservations than this in a group on a node, no member is counted on to leave. */
  private static final int MOST_RESERVATIONS = 6;

  private AntiAffinity() {}

  /** Returns whether the node can take no further replica of the workload's group. */
  static boolean isFull(NodeState node, Demand demand) {
    List<Booking> members = new ArrayList<>();
    List<ReservationState> reservations = new ArrayList<>();
    for (Booking booking : node.bookings()) {
      if (booking.counts()
          && booking.demand().antiAffinityGroup().equals(demand.antiAffinityGroup())) {
        members.add(booking);
        if (booking.owner() instanceof ReservationState reservation
            && !reservations.contains(reservation)) {
          reservations.add(reservation);
        }
      }
    }
    boolean fullWithAll = leaveNoPlace(members, demand);
    if (!fullWithAll || reservations.isEmpty() || reservations.size() > MOST_RESERVATIONS) {
      return fullWithAll;
    }
    return Sets.powerSet(ImmutableSet.copyOf(reservations)).stream()
        .anyMatch(
            started ->
                leaveNoPlace(
                    members.stream().filter(member -> isThereOnce(started, member)).toList(),
                    demand));
  }

  private static boolean isThereOnce(Set<ReservationState> started, Booking member) {
    if (member.owner() instanceof AllocationState allocation) {
      return Collections.disjoint(started, allocation.awaitedBy());
    }
    return member.owner() == null || started.contains(member.owner());
  }

  private static boolean leaveNoPlace(List<Booking> members, Demand demand) {
    int limit = demand.maxPerNode();
    for (Booking member : members) {
      limit = Math.min(limit, member.demand().maxPerNode());
    }
    return members.size() >= limit;
  }
}

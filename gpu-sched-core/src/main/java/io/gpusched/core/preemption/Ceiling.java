package io.gpusched.core.preemption;

import static java.util.Objects.requireNonNull;

import io.gpusched.core.ledger.Booking;
import io.gpusched.core.ledger.Demand;
import io.gpusched.core.ledger.Fit;
import io.gpusched.core.ledger.Holding;
import io.gpusched.core.ledger.Ledger;
import io.gpusched.core.ledger.NodeState;
import io.gpusched.core.ledger.Shape;
import io.gpusched.core.ledger.Transaction;
import io.gpusched.core.placement.Scope;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.IntStream;

/**
 * The most that a workload could get of the nodes if all that it may take were gone. It is a quick
 * upper bound, which ignores quota and the host's hooks, and leaves the ledger as it was.
 */
final class Ceiling {
  private final Ledger ledger;
  private final Demand demand;
  private final Predicate<Holding> takeable;

  /** The scopes, by the value of their label, that were shown to be too small. */
  private final Set<String> tooSmall = new HashSet<>();

  Ceiling(Ledger ledger, Demand demand, Predicate<Holding> takeable) {
    this.ledger = ledger;
    this.demand = demand;
    this.takeable = takeable;
  }

  /** Returns false if no plan can put a replica on this node. */
  boolean allowsPlanOn(NodeState node) {
    if (!demand.isUniform()) {
      return IntStream.range(0, demand.size())
          .mapToObj(demand::shape)
          .distinct()
          .anyMatch(shape -> copiesOn(node, shape) > 0);
    }
    long copies = copiesOn(node, demand.shape(0));
    return copies >= demand.size() || (copies > 0 && holdsAll(Scope.around(node, demand, ledger)));
  }

  private boolean holdsAll(Scope scope) {
    if (tooSmall.contains(scope.value())) {
      return false;
    }
    long missing = demand.size();
    for (NodeState node : scope.nodes()) {
      missing -= copiesOn(node, demand.shape(0));
      if (missing <= 0) {
        return true;
      }
    }
    tooSmall.add(scope.value());
    return false;
  }

  private long copiesOn(NodeState node, Shape shape) {
    List<Booking> gone = new ArrayList<>();
    for (Booking booking : node.bookings()) {
      if (takeable.test(requireNonNull(booking.owner()))) {
        gone.add(booking);
      }
    }
    long copies = Fit.mostCopiesWithout(gone, node, shape);
    if (copies == 0 || Fit.fixedObstacle(node, demand) != null) {
      return 0;
    }
    if (node.hasReservations() && !gone.isEmpty()) {
      // Only lifting shows how much of the room would pass to the reservations that stay.
      try (Transaction.Trial trial = ledger.transaction().begin()) {
        Candidates.owners(gone).forEach(ledger.transaction()::lift);
        copies = Fit.mostCopiesWithout(List.of(), node, shape);
      }
    }
    return Math.min(copies, demand.maxPerNode());
  }
}

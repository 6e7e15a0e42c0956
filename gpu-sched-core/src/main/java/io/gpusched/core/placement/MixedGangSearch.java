package io.gpusched.core.placement;

import static java.util.Objects.requireNonNull;

import io.gpusched.core.ledger.Booking;
import io.gpusched.core.ledger.Budget;
import io.gpusched.core.ledger.ClaimSearch;
import io.gpusched.core.ledger.Demand;
import io.gpusched.core.ledger.Domain;
import io.gpusched.core.ledger.Fit;
import io.gpusched.core.ledger.NodeState;
import io.gpusched.core.ledger.Shape;
import io.gpusched.core.ledger.Transaction;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** Backtracks over nodes and devices for replicas or claims that differ, within a fixed budget. */
final class MixedGangSearch {
  private static final int MAX_REPLICAS = 256;
  private static final int STEPS = 20_000;

  private final GangPlacer placer;
  private final Transaction transaction;
  private final Domain domain;
  private final Demand demand;
  private final Predicate<long[]> affordable;
  private final int[] order;
  private final Budget budget = new Budget(STEPS);
  private final Map<Shape, List<NodeState>> nodesWithRoom = new HashMap<>();
  private final List<Booking> placed = new ArrayList<>();

  MixedGangSearch(GangPlacer placer, Domain domain, Demand demand, Predicate<long[]> affordable) {
    this.placer = placer;
    this.transaction = placer.ledger().transaction();
    this.domain = domain;
    this.demand = demand;
    this.affordable = affordable;
    order = demand.hardestFirst();
  }

  @Nullable List<Booking> run() {
    if (!eachShapeFitsAlone() || !budget.spend(demand.size() > MAX_REPLICAS ? STEPS + 1 : 0)) {
      return null;
    }
    for (int replica : order) {
      nodesWithRoom.computeIfAbsent(
          demand.shape(replica),
          shape ->
              domain.nodes().stream()
                  .filter(node -> Fit.hasRoom(node, shape) && Fit.obstacle(node, demand) == null)
                  .toList());
    }
    try (Transaction.Trial trial = transaction.begin()) {
      return placeFrom(0, 0) ? ReplicaPlacer.inReplicaOrder(placed) : null;
    }
  }

  boolean wasCutShort() {
    return budget.isOverdrawn();
  }

  /** Proves most failures cheaply: equal replicas with one claim are placed if they fit at all. */
  private boolean eachShapeFitsAlone() {
    ReplicaPlacer plain = new ReplicaPlacer(placer.ledger(), null);
    int start = 0;
    for (Demand.Group group : demand.groups()) {
      int count = group.shape().claimCount() > 1 ? 1 : group.count();
      int[] equal = Arrays.copyOfRange(order, start, start + count);
      start += group.count();
      try (Transaction.Trial trial = transaction.begin()) {
        if (plain.bookAll(demand, equal, placer.strategies().roomiest(), domain, new ArrayList<>())
            >= 0) {
          return false;
        }
      }
    }
    return true;
  }

  private boolean placeFrom(int step, int firstNode) {
    if (step == order.length) {
      return affordable.test(Booking.charge(placed));
    }
    int replica = order[step];
    Shape shape = demand.shape(replica);
    // Equal replicas can swap places, so the next one need not look at earlier nodes.
    boolean nextIsEqual =
        step + 1 < order.length
            && demand.shape(order[step + 1]).equals(shape)
            && !placer.replicas().dependsOnNeighbors();
    List<NodeState> nodes = requireNonNull(nodesWithRoom.get(shape));
    for (int i = firstNode; i < nodes.size() && budget.spend(1); i++) {
      NodeState node = nodes.get(i);
      int nextFirstNode = nextIsEqual ? i : 0;
      if (placer.replicas().fits(node, demand, replica)
          && ClaimSearch.anyMatch(
              node,
              shape,
              budget,
              devices ->
                  placeWith(new Booking(node, demand, replica, devices), step, nextFirstNode))) {
        return true;
      }
    }
    return false;
  }

  private boolean placeWith(Booking booking, int step, int nextFirstNode) {
    try (Transaction.Trial trial = transaction.begin()) {
      transaction.book(booking);
      placed.add(booking);
      if (placeFrom(step + 1, nextFirstNode)) {
        return true;
      }
      placed.remove(step);
      return false;
    }
  }
}

package io.gpusched.core.preemption;

import static java.util.Objects.requireNonNull;

import com.google.common.collect.Iterators;
import com.google.common.collect.PeekingIterator;
import com.google.common.collect.Streams;
import io.gpusched.core.ledger.Booking;
import io.gpusched.core.ledger.Budget;
import io.gpusched.core.ledger.Demand;
import io.gpusched.core.ledger.Domain;
import io.gpusched.core.ledger.Fit;
import io.gpusched.core.ledger.Holding;
import io.gpusched.core.ledger.NodeState;
import io.gpusched.core.ledger.ReservationState;
import io.gpusched.core.ledger.RoomLevel;
import io.gpusched.core.ledger.Shape;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashSet;
import java.util.Iterator;
import java.util.List;
import java.util.PriorityQueue;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Finds, for one replica after another, the node that is cheapest to clear.
 *
 * <p>It visits the nodes that have reservations or its own surplus, and then those that the index
 * of room offers, the lowest tier first. Once it has an offer it stops when no later node can have
 * a lower top priority, or after {@link #WINDOW} more nodes, so the work does not grow with the
 * cluster.
 */
final class NodeSearch {
  /** What it takes to make room for one replica on a node. */
  record Offer(NodeState node, List<Holding> holdings, Cost cost) {}

  private static final int WINDOW = 512;
  private static final int WINDOW_PER_REPLICA = 8;
  private static final int STEPS_PER_NODE = 256;
  private static final Comparator<Offer> CHEAPEST_FIRST =
      Comparator.comparing(Offer::cost).thenComparingLong(offer -> offer.node().order());

  private final SearchContext context;
  private final PeekingIterator<RoomLevel> unvisited;
  private final Set<NodeState> visited = new HashSet<>();
  private final PriorityQueue<Offer> offers = new PriorityQueue<>(CHEAPEST_FIRST);
  private int window = WINDOW;
  private boolean conclusive = true;

  NodeSearch(SearchContext context, Domain domain, Shape shape) {
    this.context = context;
    // Displacing a reservation stops no one, so it costs less than its tier in the index says.
    List<RoomLevel> reserved = new ArrayList<>();
    for (ReservationState reservation : context.ledger().reservations()) {
      if (reservation.isLifted() || context.candidates().contains(reservation)) {
        Streams.stream(reservation.bookingsInReach())
            .map(Booking::node)
            .filter(domain::contains)
            .forEach(node -> reserved.add(node.levels().get(0)));
      }
    }
    Candidates candidates = context.candidates();
    candidates
        .nodesOfOwnSurplus()
        .filter(domain::contains)
        .forEach(node -> reserved.add(node.levels().get(0)));
    long priority = context.demand().workload().priority();
    Iterator<RoomLevel> indexed =
        Iterators.filter(
            domain.levelsHolding(shape.room(), candidates.tierLimit(), false),
            level -> level.node().roomBelow(priority, candidates.mayReclaim()).holds(shape.room()));
    unvisited = Iterators.peekingIterator(Iterators.concat(reserved.iterator(), indexed));
  }

  /** Returns whether each node so far that made no offer was shown to have none. */
  boolean isConclusive() {
    return conclusive;
  }

  /** Returns the cheapest offer for a replica as the ledger and the victims stand, or null. */
  @Nullable Offer take(int replica) {
    while (true) {
      gather(replica);
      Offer earlier = offers.poll();
      if (earlier == null) {
        return null;
      }
      // Earlier replicas may have changed the node, or used up what a queue can lose.
      Offer offer = evaluate(earlier.node(), replica, null);
      if (offer != null) {
        offers.add(offer);
        if (!earlier.cost().beats(offer.cost())) {
          window += WINDOW_PER_REPLICA;
          return offer;
        }
      }
    }
  }

  private void gather(int replica) {
    while (unvisited.hasNext() && isWorthVisiting(requireNonNull(unvisited.peek()))) {
      RoomLevel level = requireNonNull(unvisited.next());
      if (visited.add(level.node())) {
        Offer best = offers.peek();
        window -= best != null && level.tier() > Holding.NO_VICTIM ? 1 : 0;
        // A lone replica has no use for a second best, so the search can stop at the best cost.
        Offer offer = evaluate(level.node(), replica, context.demand().size() == 1 ? best : null);
        if (offer != null) {
          offers.add(offer);
        }
      }
    }
  }

  private boolean isWorthVisiting(RoomLevel next) {
    Offer best = offers.peek();
    return best == null
        || (window > 0 && !best.cost().isHarmless() && next.tier() <= best.cost().topPriority());
  }

  private @Nullable Offer evaluate(NodeState node, int replica, @Nullable Offer toBeat) {
    List<Booking> takeable = context.candidates().bookingsOn(node);
    List<Booking> affordable = toBeat == null ? takeable : cheaperThan(toBeat.cost(), takeable);
    if (!Fit.mayHaveRoomWithout(affordable, node, context.demand().shape(replica))) {
      return null;
    }
    List<Holding> candidates = Candidates.owners(takeable);
    Budget budget = new Budget(STEPS_PER_NODE + 2L * candidates.size());
    SubsetSearch.Result result =
        new SubsetSearch(
                context.transaction(),
                context.victims(),
                candidates,
                () -> context.placer().replicas().fits(node, context.demand(), replica),
                this::isAcceptable,
                budget)
            .run(toBeat == null ? null : toBeat.cost());
    conclusive &= !budget.isOverdrawn();
    return result == null ? null : new Offer(node, result.holdings(), result.cost());
  }

  /** Leaves out the work that alone costs too much, which is most of it once an offer is good. */
  private List<Booking> cheaperThan(Cost bound, List<Booking> bookings) {
    List<Booking> cheaper = new ArrayList<>();
    for (Booking booking : bookings) {
      Holding owner = requireNonNull(booking.owner());
      if (context.candidates().topPriority(owner) <= bound.topPriority()
          && context.victims().costOfAdding(owner).beats(bound)) {
        cheaper.add(booking);
      }
    }
    return cheaper;
  }

  /** Applies the rules for whole plans early where the subset is the whole plan. */
  private boolean isAcceptable() {
    Demand demand = context.demand();
    boolean acceptable =
        demand.size() > 1
            || !context.quota().admits(demand.leastCharge())
            || context.victims().isAllowedWith(demand.leastCharge());
    conclusive &= acceptable || !demand.chargeVaries();
    return acceptable;
  }
}

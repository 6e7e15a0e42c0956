package io.gpusched.core.preemption;

import static java.util.Objects.requireNonNull;

import com.google.common.collect.PeekingIterator;
import io.gpusched.core.ledger.Booking;
import io.gpusched.core.ledger.Budget;
import io.gpusched.core.ledger.Demand;
import io.gpusched.core.ledger.Fit;
import io.gpusched.core.ledger.Holding;
import io.gpusched.core.ledger.NodeState;
import io.gpusched.core.placement.Scope;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.PriorityQueue;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Finds, for one replica after another, the node that is cheapest to clear.
 *
 * <p>It visits nodes in the order of their most promising candidate. Once it has an offer it stops
 * when no later node can have a lower top priority, or after {@link #WINDOW} more nodes, so the
 * work does not grow with the cluster.
 */
final class NodeOffers {
  /** What it takes to make room for one replica on a node. */
  record Offer(NodeState node, List<Holding> holdings, Price price) {}

  private static final int WINDOW = 512;
  private static final int WINDOW_PER_REPLICA = 8;
  private static final int STEPS_PER_NODE = 256;
  private static final Comparator<Offer> CHEAPEST_FIRST =
      Comparator.comparing(Offer::price).thenComparingLong(offer -> offer.node().order());

  private final SearchContext context;
  private final Scope scope;
  private final PeekingIterator<Holding> unvisited;
  private final Set<NodeState> visited = new HashSet<>();
  private final PriorityQueue<Offer> offers = new PriorityQueue<>(CHEAPEST_FIRST);
  private int window = WINDOW;
  private boolean conclusive = true;

  NodeOffers(SearchContext context, Scope scope) {
    this.context = context;
    this.scope = scope;
    unvisited = context.candidates().within(scope);
  }

  /** Returns whether each node so far that made no offer was shown to have none. */
  boolean isConclusive() {
    return conclusive;
  }

  /** Returns the cheapest offer for a replica as the ledger and the selection stand, or null. */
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
        if (!earlier.price().beats(offer.price())) {
          window += WINDOW_PER_REPLICA;
          return offer;
        }
      }
    }
  }

  private void gather(int replica) {
    while (unvisited.hasNext() && isWorthVisiting(requireNonNull(unvisited.peek()))) {
      Holding holding = requireNonNull(unvisited.next());
      for (Booking booking : holding.bookings()) {
        if (scope.contains(booking.node()) && visited.add(booking.node())) {
          Offer best = offers.peek();
          window -= best != null && Candidates.tier(holding) > Long.MIN_VALUE ? 1 : 0;
          // A lone replica has no use for a second best, so the search can stop at the best price.
          boolean alone = best != null && context.demand().size() == 1;
          Offer offer = evaluate(booking.node(), replica, alone ? best : null);
          if (offer != null) {
            offers.add(offer);
          }
        }
      }
    }
  }

  private boolean isWorthVisiting(Holding next) {
    Offer best = offers.peek();
    return best == null
        || (window > 0
            && !best.price().isHarmless()
            && Candidates.tier(next) <= best.price().topPriority());
  }

  private @Nullable Offer evaluate(NodeState node, int replica, @Nullable Offer toBeat) {
    List<Booking> takeable = context.candidates().bookingsOn(node);
    List<Booking> affordable = toBeat == null ? takeable : cheaperThan(toBeat.price(), takeable);
    if (Fit.mostCopiesWithout(affordable, node, context.demand().shape(replica)) == 0) {
      return null;
    }
    List<Holding> candidates = Candidates.owners(takeable);
    Budget budget = new Budget(STEPS_PER_NODE + 2L * candidates.size());
    SubsetSearch.Result result =
        new SubsetSearch(
                context.transaction(),
                context.selection(),
                candidates,
                () -> context.placer().replicas().fits(node, context.demand(), replica),
                this::isAcceptable,
                budget)
            .run(toBeat == null ? null : toBeat.price());
    conclusive &= !budget.isOverdrawn();
    return result == null ? null : new Offer(node, result.holdings(), result.price());
  }

  /** Leaves out the work that alone costs too much, which is most of it once an offer is good. */
  private List<Booking> cheaperThan(Price bound, List<Booking> bookings) {
    List<Booking> cheaper = new ArrayList<>();
    for (Booking booking : bookings) {
      Holding owner = requireNonNull(booking.owner());
      if (Candidates.tier(owner) <= bound.topPriority()
          && context.selection().price(owner).beats(bound)) {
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
            || demand.leaf().limiting(demand.leastCharge()) != null
            || context.selection().isAllowedWith(demand.leastCharge());
    conclusive &= acceptable || !demand.chargeVaries();
    return acceptable;
  }
}

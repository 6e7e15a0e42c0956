package io.gpusched.core.preemption;

import static java.util.Objects.requireNonNull;

import com.google.common.collect.Streams;
import io.gpusched.core.ledger.Booking;
import io.gpusched.core.ledger.Demand;
import io.gpusched.core.ledger.Domain;
import io.gpusched.core.ledger.Holding;
import io.gpusched.core.ledger.NodeState;
import io.gpusched.core.ledger.Shape;
import io.gpusched.core.ledger.Transaction;
import io.gpusched.core.placement.Proposal;
import io.gpusched.core.placement.ReplicaPlacer;
import io.gpusched.core.placement.Strategies;
import io.gpusched.core.placement.Strategy;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * Makes room within one domain in three steps: the cheapest node for each replica in turn, then
 * whatever quota is still lacking, and last the sparing of every holding that is not needed after
 * all.
 */
final class GreedySearch {
  /** The most replicas times holdings for which sparing places the whole gang anew each time. */
  static final int THOROUGH_WORK = 20_000;

  private final SearchContext context;
  private final Transaction transaction;
  private final VictimSet victims;
  private final ReplicaPlacer replicas;
  private final Strategy strategy;
  private final Demand demand;
  private final Domain domain;
  private List<Booking> placed = new ArrayList<>();
  private boolean isFinal;

  GreedySearch(SearchContext context, Domain domain) {
    this.context = context;
    this.domain = domain;
    transaction = context.transaction();
    victims = context.victims();
    replicas = context.placer().replicas();
    demand = context.demand();
    Strategies strategies = context.placer().strategies();
    boolean chargeMatters =
        demand.chargeVaries() && !context.ledger().queues().tree().isAutomatic();
    strategy = chargeMatters ? strategies.cheapest() : strategies.roomiest();
  }

  /**
   * Returns whether no other search could do better: no node can be cleared for even one replica,
   * or a lone replica that lacks no quota has had the best of the offers.
   */
  boolean isFinal() {
    return isFinal;
  }

  /** Returns a proposal, or null. The ledger and the victim set are left as they were. */
  @Nullable Proposal run() {
    try (Transaction.Trial trial = transaction.begin()) {
      boolean hasQuota = context.quota().admits(demand.mostCharge());
      if (!clearNodes()
          || !context
              .candidates()
              .freeQuota(context.quota(), Booking.charge(placed), victims::tryAdd)) {
        return null;
      }
      liftStoppingNeighbors();
      List<Holding> needed = victims.dearestFirst(victims.since(0));
      needed.removeIf(this::spareByMovingNeighbors);
      placed.forEach(transaction::unbook);
      placed = ReplicaPlacer.inReplicaOrder(placed);
      boolean movingSuffices =
          demand.isUniform()
              && demand.firstShape().claimCount() < 2
              && (demand.sameLabel() == null || (hasQuota && areAllInTheDomain(needed)))
              && !demand.chargeVaries()
              && !replicas.dependsOnNeighbors();
      if (!movingSuffices && (long) demand.size() * needed.size() <= THOROUGH_WORK) {
        needed.removeIf(this::spareByPlacingAnew);
      }
      victims.truncate(0);
      List<Booking> allowed =
          needed.stream().allMatch(victims::tryAdd) ? context.allowed(placed) : null;
      isFinal &= allowed != null;
      return allowed == null ? null : new Proposal(allowed, needed);
    } finally {
      victims.truncate(0);
    }
  }

  /** If so, their end opens no room in any other domain. */
  private boolean areAllInTheDomain(List<Holding> holdings) {
    return holdings.stream()
        .flatMap(holding -> Streams.stream(holding.allBookings()))
        .allMatch(booking -> domain.contains(booking.node()));
  }

  private boolean clearNodes() {
    boolean isSimple =
        demand.size() == 1
            && !demand.chargeVaries()
            && context.quota().admits(demand.leastCharge());
    NodeSearch offers = null;
    Shape offeredFor = null;
    for (int replica : demand.hardestFirst()) {
      Booking booking = replicas.best(demand, replica, strategy, domain);
      if (booking == null) {
        NodeSearch.Offer offer =
            offers != null && demand.shape(replica).equals(offeredFor)
                ? offers.take(replica)
                : null;
        if (offer == null) {
          offers = new NodeSearch(context, domain, demand.shape(replica));
          offeredFor = demand.shape(replica);
          offer = offers.take(replica);
          isFinal = placed.isEmpty() && offers.isConclusive() && (offer == null || isSimple);
        }
        if (offer == null || !offer.holdings().stream().allMatch(victims::tryAdd)) {
          return false;
        }
        offer.holdings().forEach(transaction::lift);
        booking = strategy.booking(offer.node(), demand, replica);
      }
      transaction.book(booking);
      placed.add(booking);
    }
    return true;
  }

  /** Work that is leaving anyway may, with what one victim frees, make another needless. */
  private void liftStoppingNeighbors() {
    List<Holding> stopping =
        victims.since(0).stream()
            .flatMap(holding -> Streams.stream(holding.allBookings()))
            .map(Booking::node)
            .distinct()
            .flatMap(node -> Candidates.owners(context.candidates().bookingsOn(node)).stream())
            .filter(Holding::isStopping)
            .distinct()
            .toList();
    stopping.forEach(victims::tryAdd);
    stopping.forEach(transaction::lift);
  }

  /** Puts a holding back if the replicas on its nodes can be placed again around it. */
  private boolean spareByMovingNeighbors(Holding holding) {
    Set<NodeState> nodes =
        Streams.stream(holding.allBookings()).map(Booking::node).collect(Collectors.toSet());
    Map<Boolean, List<Booking>> inTheWay =
        placed.stream()
            .collect(Collectors.partitioningBy(booking -> nodes.contains(booking.node())));
    List<Booking> moved = requireNonNull(inTheWay.get(true));
    List<Booking> next = new ArrayList<>(requireNonNull(inTheWay.get(false)));
    try (Transaction.Trial trial = transaction.begin()) {
      moved.forEach(transaction::unbook);
      transaction.putBack(holding);
      int[] toPlace = moved.stream().mapToInt(Booking::replica).toArray();
      if (replicas.bookAll(demand, toPlace, strategy, domain, next) >= 0
          || !ReplicaPlacer.isWithinQuota(next)) {
        return false;
      }
      placed = next;
      trial.keep();
      return true;
    }
  }

  /** Puts a holding back if the whole gang can be placed anywhere without its room. */
  private boolean spareByPlacingAnew(Holding holding) {
    try (Transaction.Trial trial = transaction.begin()) {
      transaction.putBack(holding);
      List<Booking> next = context.placer().probe(demand);
      if (next != null) {
        placed = next;
        trial.keep();
      }
      return next != null;
    }
  }
}

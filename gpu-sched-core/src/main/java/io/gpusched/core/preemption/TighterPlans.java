package io.gpusched.core.preemption;

import com.google.common.collect.Streams;
import io.gpusched.core.ledger.Booking;
import io.gpusched.core.ledger.Demand;
import io.gpusched.core.ledger.Domain;
import io.gpusched.core.ledger.Holding;
import io.gpusched.core.ledger.NodeState;
import io.gpusched.core.ledger.Room;
import io.gpusched.core.ledger.Shape;
import io.gpusched.core.ledger.Transaction;
import io.gpusched.core.placement.GangPlacer;
import io.gpusched.core.placement.Proposal;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Trades the cheapest victims for others that cost no more and leave a gang in fewer domains. */
final class TighterPlans {
  /** A domain of the narrowest level, with the replicas that it holds now and without victims. */
  private record Offer(Domain domain, long free, long cleared) {}

  private final GangPlacer placer;
  private final Demand demand;
  private final Function<Demand, @Nullable Proposal> noGraver;
  private final Function<NodeState, Room> cleared;

  /**
   * Creates the search.
   *
   * @param noGraver finds a plan for a variant of the demand that is no graver than the cheapest
   * @param cleared gives a node's room without the work that such a plan is likely to stop
   */
  TighterPlans(
      GangPlacer placer,
      Demand demand,
      Function<Demand, @Nullable Proposal> noGraver,
      Function<NodeState, Room> cleared) {
    this.placer = placer;
    this.demand = demand;
    this.noGraver = noGraver;
    this.cleared = cleared;
  }

  Proposal improve(Proposal cheapest) {
    return inFewestDomains(inOneDomain(cheapest));
  }

  private Proposal inOneDomain(Proposal found) {
    String insisted = demand.insistedLevel();
    for (String level : placer.topology().levelsToTry(found.bookings())) {
      Proposal tighter;
      demand.insistOn(level);
      try {
        tighter = noGraver.apply(demand);
      } finally {
        demand.insistOn(insisted);
      }
      if (tighter != null && needsAll(tighter)) {
        return tighter;
      }
    }
    return found;
  }

  /** Bisects for the fewest of the most promising narrowest domains in which there is a plan. */
  private Proposal inFewestDomains(Proposal found) {
    int most = placer.topology().spreadOf(found.bookings()) - 1;
    if (most < 2 || demand.isAnchored()) {
      return found;
    }
    Demand variant = found.bookings().get(0).demand();
    Demand.Group hardest = variant.groups().get(0);
    List<Offer> offers = offersAround(found.bookings(), hardest.shape());
    int least = 2;
    Proposal best = found;
    while (least <= most) {
      int count = (least + most) / 2;
      Set<NodeState> nodes =
          offers.stream()
              .limit(count)
              .flatMap(offer -> offer.domain().nodes().stream())
              .collect(Collectors.toSet());
      Proposal tighter = noGraver.apply(variant.keptTo(nodes::contains));
      if (tighter != null && needsAll(tighter)) {
        best = tighter;
        most = placer.topology().spreadOf(tighter.bookings()) - 1;
      } else {
        least = count + 1;
      }
    }
    return best;
  }

  /** Free room comes first, since a plan that leaves it out needs more victims. */
  private List<Offer> offersAround(List<Booking> bookings, Shape replica) {
    return placer.topology().narrowestAround(bookings).stream()
        .map(
            domain ->
                new Offer(
                    domain,
                    copiesIn(domain, replica, node -> node.levels().get(0).room()),
                    copiesIn(domain, replica, cleared)))
        .sorted(Comparator.comparingLong(Offer::free).thenComparingLong(Offer::cleared).reversed())
        .toList();
  }

  private long copiesIn(Domain domain, Shape replica, Function<NodeState, Room> room) {
    NodeSelector selector = NodeSelector.of(demand, replica.room(), placer.ledger());
    return domain.nodes().stream()
        .filter(node -> node.takesWork() && selector.mayMatch(node))
        .filter(node -> node.kind().couldHold(replica))
        .mapToLong(node -> selector.mostCopies(room.apply(node), replica.room()))
        .sum();
  }

  /** A preference is no reason to stop work without which the gang could start somewhere. */
  private boolean needsAll(Proposal proposal) {
    Transaction transaction = placer.ledger().transaction();
    boolean thorough =
        (long) demand.size() * proposal.inTheWay().size() <= GreedySearch.THOROUGH_WORK;
    try (Transaction.Trial trial = transaction.begin()) {
      proposal.inTheWay().forEach(transaction::lift);
      List<Booking> kept = thorough ? List.of() : proposal.bookings();
      kept.forEach(transaction::book);
      return proposal.inTheWay().stream().noneMatch(holding -> canSpare(holding, kept));
    }
  }

  /** If some replicas are booked, only those on the holding's nodes are placed again. */
  private boolean canSpare(Holding holding, List<Booking> booked) {
    Transaction transaction = placer.ledger().transaction();
    Set<NodeState> nodes =
        Streams.stream(holding.allBookings()).map(Booking::node).collect(Collectors.toSet());
    List<Booking> moved = booked.stream().filter(one -> nodes.contains(one.node())).toList();
    int[] replicas = moved.stream().mapToInt(Booking::replica).toArray();
    try (Transaction.Trial trial = transaction.begin()) {
      moved.forEach(transaction::unbook);
      transaction.putBack(holding);
      return booked.isEmpty()
          ? placer.probe(demand) != null
          : placer
                  .replicas()
                  .bookAll(
                      booked.get(0).demand().keptTo(node -> true),
                      replicas,
                      placer.strategies().roomiest(),
                      placer.domainOf(demand),
                      new ArrayList<>())
              < 0;
    }
  }
}

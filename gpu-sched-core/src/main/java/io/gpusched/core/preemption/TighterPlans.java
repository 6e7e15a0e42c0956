package io.gpusched.core.preemption;

import com.google.common.collect.Lists;
import com.google.common.collect.Streams;
import io.gpusched.core.ledger.Booking;
import io.gpusched.core.ledger.Demand;
import io.gpusched.core.ledger.Domain;
import io.gpusched.core.ledger.Holding;
import io.gpusched.core.ledger.NodeState;
import io.gpusched.core.ledger.NodeTable;
import io.gpusched.core.ledger.Room;
import io.gpusched.core.ledger.Shape;
import io.gpusched.core.ledger.Transaction;
import io.gpusched.core.placement.GangPlacer;
import io.gpusched.core.placement.Proposal;
import io.gpusched.core.placement.TopologyPlacer;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.BiFunction;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Trades the cheapest victims for others that cost no more and leave a gang in fewer domains. It
 * takes the steps that a placement on free room takes: for each GPU model, the narrowest domain
 * that has a plan, and then level by level the fewest domains within that.
 */
final class TighterPlans {
  /** A domain, with the replicas that it holds now and without victims. */
  private record Offer(Domain domain, long free, long cleared) {}

  /**
   * A plan that leaves out free room needs more victims, unless they span nodes. So both orders are
   * tried.
   */
  private static final List<Comparator<Offer>> MOST_PROMISING_FIRST =
      List.of(
          Comparator.comparingLong(Offer::free).thenComparingLong(Offer::cleared).reversed(),
          Comparator.comparingLong(Offer::cleared).thenComparingLong(Offer::free).reversed());

  /** How many domains, such as zones, are compared for the fewest parts of a preferred level. */
  private static final int ALTERNATIVES = 4;

  private final GangPlacer placer;
  private final TopologyPlacer topology;
  private final Demand demand;
  private final Function<Demand, @Nullable Proposal> noGraver;
  private final BiFunction<Demand, NodeState, Room> cleared;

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
      BiFunction<Demand, NodeState, Room> cleared) {
    this.placer = placer;
    topology = placer.topology();
    this.demand = demand;
    this.noGraver = noGraver;
    this.cleared = cleared;
  }

  /** Returns the tightest plan found, given the cheapest and the variant that it is for. */
  Proposal improve(Proposal cheapest, Demand itsVariant, List<Demand> variants) {
    if (demand.isAnchored()) {
      return firstOf(topology.nearerThan(cheapest.bookings(), itsVariant), cheapest);
    }
    if (topology.spreadOf(cheapest.bookings()) <= 1) {
      return cheapest;
    }
    Proposal best = tightest(cheapest, itsVariant);
    for (Demand variant : variants) {
      if (!variant.equals(itsVariant) && placer.mayBeTighter(variant, best.bookings())) {
        best = tighterOf(best, tightest(firstOf(List.of(variant), best), variant));
      }
    }
    return best;
  }

  private Proposal tightest(Proposal found, Demand variant) {
    Proposal narrowest =
        firstOf(
            Lists.transform(topology.levelsToTry(found.bookings()), variant::inOneDomainOf), found);
    List<String> levels = topology.levelsSpanned(narrowest.bookings());
    Proposal best = narrowest;
    for (Collection<NodeState> nodes : domainsToSearch(narrowest, variant)) {
      best = tighterOf(best, inFewestDomains(narrowest, variant, nodes, levels));
    }
    return best;
  }

  /** Returns the plan of the first variant that has one. */
  private Proposal firstOf(List<Demand> variants, Proposal otherwise) {
    return variants.stream()
        .map(this::planFor)
        .filter(Objects::nonNull)
        .findFirst()
        .orElse(otherwise);
  }

  /**
   * Returns the nodes of the one domain that a plan is in. If the gang prefers a level within that,
   * it adds the domains that seem to hold it in fewer parts.
   */
  private List<Collection<NodeState>> domainsToSearch(Proposal plan, Demand variant) {
    NodeTable nodes = placer.ledger().nodes();
    String level = topology.levelAround(plan.bookings());
    if (level == null) {
      return List.of(nodes.cluster().nodes());
    }
    Domain own = nodes.around(plan.bookings().get(0).node(), level);
    List<Collection<NodeState>> domains = new ArrayList<>(List.of(own.nodes()));
    String preferred = demand.workload().constraints().preferLabel().orElse(null);
    int spread = preferred == null ? 1 : TopologyPlacer.spreadOf(plan.bookings(), preferred);
    if (preferred != null && spread > 2) {
      Map<Domain, Integer> parts = new LinkedHashMap<>();
      for (Domain other : nodes.domains(level)) {
        parts.put(other, leastParts(offersIn(other.nodes(), preferred, variant), variant));
      }
      parts.entrySet().stream()
          .filter(other -> !other.getKey().equals(own) && other.getValue() < spread)
          .sorted(Map.Entry.comparingByValue())
          .limit(ALTERNATIVES)
          .forEach(other -> domains.add(other.getKey().nodes()));
    }
    return domains;
  }

  private static int leastParts(List<Offer> offers, Demand variant) {
    long[] room = offers.stream().mapToLong(Offer::cleared).sorted().toArray();
    long left = variant.groups().get(0).count();
    int parts = 0;
    while (left > 0 && parts < room.length) {
      left -= room[room.length - ++parts];
    }
    return left > 0 ? Integer.MAX_VALUE : parts;
  }

  /** Each level is searched within the domains that were chosen for the one above. */
  private Proposal inFewestDomains(
      Proposal found, Demand variant, Collection<NodeState> nodes, List<String> levels) {
    Proposal best = found;
    Collection<NodeState> within = nodes;
    for (String level : levels) {
      List<Offer> offers = offersIn(within, level, variant);
      List<List<Offer>> orders =
          MOST_PROMISING_FIRST.stream()
              .map(order -> offers.stream().sorted(order).toList())
              .distinct()
              .toList();
      for (List<Offer> order : orders) {
        best = bisect(best, variant, order, level);
      }
      within = nodesOf(domainsOf(best.bookings().stream().map(Booking::node), level));
    }
    return best;
  }

  /** Finds the fewest of the first offers in which there is a plan. One alone has been tried. */
  private Proposal bisect(Proposal found, Demand variant, List<Offer> offers, String level) {
    Proposal best = found;
    int least = 2;
    int most = Math.min(offers.size(), TopologyPlacer.spreadOf(found.bookings(), level) - 1);
    while (least <= most) {
      int count = (least + most) / 2;
      Set<NodeState> nodes = nodesOf(offers.stream().limit(count).map(Offer::domain));
      Proposal plan = planFor(variant.keptTo(nodes::contains));
      if (plan == null) {
        least = count + 1;
      } else {
        best = tighterOf(best, plan);
        most = TopologyPlacer.spreadOf(plan.bookings(), level) - 1;
      }
    }
    return best;
  }

  private @Nullable Proposal planFor(Demand variant) {
    Proposal plan = noGraver.apply(variant);
    return plan != null && needsAll(plan) ? plan : null;
  }

  private Proposal tighterOf(Proposal best, Proposal other) {
    return topology.isTighter(other.bookings(), best.bookings()) ? other : best;
  }

  private List<Offer> offersIn(Collection<NodeState> nodes, String level, Demand variant) {
    Shape replica = variant.groups().get(0).shape();
    return domainsOf(nodes.stream(), level)
        .map(
            domain ->
                new Offer(
                    domain,
                    copiesIn(domain, replica, node -> node.levels().get(0).room()),
                    copiesIn(domain, replica, node -> cleared.apply(variant, node))))
        .toList();
  }

  private Stream<Domain> domainsOf(Stream<NodeState> nodes, String level) {
    return nodes.map(node -> placer.ledger().nodes().around(node, level)).distinct();
  }

  private static Set<NodeState> nodesOf(Stream<Domain> domains) {
    return domains
        .flatMap(domain -> domain.nodes().stream())
        .collect(Collectors.toCollection(LinkedHashSet::new));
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

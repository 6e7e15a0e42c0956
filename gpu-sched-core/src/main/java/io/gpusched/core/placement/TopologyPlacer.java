package io.gpusched.core.placement;

import static java.util.Objects.requireNonNull;

import com.google.common.collect.Lists;
import io.gpusched.core.ledger.Booking;
import io.gpusched.core.ledger.Demand;
import io.gpusched.core.ledger.Ledger;
import io.gpusched.core.ledger.Shape;
import io.gpusched.core.placement.DomainTree.Branch;
import io.gpusched.workload.Constraints;
import io.gpusched.workload.Workload;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.PriorityQueue;
import java.util.Queue;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * Moves a gang that has been shown to fit into the narrowest domain that holds it. It only improves
 * on a placement, so the topology never decides whether a gang can start.
 */
public final class TopologyPlacer {
  private final Ledger ledger;
  private final ReplicaPlacer replicas;
  private @Nullable DomainTree tree;

  TopologyPlacer(Ledger ledger, ReplicaPlacer replicas) {
    this.ledger = ledger;
    this.replicas = replicas;
  }

  /** Throws if a workload's preference does not agree with the cluster's levels. */
  public void check(Workload workload) {
    Constraints constraints = workload.constraints();
    String preferred = constraints.preferLabel().orElse(null);
    if (preferred != null && depthOf(preferred) == 0) {
      throw new IllegalArgumentException(
          "workload %s: it prefers %s, which is not among the cluster's topology levels %s"
              .formatted(workload.id(), preferred, levels()));
    }
    String same = constraints.sameLabel().orElse(null);
    if (preferred != null
        && same != null
        && (depthOf(same) == 0 || depthOf(same) > depthOf(preferred))) {
      throw new IllegalArgumentException(
          "workload %s: it prefers %s, so the label that it requires must be a wider level among %s, but is %s"
              .formatted(workload.id(), preferred, levels(), same));
    }
  }

  /** Returns how many domains of the narrowest level some bookings are in, or 0 with no levels. */
  public int spreadOf(List<Booking> bookings) {
    return levels().isEmpty() ? 0 : spreadOf(bookings, levels().get(levels().size() - 1));
  }

  public static int spreadOf(List<Booking> bookings, String level) {
    return (int)
        bookings.stream().map(booking -> booking.node().domainName(level)).distinct().count();
  }

  /**
   * Returns the levels at which a placement could be tighter, narrowest first. It spans several
   * domains of each, although one has enough devices.
   */
  public List<String> levelsToTry(List<Booking> bookings) {
    Demand demand = bookings.get(0).demand();
    String same = demand.sameLabel();
    if (bookings.size() == 1
        || levels().isEmpty()
        || demand.isAnchored()
        || (same != null && depthOf(same) == 0)) {
      return List.of();
    }
    DomainTree domains = tree();
    long need = TopologySearch.leastShare(demand);
    List<String> worthATry = new ArrayList<>();
    for (int depth = domains.narrowest(); depth > 0; depth--) {
      String level = levels().get(depth - 1);
      if (spreadOf(bookings, level) > 1
          && domains.at(depth).stream().anyMatch(domain -> domain.devices * 1_000_000L >= need)) {
        worthATry.add(level);
      }
    }
    return worthATry;
  }

  /**
   * Returns the variants that would keep replicas nearer to their running gang than a placement
   * does, the nearest first.
   */
  public List<Demand> nearerThan(List<Booking> bookings, Demand joining) {
    return Lists.reverse(levels()).stream()
        .map(joining::besideItsGang)
        .takeWhile(near -> !bookings.stream().allMatch(booking -> near.mayUse(booking.node())))
        .toList();
  }

  /** Returns whether one placement is in more domains than another at any level. */
  public boolean isWiderAnywhere(List<Booking> one, List<Booking> other) {
    return levels().stream().anyMatch(level -> spreadOf(one, level) > spreadOf(other, level));
  }

  /** Returns the narrowest level of which some bookings are in one domain, or null. */
  public @Nullable String levelAround(List<Booking> bookings) {
    int depth = depthAround(bookings);
    return depth == 0 ? null : levels().get(depth - 1);
  }

  /**
   * Returns the levels at which a placement is in several domains, in the order in which they
   * count: from the one that the gang prefers, or else the widest, down to the narrowest.
   */
  public List<String> levelsSpanned(List<Booking> bookings) {
    int preferred = preferredDepth(bookings.get(0).demand());
    return levels().subList(Math.max(depthAround(bookings), preferred - 1), levels().size());
  }

  /**
   * Returns whether one placement of a gang is in a narrower domain than another, or in fewer of
   * the {@linkplain #levelsSpanned levels below}, and no worse linked.
   */
  public boolean isTighter(List<Booking> one, List<Booking> other) {
    if (other.stream().allMatch(TopologySearch::isLinked)
        && !one.stream().allMatch(TopologySearch::isLinked)) {
      return false;
    }
    if (depthAround(one) != depthAround(other)) {
      return depthAround(one) > depthAround(other);
    }
    return levelsSpanned(one).stream()
            .mapToInt(level -> spreadOf(one, level) - spreadOf(other, level))
            .filter(difference -> difference != 0)
            .findFirst()
            .orElse(0)
        < 0;
  }

  /** Returns the tightest placement of a gang, by rank, given any one. */
  List<Booking> tighten(List<Booking> found, Strategy strategy) {
    if (found.size() == 1 || levels().isEmpty()) {
      return found;
    }
    Demand demand = found.get(0).demand();
    DomainTree domains = tree();
    TopologySearch search =
        new TopologySearch(
            replicas,
            ledger.transaction(),
            demand,
            strategy,
            found.stream().allMatch(TopologySearch::isLinked));
    long need = TopologySearch.leastShare(demand);
    int preferred = preferredDepth(demand);
    for (int depth = domains.narrowest(); depth >= 0; depth--) {
      Queue<Branch> candidates = new PriorityQueue<>(bestFirst(search, preferred - depth));
      domains.at(depth).stream().filter(domain -> domain.free >= need).forEach(candidates::add);
      for (Branch domain = candidates.poll(); domain != null; domain = candidates.poll()) {
        List<Booking> placed =
            search.holds(domain) ? search.placeIn(domain, preferred - depth) : null;
        // The search knows nothing of quota, nor of a required label that is no level.
        if (placed != null && replicas.mayTake(placed)) {
          return ranked(placed, domains);
        }
      }
    }
    return ranked(found, domains);
  }

  /** The fullest domain is best, after any that has it in fewer parts of the level it prefers. */
  private static Comparator<Branch> bestFirst(TopologySearch search, int levelsToPreferred) {
    if (levelsToPreferred <= 0) {
      return TopologySearch.FULLEST_FIRST;
    }
    Map<Branch, Integer> parts = new HashMap<>();
    Function<Branch, Integer> count =
        domain ->
            search.holds(domain)
                ? search.fewestBelow(domain, levelsToPreferred).size()
                : Integer.MAX_VALUE;
    return Comparator.comparing((Branch domain) -> parts.computeIfAbsent(domain, count))
        .thenComparing(TopologySearch.FULLEST_FIRST);
  }

  /** Numbers equal replicas in the order of the tree, so that neighbours share a domain. */
  private List<Booking> ranked(List<Booking> bookings, DomainTree domains) {
    Demand demand = bookings.get(0).demand();
    Map<Shape, Queue<Booking>> byShape = new HashMap<>();
    bookings.stream()
        .sorted(
            Comparator.comparingInt((Booking booking) -> domains.leafOf(booking.node()).order)
                .thenComparingLong(booking -> booking.node().order()))
        .forEach(
            booking ->
                byShape
                    .computeIfAbsent(booking.shape(), absent -> new ArrayDeque<>())
                    .add(booking));
    List<Booking> ranked = new ArrayList<>();
    for (int index = 0; index < bookings.size(); index++) {
      int rank = demand.replica(index);
      ranked.add(requireNonNull(byShape.get(demand.shape(rank))).remove().asReplica(rank));
    }
    // The host's test may tell equal replicas apart.
    return !replicas.dependsOnNeighbors() || replicas.fitExactly(ranked)
        ? ranked
        : ReplicaPlacer.inReplicaOrder(bookings);
  }

  private int depthAround(List<Booking> bookings) {
    int depth = 0;
    while (depth < levels().size() && spreadOf(bookings, levels().get(depth)) == 1) {
      depth++;
    }
    return depth;
  }

  private int preferredDepth(Demand demand) {
    return demand.workload().constraints().preferLabel().map(this::depthOf).orElse(0);
  }

  /** Returns 0 for a label that is no level. */
  private int depthOf(String label) {
    return levels().indexOf(label) + 1;
  }

  private List<String> levels() {
    return ledger.nodes().topology().levels();
  }

  private DomainTree tree() {
    if (tree == null) {
      tree = new DomainTree(ledger.nodes());
    }
    tree.catchUp();
    return tree;
  }
}

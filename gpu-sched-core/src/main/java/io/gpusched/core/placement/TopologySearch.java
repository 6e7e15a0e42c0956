package io.gpusched.core.placement;

import io.gpusched.core.ledger.Booking;
import io.gpusched.core.ledger.Demand;
import io.gpusched.core.ledger.NodeState;
import io.gpusched.core.ledger.Shape;
import io.gpusched.core.ledger.Transaction;
import io.gpusched.core.placement.DomainTree.Branch;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Places one gang in the fewest parts of one domain. Level by level, it takes the roomiest parts
 * until one is enough for the rest, and for the rest the fullest that is. The policy then chooses
 * the nodes within each narrowest part.
 *
 * <p>Room is counted in replicas of the hardest kind. Others, such as a launcher, go beside those
 * if they fit, and otherwise anywhere in the domain.
 */
final class TopologySearch {
  static final Comparator<Branch> FULLEST_FIRST =
      Comparator.comparingLong((Branch branch) -> branch.free)
          .thenComparingInt(branch -> branch.order);

  private final ReplicaPlacer replicas;
  private final Transaction transaction;
  private final Demand demand;
  private final Strategy strategy;
  private final int[] hardestFirst;
  private final int hardest;
  private final Map<Branch, Integer> copies = new HashMap<>();

  TopologySearch(
      ReplicaPlacer replicas, Transaction transaction, Demand demand, Strategy strategy) {
    this.replicas = replicas;
    this.transaction = transaction;
    this.demand = demand;
    this.strategy = strategy;
    hardestFirst = demand.hardestFirst();
    hardest = demand.groups().get(0).count();
  }

  boolean holds(Branch domain) {
    return copiesIn(domain) >= hardest;
  }

  /** Returns the parts that it would use, some levels below a domain that {@link #holds} it. */
  List<Branch> partsOf(Branch domain, int levelsDown) {
    List<Branch> parts = List.of(domain);
    for (int level = 0; level < levelsDown; level++) {
      parts = fewestOf(parts.stream().flatMap(part -> part.children.stream()).toList());
    }
    return parts;
  }

  /** Returns tentative bookings in no fixed order, or null if they do not fit after all. */
  @Nullable List<Booking> placeIn(Branch domain, int levelsDown) {
    List<Branch> leaves = partsOf(domain, levelsDown);
    List<Booking> placed = new ArrayList<>();
    try (Transaction.Trial trial = transaction.begin()) {
      int leaf = 0;
      for (int replica : hardestFirst) {
        // A leaf that was too full for one replica is so for the next, unless that is another kind.
        if (!placed.isEmpty()
            && !placed.get(placed.size() - 1).shape().equals(demand.shape(replica))) {
          leaf = 0;
        }
        Booking booking = null;
        while (leaf < leaves.size()
            && (booking = replicas.best(demand, replica, strategy, leaves.get(leaf).domain))
                == null) {
          leaf++;
        }
        booking =
            booking != null ? booking : replicas.best(demand, replica, strategy, domain.domain);
        if (booking == null) {
          return null;
        }
        transaction.book(booking);
        placed.add(booking);
      }
    }
    return placed;
  }

  private List<Branch> fewestOf(List<Branch> parts) {
    List<Branch> roomiestFirst = new ArrayList<>(parts);
    roomiestFirst.sort(
        Comparator.comparingInt(this::copiesIn).reversed().thenComparing(FULLEST_FIRST));
    int taken = 0;
    int left = hardest;
    while (copiesIn(roomiestFirst.get(taken)) < left) {
      left -= copiesIn(roomiestFirst.get(taken++));
    }
    int rest = left;
    List<Branch> chosen = new ArrayList<>(roomiestFirst.subList(0, taken));
    roomiestFirst.stream()
        .skip(taken)
        .filter(part -> copiesIn(part) >= rest)
        .min(FULLEST_FIRST)
        .ifPresent(chosen::add);
    return chosen;
  }

  /** Returns how many replicas fit, up to as many as there are. */
  private int copiesIn(Branch branch) {
    Integer known = copies.get(branch);
    if (known != null) {
      return known;
    }
    int count = 0;
    for (Branch child : branch.children) {
      count = count < hardest ? count + copiesIn(child) : count;
    }
    if (branch.children.isEmpty() && branch.free >= leastShare(demand.shape(hardestFirst[0]))) {
      for (NodeState node : branch.domain.nodes()) {
        count = count < hardest ? count + copiesOn(node) : count;
      }
    }
    copies.put(branch, Math.min(count, hardest));
    return Math.min(count, hardest);
  }

  private int copiesOn(NodeState node) {
    int first = hardestFirst[0];
    if (!replicas.fits(node, demand, first)) {
      return 0;
    }
    if (node.room().mostCopiesOf(demand.shape(first).room()) <= 1) {
      return 1;
    }
    try (Transaction.Trial trial = transaction.begin()) {
      int count = 0;
      for (; count < hardest && replicas.fits(node, demand, hardestFirst[count]); count++) {
        transaction.book(strategy.booking(node, demand, hardestFirst[count]));
      }
      return count;
    }
  }

  /** Returns an amount of free GPU, in millionths, below which a replica cannot fit. */
  static long leastShare(Shape shape) {
    long share = 0;
    for (int claim = 0; claim < shape.claimCount(); claim++) {
      share = Math.max(share, (long) shape.claim(claim).count() * shape.claim(claim).shareMicros());
    }
    return share;
  }
}

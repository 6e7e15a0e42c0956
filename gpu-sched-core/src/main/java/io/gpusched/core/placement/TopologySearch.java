package io.gpusched.core.placement;

import com.google.common.math.LongMath;
import com.google.common.primitives.Ints;
import io.gpusched.cluster.Gpu;
import io.gpusched.core.ledger.Booking;
import io.gpusched.core.ledger.Demand;
import io.gpusched.core.ledger.NodeState;
import io.gpusched.core.ledger.Shape;
import io.gpusched.core.ledger.Transaction;
import io.gpusched.core.placement.DomainTree.Branch;
import java.math.RoundingMode;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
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
 * <p>Room is counted in replicas of the kind that has most of the gang's GPUs, and the others count
 * as so many of those. One that fits none of the chosen parts goes anywhere in the domain.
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
  private final boolean keepsLinks;
  private final int typical;
  private final int needed;
  private final Map<Branch, Integer> copies = new HashMap<>();

  /** If {@code keepsLinks}, only room on linked GPUs counts, since links matter more than racks. */
  TopologySearch(
      ReplicaPlacer replicas,
      Transaction transaction,
      Demand demand,
      Strategy strategy,
      boolean keepsLinks) {
    this.keepsLinks = keepsLinks;
    this.replicas = replicas;
    this.transaction = transaction;
    this.demand = demand;
    this.strategy = strategy;
    hardestFirst = demand.hardestFirst();
    Demand.Group main =
        Collections.max(
            demand.groups(),
            Comparator.comparingLong(group -> group.count() * leastShare(group.shape())));
    typical =
        Arrays.stream(hardestFirst)
            .filter(replica -> demand.shape(replica).equals(main.shape()))
            .findFirst()
            .orElseThrow();
    long each = leastShare(main.shape());
    needed =
        each == 0
            ? main.count()
            : Ints.saturatedCast(LongMath.divide(leastShare(demand), each, RoundingMode.CEILING));
  }

  static boolean isLinked(Booking booking) {
    return !booking.shape().spansDevices() || booking.sharesOne(Gpu::linkGroup);
  }

  boolean holds(Branch domain) {
    return copiesIn(domain) >= needed;
  }

  /**
   * Returns the fewest parts that are enough, some levels below a domain that {@link #holds} it.
   */
  List<Branch> fewestBelow(Branch domain, int levels) {
    List<Branch> parts = List.of(domain);
    for (int level = 0; level < levels; level++) {
      parts = childrenOf(parts);
    }
    return fewestOf(parts);
  }

  private static List<Branch> childrenOf(List<Branch> parts) {
    return parts.stream().flatMap(part -> part.children.stream()).toList();
  }

  /**
   * Returns tentative bookings in no fixed order, or null if they do not fit after all.
   *
   * @param levelsToPreferred if above 0, how far down the level is whose parts count first
   */
  @Nullable List<Booking> placeIn(Branch domain, int levelsToPreferred) {
    List<Branch> leaves = fewestBelow(domain, levelsToPreferred);
    while (!leaves.get(0).children.isEmpty()) {
      leaves = fewestOf(childrenOf(leaves));
    }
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
    int left = needed;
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
      count = count < needed ? count + copiesIn(child) : count;
    }
    if (branch.children.isEmpty() && branch.free >= leastShare(demand.shape(typical))) {
      for (NodeState node : branch.domain.nodes()) {
        count = count < needed ? count + copiesOn(node) : count;
      }
    }
    copies.put(branch, Math.min(count, needed));
    return Math.min(count, needed);
  }

  private int copiesOn(NodeState node) {
    Shape shape = demand.shape(typical);
    boolean testsLinks = keepsLinks && shape.spansDevices();
    if (!testsLinks && node.room().mostCopiesOf(shape.room()) <= 1) {
      return replicas.fits(node, demand, typical) ? 1 : 0;
    }
    try (Transaction.Trial trial = transaction.begin()) {
      int count = 0;
      for (; count < needed && replicas.fits(node, demand, typical); count++) {
        Booking booking = strategy.booking(node, demand, typical);
        if (testsLinks && !isLinked(booking)) {
          break;
        }
        transaction.book(booking);
      }
      return count;
    }
  }

  static long leastShare(Demand demand) {
    return demand.groups().stream()
        .mapToLong(group -> group.count() * leastShare(group.shape()))
        .sum();
  }

  /** Returns an amount of free GPU, in millionths, below which a replica cannot fit. */
  private static long leastShare(Shape shape) {
    long share = 0;
    for (int claim = 0; claim < shape.claimCount(); claim++) {
      share = Math.max(share, (long) shape.claim(claim).count() * shape.claim(claim).shareMicros());
    }
    return share;
  }
}

package io.gpusched.core.preemption;

import static java.util.Objects.requireNonNull;

import io.gpusched.core.ledger.Demand;
import io.gpusched.core.ledger.Holding;
import io.gpusched.core.ledger.QueueState;
import io.gpusched.core.ledger.Reserve;
import io.gpusched.core.ledger.ResourceIds;
import io.gpusched.core.ledger.Tally;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * What the queues' guarantees and fences allow one asker, as victims are chosen.
 *
 * <p>A workload is <i>covered</i> at a queue if the guarantee there names a resource that it uses
 * (GPUs, if it uses any), and the queue with it is within the guarantee in each such resource. Two
 * workloads' <i>sides</i> are their paths up to, but not including, the lowest queue that holds
 * both.
 */
final class Entitlement {
  /**
   * How the asker stands to the work in one leaf.
   *
   * @param common the lowest queue that holds both
   * @param reclaimAt the highest queue on the asker's side that has a guarantee, if it is covered
   *     there and no fence is in the way
   * @param byPriority whether it may take work of a lower priority
   */
  record Standing(QueueState common, @Nullable QueueState reclaimAt, boolean byPriority) {}

  private static final Tally NONE = new Tally();

  private final Demand asker;
  private final Map<QueueState, Standing> standings = new HashMap<>();

  /** What the asker's own reservation adds to its queues, which is not usage for its purposes. */
  private final Tally own = new Tally();

  private final Map<QueueState, Tally> gone = new HashMap<>();

  Entitlement(Demand asker, @Nullable Reserve ownReserve) {
    this.asker = asker;
    if (ownReserve != null && ownReserve.isSettled()) {
      own.add(ownReserve.charge(), 1);
      setGone(ownReserve, 1);
    }
  }

  /** Returns whether new work with this charge would be covered at a queue. */
  static boolean covers(QueueState queue, long[] charge) {
    return isCovered(queue, NONE, charge);
  }

  /** Returns whether the asker could reclaim from some leaf. If not, only priority counts. */
  boolean mayEverReclaim() {
    for (QueueState queue = asker.leaf(); queue != null; queue = queue.parent()) {
      if (isCovered(queue, own, asker.leastCharge())) {
        return true;
      }
    }
    return false;
  }

  /** Returns whether work of this leaf and priority is within the asker's reach. */
  boolean reaches(QueueState leaf, int priority) {
    Standing standing = standing(leaf);
    return standing.reclaimAt() != null || outranks(standing, priority);
  }

  /** Counts a victim as gone from its queues if {@code sign} is 1, and undoes that if it is -1. */
  void setGone(Holding victim, int sign) {
    for (QueueState queue = victim.demand().leaf();
        queue != null && victim.isSettled();
        queue = queue.parent()) {
      if (queue.hasGuarantee()) {
        gone.computeIfAbsent(queue, absent -> new Tally()).add(victim.charge(), sign);
      }
    }
  }

  /**
   * Returns a queue at which, with {@code latest} gone too, one of the victims would be covered on
   * its side if it alone were put back, or null if there is none.
   */
  @Nullable QueueState protectorOfAny(List<Holding> victims, Holding latest) {
    QueueState leaf = latest.demand().leaf();
    QueueState common = standing(leaf).common();
    for (QueueState queue = leaf; !queue.equals(common); queue = requireNonNull(queue.parent())) {
      if (hasUnusedGuarantee(queue)) {
        for (Holding victim : victims) {
          if (queue.contains(victim.demand().leaf()) && isCoveredAfter(queue, victim.charge())) {
            return queue;
          }
        }
      }
    }
    return null;
  }

  /**
   * Returns a queue on its side that covers a holding that is not yet gone, or null if none does.
   */
  @Nullable QueueState protectorOf(Holding holding) {
    QueueState leaf = holding.demand().leaf();
    QueueState common = standing(leaf).common();
    for (QueueState queue = leaf; !queue.equals(common); queue = requireNonNull(queue.parent())) {
      if (queue.hasGuarantee()
          && isCovered(
              queue, gone.getOrDefault(queue, NONE), holding.charge(), holding.isSettled())) {
        return queue;
      }
    }
    return null;
  }

  /** Returns whether the asker may take a victim, now that its exact charge is known. */
  boolean allowsWith(long[] charge, Holding victim, boolean preemptedBefore) {
    Standing standing = standing(victim.demand().leaf());
    QueueState reclaimAt = standing.reclaimAt();
    if (!outranks(standing, victim.workload().priority())
        && (reclaimAt == null || !isCovered(reclaimAt, own, charge))) {
      return false;
    }
    // A former victim may not trade covered work for uncovered work, or it could go round for ever.
    for (QueueState queue = standing.common();
        preemptedBefore && queue != null;
        queue = queue.parent()) {
      if (isCoveredAfter(queue, victim.charge()) && !isCoveredAfter(queue, charge)) {
        return false;
      }
    }
    return true;
  }

  private boolean outranks(Standing standing, int priority) {
    return standing.byPriority() && priority < asker.workload().priority();
  }

  private Standing standing(QueueState leaf) {
    Standing known = standings.get(leaf);
    return known != null ? known : standings.computeIfAbsent(leaf, this::findStanding);
  }

  private Standing findStanding(QueueState leaf) {
    QueueState common = asker.leaf();
    QueueState highestGuarantee = null;
    boolean fenced = false;
    for (; !common.contains(leaf); common = requireNonNull(common.parent())) {
      highestGuarantee = common.hasGuarantee() ? common : highestGuarantee;
      fenced |= common.spec().isFence();
    }
    boolean victimSideGuaranteed = false;
    for (QueueState queue = leaf; !queue.equals(common); queue = requireNonNull(queue.parent())) {
      victimSideGuaranteed |= queue.hasGuarantee();
    }
    boolean reclaims =
        !fenced
            && highestGuarantee != null
            && isCovered(highestGuarantee, own, asker.leastCharge());
    return new Standing(
        common, reclaims ? highestGuarantee : null, !fenced && !victimSideGuaranteed);
  }

  private boolean hasUnusedGuarantee(QueueState queue) {
    Tally less = gone.getOrDefault(queue, NONE);
    long[] guarantee = queue.guarantee();
    for (int id = 0; id < guarantee.length; id++) {
      if (queue.settled().get(id) - less.get(id) < guarantee[id]) {
        return true;
      }
    }
    return false;
  }

  private boolean isCoveredAfter(QueueState queue, long[] charge) {
    return isCovered(queue, gone.getOrDefault(queue, NONE), charge);
  }

  private static boolean isCovered(QueueState queue, Tally less, long[] charge) {
    return isCovered(queue, less, charge, false);
  }

  private static boolean isCovered(
      QueueState queue, Tally less, long[] charge, boolean alreadyCounted) {
    long[] guarantee = queue.guarantee();
    if (charge[ResourceIds.GPU] > 0 && guarantee[ResourceIds.GPU] == 0) {
      return false;
    }
    boolean named = false;
    for (int id = 0; id < Math.min(guarantee.length, charge.length); id++) {
      if (guarantee[id] > 0 && charge[id] > 0) {
        if ((alreadyCounted ? 0 : charge[id])
            > guarantee[id] - (queue.settled().get(id) - less.get(id))) {
          return false;
        }
        named = true;
      }
    }
    return named;
  }
}

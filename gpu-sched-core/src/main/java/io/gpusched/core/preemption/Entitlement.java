package io.gpusched.core.preemption;

import static java.util.Objects.requireNonNull;

import com.google.common.math.LongMath;
import io.gpusched.core.ledger.Account;
import io.gpusched.core.ledger.Holding;
import io.gpusched.core.ledger.QueueState;
import io.gpusched.core.ledger.ReservationState;
import io.gpusched.core.ledger.ResourceIds;
import io.gpusched.core.ledger.Tally;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * What the queues' guarantees and fences allow one preemptor, as victims are chosen. Whatever they
 * forbid, it notes in a blocker, with the change of usage that would lift the ban.
 *
 * <p>A workload is <i>covered</i> at a queue if the guarantee there names a resource that it uses
 * (GPUs, if it uses any), and the queue with it is within the guarantee in each such resource. Two
 * workloads' <i>sides</i> are their paths up to, but not including, the lowest queue that holds
 * both.
 */
final class Entitlement {
  /**
   * How the preemptor stands to the work in one leaf.
   *
   * @param common the lowest queue that holds both
   * @param reclaimAt the highest queue on the preemptor's side that has a guarantee, if it is
   *     covered there and no fence is in the way
   * @param byPriority whether it may take work of a lower priority
   */
  private record Standing(QueueState common, @Nullable QueueState reclaimAt, boolean byPriority) {}

  private static final long[] NOTHING = {};

  final QueueState leaf;
  private final long priority;
  private final Blocker blocker;

  /** The queues from its leaf up at which the preemptor is covered. */
  private final List<QueueState> coveredAt = new ArrayList<>(0);

  /** What its own reservation adds to its queues, which is not usage for its purposes. */
  private final long[] own;

  private final Map<QueueState, Tally> gone = new HashMap<>();

  /**
   * Creates the entitlement of one workload, or the most that any of several has.
   *
   * @param merged whether the need is that of several, which may use resources that it lacks
   */
  Entitlement(
      QueueState leaf,
      Need need,
      boolean merged,
      @Nullable ReservationState ownReservation,
      Blocker blocker) {
    this.leaf = leaf;
    this.blocker = blocker;
    priority = need.priority();
    own = ownReservation != null && ownReservation.isSettled() ? ownReservation.charge() : NOTHING;
    if (ownReservation != null) {
      setGone(ownReservation, 1);
    }
    long[] charge = need.charge();
    for (QueueState queue = leaf;
        queue != null && priority > Need.NO_VICTIMS;
        queue = queue.parent()) {
      if (queue.hasGuarantee() && (merged ? mayApply(queue, charge) : applies(queue, charge))) {
        int passed = firstPassed(queue, own, charge, charge);
        if (passed < 0) {
          coveredAt.add(queue);
        } else {
          long level = level(queue, passed, own, charge);
          blocker.add(new Blocker.Condition(new Account(queue, passed), false, level));
        }
      }
    }
  }

  /** Returns the tier below which all lies that the preemptor could take as usage stands. */
  long tierLimit() {
    return coveredAt.isEmpty() ? priority : Holding.NEVER;
  }

  boolean isCovered() {
    return !coveredAt.isEmpty();
  }

  /** Returns the lowest queue on a victim's side whose guarantee, for it, is of GPUs alone. */
  @Nullable QueueState gpuGuaranteeOver(Holding victim) {
    for (QueueState queue = victim.demand().leaf();
        !queue.contains(leaf);
        queue = requireNonNull(queue.parent())) {
      boolean gpusAlone = true;
      for (int id = 0; id < victim.charge().length; id++) {
        gpusAlone &= counts(queue, victim.charge(), id) == (id == ResourceIds.GPU);
      }
      if (gpusAlone) {
        return queue;
      }
    }
    return null;
  }

  /** Returns whether work of this leaf and priority is within the preemptor's reach. */
  boolean reaches(QueueState other, int itsPriority) {
    if (itsPriority >= tierLimit()) {
      return false;
    }
    Standing standing = standing(other);
    return standing.reclaimAt() != null || outranks(standing, itsPriority);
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

  /** Returns whether a queue on its side covers a holding that is not yet gone. */
  boolean isProtected(Holding holding) {
    long[] uncounted = holding.isSettled() ? NOTHING : holding.charge();
    for (QueueState queue = holding.demand().leaf();
        !queue.contains(leaf);
        queue = requireNonNull(queue.parent())) {
      if (protects(queue, holding.charge(), uncounted)) {
        return true;
      }
    }
    return false;
  }

  /** Returns true if a guarantee plainly protects all the running work in a leaf. */
  boolean isAllProtectedIn(QueueState other) {
    for (QueueState queue = other;
        other.hasOnlyGpuWork() && !queue.contains(leaf);
        queue = requireNonNull(queue.parent())) {
      if (queue.guarantee()[ResourceIds.GPU] > 0 && !queue.borrows()) {
        return protects(queue, queue.guarantee(), NOTHING);
      }
    }
    return false;
  }

  /**
   * * Returns whether, with {@code latest} gone too, one of the victims would be covered on its
   * side if it alone were put back.
   */
  boolean isAnyProtected(List<Holding> victims, Holding latest) {
    for (QueueState queue = latest.demand().leaf();
        !queue.contains(leaf);
        queue = requireNonNull(queue.parent())) {
      for (int i = 0; queue.hasGuarantee() && i < victims.size(); i++) {
        Holding victim = victims.get(i);
        if (queue.contains(victim.demand().leaf())
            && protects(queue, victim.charge(), victim.charge())) {
          return true;
        }
      }
    }
    return false;
  }

  /** Returns whether the preemptor may take these victims, now that its exact charge is known. */
  boolean allows(List<Holding> victims, long[] charge, boolean preemptedBefore) {
    for (Holding victim : victims) {
      if (!allows(victim, charge, preemptedBefore)) {
        // These rules weigh both workloads, so usage could help by going either way.
        blocker.sawProtection = true;
        for (QueueState queue = leaf; queue != null; queue = queue.parent()) {
          if (queue.hasGuarantee()) {
            Account any = new Account(queue, ResourceIds.GPU);
            blocker.add(new Blocker.Condition(any, true, Long.MIN_VALUE));
            blocker.untilRelieved(List.of(any));
          }
        }
        return false;
      }
    }
    return true;
  }

  private boolean allows(Holding victim, long[] charge, boolean preemptedBefore) {
    Standing standing = standing(victim.demand().leaf());
    QueueState reclaimAt = standing.reclaimAt();
    if (!outranks(standing, victim.workload().priority())
        && (reclaimAt == null || !covers(reclaimAt, own, charge))) {
      return false;
    }
    // A former victim may not trade covered work for uncovered work, or it could go round for ever.
    for (QueueState queue = standing.common();
        preemptedBefore && queue != null;
        queue = queue.parent()) {
      long[] less = goneFrom(queue);
      if (covers(queue, less, victim.charge()) && !covers(queue, less, charge)) {
        return false;
      }
    }
    return true;
  }

  private boolean outranks(Standing standing, int itsPriority) {
    return standing.byPriority() && itsPriority < priority;
  }

  private Standing standing(QueueState other) {
    QueueState common = leaf;
    QueueState highestGuarantee = null;
    boolean fenced = false;
    for (; !common.contains(other); common = requireNonNull(common.parent())) {
      highestGuarantee = common.hasGuarantee() ? common : highestGuarantee;
      fenced |= common.spec().isFence();
    }
    boolean victimSideGuaranteed = false;
    for (QueueState queue = other; !queue.equals(common); queue = requireNonNull(queue.parent())) {
      victimSideGuaranteed |= queue.hasGuarantee();
    }
    boolean reclaims = !fenced && coveredAt.contains(highestGuarantee);
    return new Standing(
        common, reclaims ? highestGuarantee : null, !fenced && !victimSideGuaranteed);
  }

  /** Returns whether a queue covers a charge of which a part is not yet in its usage. */
  private boolean protects(QueueState queue, long[] charge, long[] uncounted) {
    if (!queue.hasGuarantee() || !applies(queue, charge)) {
      return false;
    }
    long[] less = goneFrom(queue);
    if (firstPassed(queue, less, charge, uncounted) >= 0) {
      return false;
    }
    blocker.sawProtection = true;
    for (int id = 0; id < charge.length; id++) {
      if (counts(queue, charge, id)) {
        long level = level(queue, id, less, uncounted);
        blocker.add(new Blocker.Condition(new Account(queue, id), true, level));
      }
    }
    return true;
  }

  private long[] goneFrom(QueueState queue) {
    Tally tally = gone.isEmpty() ? null : gone.get(queue);
    return tally == null ? NOTHING : tally.vector();
  }

  private static boolean covers(QueueState queue, long[] less, long[] charge) {
    return applies(queue, charge) && firstPassed(queue, less, charge, charge) < 0;
  }

  /** Returns whether a queue's guarantee names what a charge uses. */
  private static boolean applies(QueueState queue, long[] charge) {
    for (int id = 0; id < charge.length; id++) {
      if (counts(queue, charge, id)) {
        return mayApply(queue, charge);
      }
    }
    return false;
  }

  private static boolean mayApply(QueueState queue, long[] charge) {
    return charge[ResourceIds.GPU] == 0 || queue.guarantee()[ResourceIds.GPU] > 0;
  }

  private static boolean counts(QueueState queue, long[] charge, int id) {
    return charge[id] > 0 && Tally.get(queue.guarantee(), id) > 0;
  }

  /** Returns the first resource of a charge in which the queue passes its guarantee, or -1. */
  private static int firstPassed(QueueState queue, long[] less, long[] charge, long[] more) {
    for (int id = 0; id < charge.length; id++) {
      if (counts(queue, charge, id) && queue.settled().get(id) > level(queue, id, less, more)) {
        return id;
      }
    }
    return -1;
  }

  /** Returns the most usage at which a queue is within its guarantee, with some less and more. */
  private static long level(QueueState queue, int id, long[] less, long[] more) {
    return LongMath.saturatedAdd(queue.guarantee()[id] - Tally.get(more, id), Tally.get(less, id));
  }
}

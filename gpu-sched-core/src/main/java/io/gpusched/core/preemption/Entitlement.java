package io.gpusched.core.preemption;

import static java.util.Objects.requireNonNull;

import com.google.common.collect.ImmutableSet;
import com.google.common.collect.Sets;
import io.gpusched.core.ledger.Account;
import io.gpusched.core.ledger.AllocationState;
import io.gpusched.core.ledger.Anchor;
import io.gpusched.core.ledger.Demand;
import io.gpusched.core.ledger.Holding;
import io.gpusched.core.ledger.QueueState;
import io.gpusched.core.ledger.ReservationState;
import io.gpusched.core.ledger.ResourceIds;
import io.gpusched.core.ledger.Tally;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * What the queues' guarantees, shares and fences allow one preemptor, as victims are chosen.
 * Whatever they forbid, it notes in a blocker, with the change of usage that would lift the ban.
 *
 * <p>Two workloads' <i>sides</i> are their paths up to, but not including, the lowest queue that
 * holds both.
 */
final class Entitlement {
  /**
   * How the preemptor stands to the work in one leaf.
   *
   * @param common the lowest queue that holds both
   * @param reclaimAt the highest queue on the preemptor's side that has a guarantee, if it is
   *     covered there and no fence is in the way
   * @param fullyCovered whether it is covered there in more than GPUs
   * @param byPriority whether it may take work of a lower priority
   * @param fenced whether a fence keeps it from all of that leaf's work
   * @param siblings the tops of the two sides, if it may reclaim a fair share between them
   */
  private record Standing(
      QueueState other,
      QueueState common,
      @Nullable QueueState reclaimAt,
      boolean fullyCovered,
      boolean byPriority,
      boolean fenced,
      @Nullable Siblings siblings) {}

  private record Siblings(QueueState own, QueueState victims) {}

  private static final long[] NOTHING = {};

  final QueueState leaf;
  private final long priority;
  private final long[] leastCharge;
  private final boolean merged;
  private final @Nullable ReservationState ownReservation;
  private final Blocker blocker;

  /** For a repair, the surplus of its own workload, which it needs no right to take. */
  final Set<AllocationState> ownSurplus;

  /** The queues from its leaf up at which the preemptor is covered, and how. */
  private final Map<QueueState, Coverage> coveredAt = new HashMap<>();

  private boolean claimsFairShare;

  /** What its own reservation adds to its queues, which is not usage for its purposes. */
  private final long[] own;

  private final Map<QueueState, Tally> gone = new HashMap<>();
  private final Set<Holding> chosen = new HashSet<>();
  private @Nullable Standing lastStanding;

  /**
   * Creates the entitlement of one workload, or the most that any of several has.
   *
   * @param demand null if the need is that of several, which may use resources that it lacks
   */
  Entitlement(
      QueueState leaf,
      Need need,
      @Nullable Demand demand,
      @Nullable ReservationState ownReservation,
      Blocker blocker) {
    this.leaf = leaf;
    this.ownReservation = ownReservation;
    this.blocker = blocker;
    priority = need.priority();
    leastCharge = need.charge();
    merged = demand == null;
    Anchor anchor = demand == null || priority == Need.FREE_ROOM_ONLY ? null : demand.anchor();
    ownSurplus = anchor == null ? Set.of() : ImmutableSet.copyOf(anchor.base().extensions());
    own = ownReservation != null && ownReservation.isSettled() ? ownReservation.charge() : NOTHING;
    if (ownReservation != null) {
      setGone(ownReservation, 1);
    }
    for (QueueState queue = leaf;
        queue != null && need.mayReclaimIn(queue);
        queue = queue.parent()) {
      if (queue.hasGuarantee() && !findCoverage(queue, Coverage.FULL)) {
        findCoverage(queue, Coverage.GPUS);
      }
      QueueState parent = queue.parent();
      if (parent != null
          && parent.sharesFairly()
          && (demand == null || !Preemptor.wasPreemptedOften(demand))) {
        claimsFairShare = true;
        watchShares(queue, parent);
      }
    }
  }

  /** Returns the tier below which all lies that the preemptor could take as usage stands. */
  long tierLimit() {
    return mayReclaim() ? Holding.NEVER : priority;
  }

  boolean mayReclaim() {
    return claimsFairShare || !coveredAt.isEmpty();
  }

  /**
   * Returns the work that it may take whatever the queues' rules: what was let into its reserved
   * room, and its own surplus.
   */
  Set<AllocationState> yielding() {
    return ownReservation == null || priority <= Need.NO_VICTIMS
        ? ownSurplus
        : Sets.union(ownReservation.provisional(), ownSurplus);
  }

  boolean yields(Holding holding) {
    return holding instanceof AllocationState allocation
        && (!allocation.awaitedBy().isEmpty() || allocation.isExtension())
        && yielding().contains(allocation);
  }

  boolean isOwnSurplus(Holding holding) {
    return holding instanceof AllocationState allocation && ownSurplus.contains(allocation);
  }

  /** Returns the lowest queue on a victim's side whose guarantee, for it, is of GPUs alone. */
  @Nullable QueueState gpuGuaranteeOver(Holding victim) {
    for (QueueState queue = victim.demand().leaf();
        !queue.contains(leaf) && !yields(victim);
        queue = requireNonNull(queue.parent())) {
      boolean gpusAlone = true;
      for (int id = 0; id < victim.charge().length; id++) {
        gpusAlone &= Coverage.FULL.counts(queue, victim.charge(), id) == (id == ResourceIds.GPU);
      }
      if (gpusAlone) {
        return queue;
      }
    }
    return null;
  }

  /** Returns whether a holding is within the preemptor's reach. */
  boolean reaches(Holding holding) {
    QueueState other = holding.demand().leaf();
    return holding.isSurplus()
        ? priority > Need.NO_VICTIMS
            && (reclaimsFrom(other) || outranksSurplus(standing(other), holding))
        : reaches(other, holding.workload().priority());
  }

  /** Returns whether work of this leaf and priority is within the preemptor's reach. */
  boolean reaches(QueueState other, int itsPriority) {
    return itsPriority < tierLimit()
        && (reclaimsFrom(other) || outranks(standing(other), itsPriority));
  }

  /** Returns whether it could take work in a leaf for a guarantee or a fair share. */
  boolean reclaimsFrom(QueueState other) {
    Standing standing = standing(other);
    return standing.reclaimAt != null || standing.siblings != null;
  }

  /** Returns the resource in which shares are compared: GPUs, or cores for work that uses none. */
  int sharedResource() {
    return leastCharge[ResourceIds.GPU] > 0 ? ResourceIds.GPU : ResourceIds.CPU;
  }

  /**
   * Returns what a queue borrows over its weight, with the victims so far gone and some more in.
   */
  double share(QueueState queue, int id, long more) {
    return ((double) queue.borrowed(id) - Tally.get(goneFrom(queue), id) + more)
        / queue.spec().weight();
  }

  /** Counts a victim as gone from its queues if {@code sign} is 1, and undoes that if it is -1. */
  void setGone(Holding victim, int sign) {
    if (sign < 0) {
      chosen.remove(victim);
    } else if (victim.workload().isElastic()) {
      chosen.add(victim);
    }
    for (QueueState queue = victim.demand().leaf();
        queue != null && victim.isSettled();
        queue = queue.parent()) {
      gone.computeIfAbsent(queue, absent -> new Tally()).add(victim.charge(), sign);
    }
  }

  /** Returns whether a guarantee or a share protects a holding that is not yet gone. */
  boolean isProtected(Holding holding) {
    return isProtected(
        holding, holding.isSettled() || holding.isSurplus() ? NOTHING : holding.charge());
  }

  /** Returns true if a guarantee plainly protects all the running work in a leaf. */
  boolean isAllProtectedIn(QueueState other) {
    for (QueueState queue = other;
        other.hasOnlyGpuWork() && !queue.contains(leaf);
        queue = requireNonNull(queue.parent())) {
      if (queue.guarantee()[ResourceIds.GPU] > 0 && !queue.borrows()) {
        return protects(queue, Coverage.FULL, queue.guarantee(), NOTHING);
      }
    }
    return false;
  }

  /**
   * Returns whether, with {@code latest} gone too, a victim would be protected if it alone were put
   * back.
   */
  boolean isAnyProtected(List<Holding> victims, Holding latest) {
    QueueState top = null;
    for (QueueState queue = latest.demand().leaf();
        !queue.contains(leaf);
        queue = requireNonNull(queue.parent())) {
      top = queue.mayReclaim() ? queue : top;
    }
    for (int i = 0; top != null && i < victims.size(); i++) {
      Holding victim = victims.get(i);
      if (top.includes(victim.demand())
          && !yields(victim)
          && !goesWithItsBase(victim)
          && isProtected(victim, victim.charge())) {
        return true;
      }
    }
    return false;
  }

  /** Returns whether the preemptor may take these victims, now that its exact charge is known. */
  boolean allows(List<Holding> victims, long[] charge, boolean preemptedBefore) {
    for (Holding victim : victims) {
      if (!yields(victim) && !goesWithItsBase(victim) && !allows(victim, charge, preemptedBefore)) {
        // These rules weigh both workloads, so usage could help by going either way. So could any
        // start, which may call for other victims.
        blocker.sawProtection = true;
        for (QueueState queue = leaf; queue != null; queue = queue.parent()) {
          if (queue.hasGuarantee() || queue.parent() == null) {
            Account any = new Account(queue, ResourceIds.GPU);
            blocker.add(new Blocker.Condition(any, Trend.RISES, Long.MIN_VALUE));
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
    boolean reclaims =
        reclaimsGuarantee(standing, victim)
            && coverageFor(standing, victim)
                .covers(requireNonNull(standing.reclaimAt), own, charge);
    if (victim.isSurplus()) {
      // It does not wait again for what it loses, so nothing can go round for ever.
      return reclaims || standing.siblings != null || outranksSurplus(standing, victim);
    }
    if (!reclaims
        && !outranks(standing, victim.workload().priority())
        && !(isAboveShare(standing, victim, victim.charge(), charge)
            && !isCovered(victim, againstUncovered(victim), victim.charge()))) {
      return false;
    }
    // A former victim may not trade covered work for uncovered work, or it could go round for ever.
    for (QueueState queue = standing.common;
        preemptedBefore && queue != null;
        queue = queue.parent()) {
      long[] less = goneFrom(queue);
      for (Coverage coverage : Coverage.values()) {
        if (coverage.covers(queue, less, victim.charge())
            && !coverage.covers(queue, less, charge)) {
          return false;
        }
      }
    }
    return true;
  }

  private boolean findCoverage(QueueState queue, Coverage coverage) {
    if (!(merged ? coverage.mayApply(queue, leastCharge) : coverage.applies(queue, leastCharge))) {
      return false;
    }
    int passed = coverage.firstPassed(queue, own, leastCharge, leastCharge);
    if (passed < 0) {
      coveredAt.put(queue, coverage);
    } else {
      long level = Coverage.level(queue, passed, own, leastCharge);
      blocker.add(new Blocker.Condition(new Account(queue, passed), Trend.FALLS, level));
    }
    return passed < 0;
  }

  private void watchShares(QueueState queue, QueueState parent) {
    for (int id : sharedResources(leastCharge)) {
      long level = (long) ownShare(queue, id, leastCharge);
      blocker.add(new Blocker.Condition(new Account(parent, id), Trend.CHILD_RISES, level));
      blocker.untilRelieved(List.of(new Account(queue, id)));
    }
  }

  /** Tests a holding of which a part is not in its queues' usage. */
  private boolean isProtected(Holding holding, long[] uncounted) {
    Standing standing = standing(holding.demand().leaf());
    if (holding.isSurplus()) {
      return isSurplusCovered(holding, coverageFor(standing, holding), uncounted)
          || !(reclaimsGuarantee(standing, holding)
              || standing.siblings != null
              || outranksSurplus(standing, holding));
    }
    if (isCovered(holding, coverageFor(standing, holding), uncounted)) {
      return true;
    }
    if (reclaimsGuarantee(standing, holding)
        || outranks(standing, holding.workload().priority())
        || isAboveShare(standing, holding, uncounted, leastCharge)) {
      return false;
    }
    blocker.sawFairShare |= standing.siblings != null;
    return true;
  }

  private boolean isCovered(Holding holding, Coverage coverage, long[] uncounted) {
    for (QueueState queue = holding.demand().leaf();
        !queue.contains(leaf);
        queue = requireNonNull(queue.parent())) {
      if (protects(queue, coverage, holding.charge(), uncounted)) {
        return true;
      }
    }
    return false;
  }

  /**
   * Surplus has only the part of a guarantee that other work leaves. So growth never takes the
   * protection from work that had it.
   */
  private boolean isSurplusCovered(Holding surplus, Coverage coverage, long[] uncounted) {
    for (QueueState queue = surplus.demand().leaf();
        !queue.contains(leaf);
        queue = requireNonNull(queue.parent())) {
      if (queue.hasGuarantee()
          && protects(queue, coverage, surplus.charge(), surplusLeft(queue, uncounted))) {
        // More surplus could end that too, and does not show in what is settled.
        blocker.add(
            new Blocker.Condition(
                new Account(queue, ResourceIds.GPU), Trend.RISES, Long.MIN_VALUE));
        return true;
      }
    }
    return false;
  }

  /**
   * Returns a queue's surplus without what the victims so far take with them, and with some more.
   */
  private long[] surplusLeft(QueueState queue, long[] more) {
    Tally left = new Tally();
    left.add(queue.active().vector(), 1);
    left.add(queue.settled().vector(), -1);
    left.add(more, 1);
    for (Holding victim : chosen) {
      if (victim instanceof AllocationState allocation
          && queue.includes(victim.demand())
          && !goesWithItsBase(victim)) {
        allocation.withExtensions().stream()
            .filter(Holding::isSurplus)
            .forEach(gone -> left.add(gone.charge(), -1));
      }
    }
    return left.vector();
  }

  private boolean goesWithItsBase(Holding victim) {
    return victim instanceof AllocationState part
        && part.isExtension()
        && chosen.contains(part.base());
  }

  /** Surplus that no guarantee covers yields to work of its own priority too, in any queue. */
  private boolean outranksSurplus(Standing standing, Holding surplus) {
    return !standing.fenced && surplus.workload().priority() <= priority;
  }

  /** Returns whether a victim's side has more than the preemptor's would have with this charge. */
  private boolean isAboveShare(Standing standing, Holding victim, long[] uncounted, long[] charge) {
    Siblings siblings = standing.siblings;
    for (int id : siblings == null ? List.<Integer>of() : sharedResources(charge)) {
      if (victim.charge()[id] > 0
          && share(requireNonNull(siblings).victims, id, Tally.get(uncounted, id))
              > ownShare(siblings.own, id, charge)) {
        return true;
      }
    }
    return false;
  }

  private double ownShare(QueueState queue, int id, long[] charge) {
    return Math.max(0, (double) queue.borrowed(id) - Tally.get(own, id) + charge[id])
        / queue.spec().weight();
  }

  private List<Integer> sharedResources(long[] charge) {
    if (charge[ResourceIds.GPU] > 0) {
      return List.of(ResourceIds.GPU);
    }
    return merged
        ? List.of(ResourceIds.GPU, ResourceIds.CPU)
        : charge[ResourceIds.CPU] > 0 ? List.of(ResourceIds.CPU) : List.of();
  }

  /** One that is covered only in GPUs may reclaim only GPUs. */
  private static boolean reclaimsGuarantee(Standing standing, Holding victim) {
    return standing.reclaimAt != null
        && (standing.fullyCovered || victim.charge()[ResourceIds.GPU] > 0);
  }

  private static Coverage coverageFor(Standing standing, Holding victim) {
    return standing.fullyCovered ? Coverage.FULL : againstUncovered(victim);
  }

  /** Work that is within its GPUs can lose them only to a preemptor that borrows nothing at all. */
  private static Coverage againstUncovered(Holding victim) {
    return victim.charge()[ResourceIds.GPU] > 0 ? Coverage.GPUS : Coverage.FULL;
  }

  private boolean outranks(Standing standing, int itsPriority) {
    return standing.byPriority && itsPriority < priority;
  }

  private Standing standing(QueueState other) {
    if (lastStanding != null && lastStanding.other.equals(other)) {
      return lastStanding;
    }
    QueueState common = leaf;
    QueueState ownTop = null;
    QueueState highestGuarantee = null;
    boolean fenced = false;
    for (; !common.contains(other); common = requireNonNull(common.parent())) {
      ownTop = common;
      highestGuarantee = common.hasGuarantee() ? common : highestGuarantee;
      fenced |= common.spec().isFence();
    }
    QueueState victimsTop = null;
    boolean victimSideGuaranteed = false;
    for (QueueState queue = other; !queue.equals(common); queue = requireNonNull(queue.parent())) {
      victimsTop = queue;
      victimSideGuaranteed |= queue.hasGuarantee();
    }
    Siblings siblings =
        common.sharesFairly() && ownTop != null && victimsTop != null
            ? new Siblings(ownTop, victimsTop)
            : null;
    Coverage coverage = fenced ? null : coveredAt.get(highestGuarantee);
    lastStanding =
        new Standing(
            other,
            common,
            coverage == null ? null : highestGuarantee,
            coverage == Coverage.FULL,
            !fenced && !victimSideGuaranteed && siblings == null,
            fenced,
            fenced || !claimsFairShare ? null : siblings);
    return lastStanding;
  }

  /** Returns whether a queue covers a charge of which a part is not yet in its usage. */
  private boolean protects(QueueState queue, Coverage coverage, long[] charge, long[] uncounted) {
    if (!queue.hasGuarantee() || !coverage.applies(queue, charge)) {
      return false;
    }
    long[] less = goneFrom(queue);
    if (coverage.firstPassed(queue, less, charge, uncounted) >= 0) {
      return false;
    }
    blocker.sawProtection = true;
    for (int id = 0; id < charge.length; id++) {
      if (coverage.counts(queue, charge, id)) {
        long level = Coverage.level(queue, id, less, uncounted);
        blocker.add(new Blocker.Condition(new Account(queue, id), Trend.RISES, level));
      }
    }
    return true;
  }

  private long[] goneFrom(QueueState queue) {
    Tally tally = gone.isEmpty() ? null : gone.get(queue);
    return tally == null ? NOTHING : tally.vector();
  }
}

package io.gpusched.core.preemption;

import static java.util.Objects.requireNonNull;

import com.google.common.collect.Iterators;
import com.google.common.primitives.Ints;
import io.gpusched.core.ledger.Account;
import io.gpusched.core.ledger.AllocationState;
import io.gpusched.core.ledger.Booking;
import io.gpusched.core.ledger.Holding;
import io.gpusched.core.ledger.Ledger;
import io.gpusched.core.ledger.NodeState;
import io.gpusched.core.ledger.QueueState;
import io.gpusched.core.ledger.Quota;
import io.gpusched.core.ledger.Tally;
import io.gpusched.workload.Workload;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Iterator;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.NavigableSet;
import java.util.Set;
import java.util.function.Predicate;

/**
 * The holdings that one preemptor could take, listed lazily and the likeliest to be cheap first.
 */
final class Candidates {
  private final Ledger ledger;
  final Entitlement entitlement;
  final Instant now;
  private final Duration victimTimeout;
  final Blocker blocker;

  Candidates(
      Ledger ledger,
      Entitlement entitlement,
      Instant now,
      Duration victimTimeout,
      Blocker blocker) {
    this.ledger = ledger;
    this.entitlement = entitlement;
    this.now = now;
    this.victimTimeout = victimTimeout;
    this.blocker = blocker;
    if (entitlement.isCovered()) {
      ledger.findBorrowers();
      blocker.wantsBorrower = true;
    }
  }

  /** Returns the least top priority of a plan that includes this holding. */
  static long topPriority(Holding holding) {
    return holding instanceof AllocationState ? holding.tier() : Holding.NO_VICTIM;
  }

  boolean mayReclaim() {
    return entitlement.isCovered();
  }

  long tierLimit() {
    return entitlement.tierLimit();
  }

  /** Returns true if a glance shows that there are none. */
  boolean arePlainlyNone() {
    return ledger.reservations().isEmpty()
        && ledger.allocations().stopping().isEmpty()
        && !ledger.allocations().anyPreemptibleBelow(tierLimit());
  }

  /** Returns whether a holding is still in place and could be taken, as far as it alone shows. */
  boolean contains(Holding holding) {
    if (holding.isLifted()) {
      return false;
    }
    if (holding instanceof AllocationState allocation && allocation.isStopping()) {
      return tierLimit() > Need.FREE_ROOM_ONLY && !allocation.isOverdue(now, victimTimeout);
    }
    Workload workload = holding.workload();
    if (!workload.isPreemptible()
        || !entitlement.reaches(holding.demand().leaf(), workload.priority())) {
      return false;
    }
    if (holding instanceof AllocationState allocation
        && allocation.preemptibleFrom().isAfter(now)) {
      blocker.until(allocation.preemptibleFrom());
      return false;
    }
    boolean isProtected = entitlement.isProtected(holding);
    blocker.sawCandidate |= !isProtected;
    return !isProtected;
  }

  /** Returns all: stopping work, reservations, then running work by priority and newest first. */
  Iterator<Holding> all() {
    return under(ledger.queues().root());
  }

  /** Returns their bookings on a node, in no fixed order. */
  List<Booking> bookingsOn(NodeState node) {
    List<Booking> bookings = new ArrayList<>();
    for (Booking booking : node.bookings()) {
      Holding owner = booking.owner();
      if (owner != null && contains(owner)) {
        bookings.add(booking);
      }
    }
    return bookings;
  }

  static List<Holding> owners(List<Booking> bookings) {
    Set<Holding> owners = new LinkedHashSet<>();
    bookings.forEach(booking -> owners.add(requireNonNull(booking.owner())));
    return List.copyOf(owners);
  }

  /**
   * Lifts candidates from each account that a charge would pass, until it passes none.
   *
   * @param admit decides whether each may be lifted
   * @return whether that was enough
   */
  boolean freeQuota(Quota quota, long[] charge, Predicate<Holding> admit) {
    for (Account account : quota.exceededBy(charge)) {
      Iterator<Holding> under = under(account.queue());
      while (account.excess(charge) > 0) {
        if (!under.hasNext()) {
          return false;
        }
        Holding holding = under.next();
        if (Tally.get(holding.charge(), account.resource()) > 0 && admit.test(holding)) {
          ledger.transaction().lift(holding);
        }
      }
    }
    return true;
  }

  /** Returns whether any of them runs or is a reservation, and so would lose something. */
  boolean includeVictims() {
    return Iterators.any(
        Iterators.concat(running(ledger.queues().root()), ledger.reservations().iterator()),
        this::contains);
  }

  private Iterator<Holding> under(QueueState queue) {
    if (tierLimit() == Need.FREE_ROOM_ONLY) {
      return Collections.emptyIterator();
    }
    Iterator<Holding> leaving =
        Iterators.filter(
            Iterators.concat(
                ledger.allocations().stopping().iterator(), ledger.reservations().iterator()),
            holding -> queue.contains(holding.demand().leaf()));
    return Iterators.filter(Iterators.concat(leaving, running(queue)), this::contains);
  }

  private Iterator<Holding> running(QueueState queue) {
    return Iterators.concat(
        Iterators.transform(
            belowTierLimit().entrySet().iterator(),
            level -> newestFirst(level.getKey(), level.getValue(), queue)));
  }

  /** Returns whether the oldest of some work in one leaf has yet to have its minimum runtime. */
  private boolean isTooYoung(AllocationState oldest) {
    Duration minRuntime = oldest.demand().leaf().minRuntime();
    Instant mature = oldest.value().startedAt().plus(minRuntime);
    if (minRuntime.isZero() || !mature.isAfter(now)) {
      return false;
    }
    blocker.until(mature);
    return true;
  }

  private Map<Integer, Map<QueueState, NavigableSet<AllocationState>>> belowTierLimit() {
    return tierLimit() <= Need.NO_VICTIMS
        ? Map.of()
        : ledger
            .allocations()
            .preemptible()
            .headMap(Ints.saturatedCast(tierLimit()), tierLimit() == Holding.NEVER);
  }

  /** Merges the leaves that may have victims at one priority, and never enters the others. */
  private Iterator<AllocationState> newestFirst(
      int priority, Map<QueueState, NavigableSet<AllocationState>> leaves, QueueState queue) {
    List<Iterator<AllocationState>> reached = new ArrayList<>();
    leaves.forEach(
        (leaf, allocations) -> {
          if (queue.contains(leaf)
              && entitlement.reaches(leaf, priority)
              && !isTooYoung(allocations.last())
              && !entitlement.isAllProtectedIn(leaf)) {
            reached.add(allocations.iterator());
          }
        });
    return Iterators.mergeSorted(reached, Holding.OLDEST_FIRST.reversed());
  }
}

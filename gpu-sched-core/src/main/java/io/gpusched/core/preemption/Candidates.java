package io.gpusched.core.preemption;

import static java.util.Objects.requireNonNull;

import com.google.common.collect.AbstractIterator;
import com.google.common.collect.Iterators;
import com.google.common.collect.PeekingIterator;
import com.google.common.primitives.Ints;
import io.gpusched.core.ledger.Account;
import io.gpusched.core.ledger.AllocationState;
import io.gpusched.core.ledger.Booking;
import io.gpusched.core.ledger.Holding;
import io.gpusched.core.ledger.Ledger;
import io.gpusched.core.ledger.NodeState;
import io.gpusched.core.ledger.QueueState;
import io.gpusched.core.ledger.Quota;
import io.gpusched.core.ledger.Scope;
import io.gpusched.core.ledger.Tally;
import io.gpusched.core.ledger.UserState;
import io.gpusched.workload.Workload;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.Iterator;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.NavigableSet;
import java.util.PriorityQueue;
import java.util.Queue;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The holdings that one preemptor could take, listed lazily and the likeliest to be cheap first.
 */
final class Candidates {
  /** Makes one sequence of the work of several leaves. */
  private interface Order {
    Iterator<AllocationState> of(Iterator<Iterator<AllocationState>> leaves);
  }

  private final Ledger ledger;
  final Entitlement entitlement;
  final Borrowers borrowers;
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
    borrowers = new Borrowers(ledger, entitlement);
    if (entitlement.mayReclaim()) {
      ledger.findBorrowers();
      blocker.wantsBorrower = true;
    }
  }

  /** Returns the least top priority of a plan that includes this holding. */
  long topPriority(Holding holding) {
    if (!(holding instanceof AllocationState) || holding.isStopping()) {
      return Holding.NO_VICTIM;
    }
    // Provisional work was told that it would have to go, so it goes before any other that stops
    // whole.
    return entitlement.yields(holding) ? Holding.SURPLUS : holding.tier();
  }

  boolean mayReclaim() {
    return entitlement.mayReclaim();
  }

  long tierLimit() {
    return entitlement.tierLimit();
  }

  /** Returns true if a glance shows that there are none. */
  boolean arePlainlyNone() {
    return ledger.reservations().isEmpty()
        && ledger.allocations().stopping().isEmpty()
        && ledger.allocations().surplus().isEmpty()
        && entitlement.ownSurplus.isEmpty()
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
    boolean yields = entitlement.yields(holding);
    if (!(workload.isPreemptible() || entitlement.isOwnSurplus(holding))
        || !(yields || entitlement.reaches(holding))) {
      return false;
    }
    if (holding instanceof AllocationState allocation
        && allocation.preemptibleFrom().isAfter(now)) {
      blocker.until(allocation.preemptibleFrom());
      return false;
    }
    boolean isProtected = !yields && entitlement.isProtected(holding);
    blocker.sawCandidate |= !isProtected;
    return !isProtected;
  }

  /**
   * Returns all: stopping work, reservations, surplus, provisional work, then the rest by priority,
   * the furthest borrower's and the newest first.
   */
  Iterator<Holding> all() {
    return under(ledger.queues().root(), this::merged);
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

  /** Returns the nodes of its own surplus, which the index of room may have as closed to all. */
  Stream<NodeState> nodesOfOwnSurplus() {
    return entitlement.ownSurplus.stream()
        .flatMap(step -> step.bookings().stream())
        .map(Booking::node);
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
    return freeQuota(quota, charge, admit, this::merged);
  }

  private boolean freeQuota(Quota quota, long[] charge, Predicate<Holding> admit, Order order) {
    for (Account account : quota.exceededBy(charge)) {
      Iterator<Holding> under = under(account.scope(), order);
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

  /** Does the same with any candidates, which saves ranking all the leaves that have some. */
  boolean freeQuotaAnyhow(Quota quota, long[] charge) {
    return freeQuota(quota, charge, holding -> true, Iterators::concat);
  }

  /** Returns whether any of them runs or is a reservation, and so would lose something. */
  boolean includeVictims() {
    return Iterators.any(
        Iterators.concat(
            entitlement.yielding().iterator(),
            ledger.allocations().surplus().iterator(),
            running(ledger.queues().root(), Iterators::concat),
            ledger.reservations().iterator()),
        this::contains);
  }

  private Iterator<Holding> under(Scope scope, Order order) {
    if (tierLimit() == Need.FREE_ROOM_ONLY) {
      return Collections.emptyIterator();
    }
    Iterator<Holding> first =
        Iterators.filter(
            Iterators.concat(
                ledger.allocations().stopping().iterator(),
                ledger.reservations().iterator(),
                ledger.allocations().surplus().iterator(),
                Iterators.filter(entitlement.yielding().iterator(), work -> work.isSettled())),
            holding -> scope.includes(holding.demand()));
    Iterator<? extends Holding> rest =
        scope instanceof QueueState queue
            ? running(queue, order)
            : scope instanceof UserState user
                ? user.allocations().iterator()
                : Collections.emptyIterator();
    return Iterators.filter(
        Iterators.concat(
            first, Iterators.filter(rest, work -> work.isSettled() && !entitlement.yields(work))),
        this::contains);
  }

  private Iterator<Holding> running(QueueState queue, Order order) {
    return Iterators.concat(
        Iterators.transform(
            belowTierLimit().entrySet().iterator(),
            level -> order.of(byLeaf(level.getKey(), level.getValue(), queue))));
  }

  /** Returns the work of the leaves that may have victims at one priority, and enters no others. */
  private Iterator<Iterator<AllocationState>> byLeaf(
      int priority, Map<QueueState, NavigableSet<AllocationState>> leaves, QueueState queue) {
    return Iterators.transform(
        Iterators.filter(
            leaves.entrySet().iterator(),
            leaf ->
                queue.contains(leaf.getKey())
                    && entitlement.reaches(leaf.getKey(), priority)
                    && !isTooYoung(leaf.getValue().last())
                    && !entitlement.isAllProtectedIn(leaf.getKey())),
        leaf -> leaf.getValue().iterator());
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

  /** Merges the work of some leaves, the furthest borrower's and the newest first. */
  private Iterator<AllocationState> merged(Iterator<Iterator<AllocationState>> leaves) {
    record Next(PeekingIterator<AllocationState> ofLeaf, double unfairness) {}
    Queue<Next> reached =
        new PriorityQueue<>(
            Comparator.comparingDouble(Next::unfairness)
                .thenComparing(
                    next -> requireNonNull(next.ofLeaf.peek()), Holding.OLDEST_FIRST.reversed()));
    Consumer<PeekingIterator<AllocationState>> enter =
        ofLeaf ->
            reached.add(
                new Next(
                    ofLeaf,
                    borrowers.unfairnessOfNext(requireNonNull(ofLeaf.peek()).demand().leaf())));
    leaves.forEachRemaining(ofLeaf -> enter.accept(Iterators.peekingIterator(ofLeaf)));
    return new AbstractIterator<>() {
      private @Nullable Next last;

      @Override
      protected @Nullable AllocationState computeNext() {
        // A leaf is ranked again only now, since its last candidate may have been chosen meanwhile.
        if (last != null && last.ofLeaf.hasNext()) {
          enter.accept(last.ofLeaf);
        }
        last = reached.poll();
        return last == null ? endOfData() : last.ofLeaf.next();
      }
    };
  }
}

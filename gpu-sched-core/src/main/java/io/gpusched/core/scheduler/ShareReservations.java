package io.gpusched.core.scheduler;

import static java.util.Objects.requireNonNull;

import com.google.common.collect.Comparators;
import com.google.common.collect.ImmutableSet;
import io.gpusched.core.ledger.AllocationState;
import io.gpusched.core.ledger.Demand;
import io.gpusched.core.ledger.Ledger;
import io.gpusched.core.ledger.ReservationState;
import io.gpusched.core.ledger.ResourceIds;
import io.gpusched.core.ledger.Scope;
import io.gpusched.core.pending.FairShare;
import io.gpusched.core.pending.HeadsOfLine;
import io.gpusched.core.pending.Peers;
import io.gpusched.core.pending.Waiter;
import io.gpusched.core.planning.Planner;
import io.gpusched.core.preemption.Blocker;
import io.gpusched.core.preemption.Preemptor;
import io.gpusched.core.reservation.ReservationLimit;
import io.gpusched.state.Times;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayDeque;
import java.util.Collection;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.Set;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * Lets a backlog of large jobs grow to its share of a cluster that is full of small ones.
 *
 * <p>Freed GPUs come one by one, so the order of service never helps a large job. Its head
 * reserves, but then starts where one of its own queue's jobs has ended, and the queue stays as
 * small as it was. So others who have waited as long may reserve too. Such a reservation takes only
 * the room of smaller work that comes later in the order of service. If its owner starts elsewhere,
 * it passes to the next in line with what it has gathered.
 */
final class ShareReservations {
  /**
   * A review looks at every waiter, so reviews are this far apart however short the wait is set.
   */
  private static final Duration LEAST_INTERVAL = Duration.ofMinutes(1);

  /** A failed search looks at all running work. After this many, those with more share get none. */
  private static final int MOST_FAILURES = 16;

  private record PeersOfAUser(Peers peers, String user) {}

  private final Planner planner;
  private final Ledger ledger;
  private final SchedulerSettings settings;
  private final FairShare fairShare;
  private final Predicate<Waiter> mayStart;

  /** Those who had waited long enough at the last review, oldest first. */
  private final Map<Peers, Queue<Waiter>> heirs = new HashMap<>();

  private final Queue<Queue<Waiter>> toTry = new ArrayDeque<>();
  private int failures;
  private Instant nextReview = Instant.MIN;

  /** Creates one, given a test of whether a waiter still waits, and could start. */
  ShareReservations(
      Planner planner,
      SchedulerSettings settings,
      FairShare fairShare,
      Predicate<Waiter> mayStart) {
    this.planner = planner;
    this.settings = settings;
    this.fairShare = fairShare;
    this.mayStart = mayStart;
    ledger = planner.ledger();
  }

  @Nullable Instant nextReview() {
    return Times.saved(nextReview);
  }

  void load(@Nullable Instant savedReview, Collection<Waiter> waiters) {
    nextReview = Times.loaded(savedReview);
    setHeirs(waiters.stream().filter(waiter -> waiter.isHeir).sorted(Waiter.IN_LINE).toList());
  }

  /** Under other queues, other waiters may be peers. */
  void queuesReplaced() {
    setHeirs(List.of());
  }

  private void setHeirs(List<Waiter> inLine) {
    heirs.values().forEach(line -> line.forEach(waiter -> waiter.isHeir = false));
    heirs.clear();
    for (Waiter waiter : inLine) {
      waiter.isHeir = true;
      heirs.computeIfAbsent(Peers.of(waiter.demand), absent -> new ArrayDeque<>()).add(waiter);
    }
  }

  /** Lists who may reserve, unless that was done lately. */
  private void review(Collection<Waiter> waiters, Instant now) {
    Duration reserveAfter = settings.reserveAfter();
    if (reserveAfter == null || waiters.isEmpty() || now.isBefore(nextReview)) {
      return;
    }
    nextReview =
        now.plus(
            Comparators.max(reserveAfter.dividedBy(HeadsOfLine.PAUSES_IN_A_WAIT), LEAST_INTERVAL));
    Instant oldEnough = now.minus(reserveAfter);
    long smallest =
        ledger.allocations().all().stream()
            .mapToLong(work -> work.charge()[ResourceIds.GPU])
            .filter(gpus -> gpus > 0)
            .min()
            .orElse(Long.MAX_VALUE);
    List<Waiter> large =
        waiters.stream()
            .filter(
                waiter ->
                    gpusOf(waiter.demand) > smallest
                        && !waiter.demand.seniority().since().isAfter(oldEnough))
            .sorted(Waiter.IN_LINE)
            .toList();
    Map<PeersOfAUser, Queue<Waiter>> lines = new LinkedHashMap<>();
    setHeirs(large);
    for (Waiter waiter : large) {
      PeersOfAUser key = new PeersOfAUser(Peers.of(waiter.demand), waiter.demand.user().name());
      lines.computeIfAbsent(key, absent -> new ArrayDeque<>()).add(waiter);
    }
    failures = 0;
    toTry.clear();
    lines.values().stream()
        .sorted(
            Comparator.comparingDouble(
                    (Queue<Waiter> line) -> share(line.element().demand.leaf(), now))
                .thenComparingDouble(line -> share(line.element().demand.user(), now)))
        .forEach(toTry::add);
  }

  /** Makes a reservation, and returns false if there is none to make until the next review. */
  boolean reserveNext(Collection<Waiter> waiters, Instant now) {
    review(waiters, now);
    for (; !toTry.isEmpty() && failures < MOST_FAILURES; toTry.remove()) {
      Waiter next = nextIn(toTry.element(), now);
      if (next != null && ReservationLimit.of(next.demand).hasRoomFor(next.demand, ledger)) {
        if (reserve(next, work -> isOwedBy(work, next.demand, now), Set.of(), now)) {
          return true;
        }
        failures++;
      }
    }
    toTry.clear();
    return false;
  }

  /** Tries to start a waiter. If it leaves a reservation for its share, the next peer gets that. */
  boolean allocate(Waiter waiter, Preemptor preemptor, Blocker blocker) {
    ReservationState own = waiter.reservedForShare;
    if (own == null
        || !own.equals(ledger.reservationOf(waiter.id()))
        || own.isStalled()
        || own.awaited().isEmpty()) {
      return planner.allocate(preemptor, blocker);
    }
    Set<AllocationState> awaited = ImmutableSet.copyOf(own.awaited());
    Set<AllocationState> provisional = ImmutableSet.copyOf(own.provisional());
    if (!planner.allocate(preemptor, blocker)) {
      return false;
    }
    Waiter heir =
        nextIn(heirs.getOrDefault(Peers.of(waiter.demand), new ArrayDeque<>()), preemptor.now());
    if (heir != null && reserve(heir, awaited::contains, provisional, preemptor.now())) {
      // A change of owner is no progress, or room behind work that never ends would never stall.
      ledger.actions().setStalled(requireNonNull(heir.reservedForShare), false, own.lastProgress());
    }
    return true;
  }

  private @Nullable Waiter nextIn(Queue<Waiter> line, Instant now) {
    while (!line.isEmpty() && !mayStart.test(line.element())) {
      line.remove().isHeir = false;
    }
    return line.stream()
        .filter(
            waiter ->
                waiter.isHeir
                    && mayStart.test(waiter)
                    && ledger.reservationOf(waiter.id()) == null
                    && !now.isBefore(waiter.notBefore)
                    && !waiter.stuck
                    && BorrowingBackoff.end(waiter, now) == null)
        .findFirst()
        .orElse(null);
  }

  private boolean reserve(
      Waiter waiter,
      Predicate<AllocationState> awaitable,
      Set<AllocationState> provisional,
      Instant now) {
    boolean reserved =
        HookGuard.passes(
            () ->
                planner.reserve(
                    settings.preemptor(waiter, now),
                    settings.lends(waiter),
                    awaitable,
                    provisional));
    waiter.reservedForShare = ledger.reservationOf(waiter.id());
    return reserved;
  }

  private boolean isOwedBy(AllocationState work, Demand large, Instant now) {
    boolean byPriority =
        work.demand().leaf().equals(large.leaf())
            && work.workload().priority() < large.workload().priority();
    return !work.hasStalledAReservation
        && work.charge()[ResourceIds.GPU] < gpusOf(large)
        && (byPriority || fairShare.precedence(large, work.demand(), now, capacity()) != null);
  }

  private double share(Scope scope, Instant now) {
    return fairShare.weightedShareOf(scope, fairShare.stepAt(now), capacity());
  }

  private long[] capacity() {
    return ledger.nodes().capacity().vector();
  }

  private static long gpusOf(Demand demand) {
    return demand.leastCharge()[ResourceIds.GPU];
  }
}

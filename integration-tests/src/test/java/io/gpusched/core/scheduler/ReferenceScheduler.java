package io.gpusched.core.scheduler;

import com.google.common.collect.HashMultiset;
import com.google.common.collect.Iterables;
import com.google.common.collect.Maps;
import com.google.common.collect.Multiset;
import io.gpusched.cluster.Node;
import io.gpusched.cluster.Topology;
import io.gpusched.core.ledger.AllocationState;
import io.gpusched.core.ledger.Booking;
import io.gpusched.core.ledger.Demand;
import io.gpusched.core.ledger.Ledger;
import io.gpusched.core.ledger.NodeState;
import io.gpusched.core.ledger.QueueState;
import io.gpusched.core.ledger.ReservationState;
import io.gpusched.core.ledger.Scope;
import io.gpusched.core.ledger.Step;
import io.gpusched.core.pending.FairShare;
import io.gpusched.core.pending.HeadsOfLine;
import io.gpusched.core.pending.Peers;
import io.gpusched.core.pending.Waiter;
import io.gpusched.core.planning.EmptyCluster;
import io.gpusched.core.planning.Planner;
import io.gpusched.core.planning.Settings;
import io.gpusched.core.preemption.Blocker;
import io.gpusched.core.preemption.Preemptor;
import io.gpusched.core.reservation.ReservationLimit;
import io.gpusched.placement.Reason;
import io.gpusched.queue.QueueTree;
import io.gpusched.scheduler.Decision;
import io.gpusched.scheduler.Scheduler;
import io.gpusched.workload.Allocation;
import io.gpusched.workload.AllocationId;
import io.gpusched.workload.Workload;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;

/**
 * A slow, plain scheduler. It has no events, timers, blockers, classes or indexes: in every round
 * it tests every reservation and tries every waiter, and after each success it sorts them all and
 * begins again. It shares with the real one only the ledger, the actions on it and the record of
 * past usage.
 *
 * <p>Its methods are those of {@link Scheduler} that change something, for calls that the real
 * scheduler has accepted.
 */
final class ReferenceScheduler {

  private final Ledger ledger = new Ledger();
  private final History history = new History();
  private final Outbox outbox = new Outbox();
  private final Map<String, Waiter> waiters = new LinkedHashMap<>();
  private final Map<Peers, Waiter> heads = new HashMap<>();
  private final Map<Peers, Instant> pausedUntil = new HashMap<>();
  private final FairShare fairShare;
  private final Stalls stalls;
  private final ShareReservations forShares;
  private final SharePauses pauses;
  private final SchedulerSettings settings;
  private final Planner planner;

  // What happened in the round in progress.
  private final Map<String, Waiter> started = new HashMap<>();
  private final Multiset<Waiter> setbacks = HashMultiset.create();
  private int stepsFollowed;

  ReferenceScheduler(Settings planning, SchedulerSettings settings, Topology topology) {
    this.settings = settings;
    ledger.nodes().setTopology(topology);
    planner = new Planner(ledger, planning, true);
    fairShare = new FairShare(settings.halfLife());
    stalls = new Stalls(planner, settings, waiter -> {});
    forShares =
        new ShareReservations(
            planner,
            settings,
            fairShare,
            waiter -> waiters.containsValue(waiter) && mayStart(waiter));
    pauses =
        new SharePauses(
            ledger,
            settings,
            fairShare,
            scope -> waiters.values().stream().anyMatch(waiter -> scope.includes(waiter.demand)));
  }

  /**
   * Runs a round.
   *
   * @param mayHaveBeenSkipped whether the real scheduler decided nothing. It runs no round when
   *     nothing has changed, so those who kept displacing each other do not begin again
   */
  List<Decision> schedule(boolean mayHaveBeenSkipped) {
    setbacks
        .elementSet()
        .removeIf(waiter -> !mayHaveBeenSkipped || setbacks.count(waiter) < Round.MOST_SETBACKS);
    endReservations();
    do {
      while (inOrderOfService(ledger.queues().root()).stream().anyMatch(this::serve)) {
        followSteps();
      }
    } while (reserveForAHead() || reserveForAShare());
    started.clear();
    stepsFollowed = 0;
    commit();
    return outbox.drain();
  }

  private boolean serve(Waiter waiter) {
    boolean gaveUpRoom =
        isEligible(waiter)
            && waiter.followPreference(now())
            && planner.giveUpWaitingFor(waiter.demand);
    return attempt(waiter) || gaveUpRoom;
  }

  private boolean attempt(Waiter waiter) {
    if (!isEligible(waiter)
        || (backsOff(waiter) && BorrowingBackoff.holds(waiter.demand, ledger, new Blocker()))) {
      return false;
    }
    Preemptor preemptor = settings.preemptor(waiter, now());
    if (setbacks.count(waiter) >= Round.MOST_SETBACKS) {
      preemptor = preemptor.barredBy(Reason.SEARCH_LIMIT);
    }
    return startsLargerHeadBefore(waiter)
        || allocate(waiter, preemptor)
        || planner.preempt(preemptor, new Blocker())
        || planner.borrow(preemptor, new Blocker());
  }

  private boolean startsLargerHeadBefore(Waiter waiter) {
    Peers own = Peers.of(waiter.demand);
    return heads.entrySet().stream()
        .filter(
            head ->
                head.getKey().queue().equals(own.queue())
                    && head.getKey().priority() == own.priority()
                    && head.getKey().gpuMillis() > own.gpuMillis())
        .map(Map.Entry::getValue)
        .sorted(Waiter.IN_LINE)
        .anyMatch(
            head ->
                waiters.containsValue(head)
                    && isEligible(head)
                    && settings.yieldsToHeads(waiter, now())
                    && ledger.reservationOf(waiter.id()) == null
                    && planner.canAllocate(settings.preemptor(waiter, now()))
                    && allocate(head, settings.preemptor(head, now())));
  }

  private boolean allocate(Waiter waiter, Preemptor preemptor) {
    return forShares.allocate(waiter, preemptor, new Blocker());
  }

  private boolean reserveForAShare() {
    boolean reserved = !started.isEmpty() && forShares.reserveNext(waiters.values(), now());
    followSteps();
    return reserved;
  }

  private boolean backsOff(Waiter waiter) {
    return BorrowingBackoff.end(waiter, now()) != null;
  }

  private boolean isEligible(Waiter waiter) {
    return !now().isBefore(waiter.notBefore) && mayStart(waiter);
  }

  private boolean mayStart(Waiter waiter) {
    return waiter.demand.hasQueue() && ledger.allocations().latestOf(waiter.id()) == null;
  }

  private boolean reserveForAHead() {
    findHeads();
    pausedUntil.keySet().retainAll(heads.keySet());
    for (Waiter head : heads.values().stream().sorted(Waiter.IN_LINE).toList()) {
      if (!now().isBefore(pausedUntil.getOrDefault(Peers.of(head.demand), Instant.MIN))
          && !now().isBefore(pauses.endFor(head.demand))
          && ledger.reservationOf(head.id()) == null
          && ReservationLimit.of(head.demand).admits(head.demand, ledger)
          && planner.reserve(settings.preemptor(head, now()), settings.lends(head))) {
        pauses.reserved(head.demand, now());
        followSteps();
        return true;
      }
    }
    return false;
  }

  private void findHeads() {
    EmptyCluster empty = new EmptyCluster(planner);

    heads.clear();
    Multiset<Peers> stuck = HashMultiset.create();
    for (Waiter waiter : waiters.values().stream().sorted(Waiter.IN_LINE).toList()) {
      ReservationState own = ledger.reservationOf(waiter.id());
      stuck.add(Peers.of(waiter.demand), waiter.stuck && own != null ? 1 : 0);
      if (settings.reserveAfter() != null
          && stuck.count(Peers.of(waiter.demand)) < HeadsOfLine.MOST_STUCK
          && !now().isBefore(waiter.demand.seniority().since().plus(settings.reserveAfter()))
          && !heads.containsKey(Peers.of(waiter.demand))
          && isEligible(waiter)
          && !waiter.stuck
          && !backsOff(waiter)
          && (own == null || own.isByWaiting())
          && empty.nodesFor(waiter.workload(), true) != null) {
        heads.put(Peers.of(waiter.demand), waiter);
      }
    }
  }

  private List<Waiter> inOrderOfService(QueueState queue) {
    List<QueueState> children = childrenInOrder(queue);
    return children.isEmpty()
        ? waiters.values().stream()
            .filter(waiter -> waiter.demand.leaf().equals(queue))
            .sorted(
                Comparator.comparingLong((Waiter waiter) -> -(long) waiter.workload().priority())
                    .thenComparingDouble(waiter -> share(waiter.demand.user()))
                    .thenComparing(this::firstOfItsUser, Waiter.IN_LINE)
                    .thenComparing(Waiter.IN_LINE))
            .toList()
        : children.stream().flatMap(child -> inOrderOfService(child).stream()).toList();
  }

  private Waiter firstOfItsUser(Waiter waiter) {
    return waiters.values().stream()
        .filter(
            other ->
                other.demand.user().equals(waiter.demand.user())
                    && other.workload().priority() == waiter.workload().priority())
        .min(Waiter.IN_LINE)
        .orElseThrow();
  }

  private List<QueueState> childrenInOrder(QueueState parent) {

    return waiters.values().stream()
        .flatMap(
            waiter -> Stream.iterate(waiter.demand.leaf(), Objects::nonNull, QueueState::parent))
        .filter(queue -> parent.equals(queue.parent()))
        .distinct()
        .sorted(
            Comparator.comparingDouble(this::satisfaction)
                .thenComparingDouble(queue -> share(queue) / queue.spec().weight())
                .thenComparing(queue -> inOrderOfService(queue).get(0), Waiter.IN_LINE))
        .toList();
  }

  private double satisfaction(QueueState queue) {
    return queue.hasGuarantee()
        ? queue.satisfaction()
        : childrenInOrder(queue).stream().mapToDouble(this::satisfaction).min().orElse(1);
  }

  private double share(Scope scope) {
    return fairShare.shareOf(scope, fairShare.stepAt(now()), ledger.nodes().capacity().vector());
  }

  private void endReservations() {
    planner.reservationCheck().broken().forEach(broken -> cancel(broken, Reason.ROOM_LOST));
    stalls.resume(now());
    Duration timeout = planner.settings().victimTimeout();
    List<ReservationState> ready = new ArrayList<>();
    for (ReservationState reservation : List.copyOf(ledger.reservations())) {
      Waiter owner = waiters.get(reservation.workload().id());
      if (reservation.awaited().isEmpty()) {
        ready.add(reservation);
      } else if (reservation.awaited().stream()
          .anyMatch(victim -> victim.isOverdue(now(), timeout))) {
        cancel(reservation, Reason.VICTIM_STAYED);
      } else if (stallsNow(reservation, owner)) {
        stalls.stall(owner, reservation, now());
      }
    }
    ready.sort(Comparator.comparing(ReservationState::isByWaiting));
    for (ReservationState reservation : ready) {
      if (reservation.gathers()
          && reservation.awaited().isEmpty()
          && ledger.reservations().contains(reservation)
          && !planner.startFromReservation(
              settings.preemptor(waiters.get(reservation.workload().id()), now()))) {
        cancel(reservation, Reason.ROOM_LOST);
      }
    }
    followSteps();
  }

  private boolean stallsNow(ReservationState reservation, Waiter owner) {
    return reservation.isByWaiting()
        && !reservation.isStalled()
        && Stream.of(reservation.lastProgress(), reservation.dueAt())
            .filter(Objects::nonNull)
            .noneMatch(from -> now().isBefore(from.plus(settings.patience(owner.stalls))));
  }

  private void followSteps() {
    List<Step> steps = ledger.transaction().steps();
    for (Step step : steps.subList(stepsFollowed, steps.size())) {
      if (step instanceof Step.Allocate start) {
        String id = start.allocation().workload().id();
        started.put(id, waiters.remove(id));
        stalls.forget(started.get(id));
        if (!start.fromReservation()) {
          for (Peers peers : ledBy(started.get(id))) {
            pausedUntil.put(
                peers, now().plus(settings.reserveAfter().dividedBy(HeadsOfLine.PAUSES_IN_A_WAIT)));
          }
        }
      } else if (step instanceof Step.TakeBack victim) {
        String id = victim.state().workload().id();
        waiters.put(id, started.get(id));
        ledBy(started.remove(id)).forEach(pausedUntil::remove);
        setBack(id);
      } else if (step instanceof Step.Preempt stop) {
        history.recordVictim(stop);
      } else if (step instanceof Step.Cancel end && end.reason().equals(Reason.DISPLACED)) {
        setBack(end.reservation().workload().id());
      }
    }
    stepsFollowed = steps.size();
    followEvents();
  }

  private Set<Peers> ledBy(Waiter waiter) {
    return Maps.filterValues(heads, waiter::equals).keySet();
  }

  private void setBack(String id) {
    Waiter waiter = waiters.get(id);
    waiter.preemptedBefore = true;
    history.recordSetback(waiter.demand);
    setbacks.add(waiter);
  }

  void putNode(Node node) {
    NodeState old = ledger.nodes().get(node.name());
    Node before = old == null ? null : old.node();
    if (!node.equals(before)) {
      LostDevices.afterChange(ledger.putNode(node), before, now()).forEach(outbox::add);
    }
  }

  void removeNode(String name) {
    NodeState node = ledger.nodes().get(name);
    LostDevices.onRemoval(node, now()).forEach(outbox::add);
    ledger.removeNode(node);
  }

  void setQueues(QueueTree queues) {
    ledger.setQueues(queues);
    fairShare.queuesReplaced(ledger, now());
    forShares.queuesReplaced();
  }

  void submit(Workload workload) {
    planner.observe(enqueue(workload).demand);
  }

  void withdraw(String workloadId) {
    history.recordEnd(dequeue(workloadId, Reason.WITHDRAWN).workload(), false);
  }

  void forbidPreemption(String workloadId) {
    waiters.get(workloadId).preemptionForbidden = true;
  }

  void release(AllocationId id) {
    AllocationState allocation = ledger.allocations().get(id);
    ledger.release(allocation, now());
    if (!waiters.containsKey(allocation.workload().id())) {
      history.recordEnd(allocation.workload(), allocation.isStopping());
    }
  }

  void release(AllocationId id, Integer replica) {
    List<Booking> bookings = ledger.allocations().get(id).bookings();
    if (bookings.size() == 1) {
      release(id);
    } else {
      Booking gone = Iterables.find(bookings, booking -> booking.replica() == replica);
      ledger.release(gone, now());
    }
  }

  void launchFailed(AllocationId id) {
    Workload workload = ledger.allocations().get(id).workload();
    ledger.release(ledger.allocations().get(id), now());
    Waiter waiter =
        waiters.containsKey(workload.id()) ? waiters.get(workload.id()) : enqueue(workload);
    waiter.notBefore = now().plus(settings.backoff(history.recordFailedLaunch(workload)));
  }

  void checkpoint(AllocationId id) {
    update(id, allocation -> allocation.checkpointedAt(now()));
  }

  void markStopping(AllocationId id) {
    if (!ledger.allocations().get(id).isStopping()) {
      update(id, allocation -> allocation.stoppingSince(now()));
    }
  }

  void stopFailed(AllocationId id) {
    update(id, Allocation.Builder::running);
    AllocationState victim = ledger.allocations().get(id);
    victim.shieldUntil(now().plus(planner.settings().victimTimeout()));
    victim.awaitedBy().stream()
        .filter(reservation -> !reservation.isByWaiting())
        .forEach(reservation -> cancel(reservation, Reason.VICTIM_STAYED));
    commit();
  }

  void restore(Allocation allocation) {
    AllocationState restored = ledger.restore(allocation);
    ledger.guessDevices(List.of(restored));
    dequeue(allocation.workload().id(), Reason.STARTED);
    history.recordRestore(restored, now());
    planner.observe(restored.demand());
    LostDevices.afterRestore(restored, now()).forEach(outbox::add);
  }

  private Waiter enqueue(Workload workload) {
    Demand demand = ledger.demands().open(workload);
    history.recordArrival(demand, now());
    Waiter waiter = new Waiter(demand, now());
    waiter.preemptedBefore = history.wasPreempted(workload);
    waiters.put(workload.id(), waiter);
    return waiter;
  }

  private Waiter dequeue(String workloadId, Reason reason) {
    Optional.ofNullable(ledger.reservationOf(workloadId)).ifPresent(own -> cancel(own, reason));
    commit();
    Optional.ofNullable(waiters.get(workloadId)).ifPresent(stalls::forget);
    return waiters.remove(workloadId);
  }

  private void update(AllocationId id, UnaryOperator<Allocation.Builder> change) {
    AllocationState allocation = ledger.allocations().get(id);
    ledger.update(allocation, change.apply(allocation.value().toBuilder()).build());
  }

  private void cancel(ReservationState reservation, Reason reason) {
    ledger.actions().cancel(reservation, reason);
  }

  private void commit() {
    outbox.add(ledger.commit(), now());
    followEvents();
  }

  /** Must follow each call, so that a change of usage is recorded at its own time. */
  void followEvents() {
    ledger
        .transaction()
        .drainEvents(
            event -> {
              fairShare.on(event, now());
              stalls.on(event);
            });
  }

  private Instant now() {
    return settings.clock().instant();
  }
}

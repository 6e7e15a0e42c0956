package io.gpusched.core.scheduler;

import com.google.common.collect.HashMultiset;
import com.google.common.collect.Iterables;
import com.google.common.collect.Multiset;
import io.gpusched.cluster.Node;
import io.gpusched.core.ledger.AllocationState;
import io.gpusched.core.ledger.Booking;
import io.gpusched.core.ledger.Ledger;
import io.gpusched.core.ledger.NodeState;
import io.gpusched.core.ledger.QueueState;
import io.gpusched.core.ledger.ReservationState;
import io.gpusched.core.ledger.Step;
import io.gpusched.core.pending.Waiter;
import io.gpusched.core.planning.EmptyCluster;
import io.gpusched.core.planning.Planner;
import io.gpusched.core.planning.Settings;
import io.gpusched.core.preemption.Blocker;
import io.gpusched.core.preemption.Preemptor;
import io.gpusched.placement.Reason;
import io.gpusched.queue.QueueTree;
import io.gpusched.scheduler.Decision;
import io.gpusched.scheduler.Scheduler;
import io.gpusched.workload.Allocation;
import io.gpusched.workload.AllocationId;
import io.gpusched.workload.Workload;
import java.time.Duration;
import java.time.Instant;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * A slow, plain scheduler. It has no events, timers, blockers, classes or indexes: in every round
 * it tests every reservation and tries every waiter, and after each success it sorts them all and
 * begins again. It shares with the real one only the ledger and the actions on it.
 *
 * <p>Its methods are those of {@link Scheduler} that change something, for calls that the real
 * scheduler has accepted.
 */
final class ReferenceScheduler {
  private record Head(Waiter waiter, Instant since) {}

  private final Ledger ledger = new Ledger();
  private final History history = new History();
  private final Outbox outbox = new Outbox();
  private final Map<String, Waiter> waiters = new LinkedHashMap<>();
  private final Map<String, Head> heads = new HashMap<>();
  private final SchedulerSettings settings;
  private final Planner planner;
  private long arrivals;

  // What happened in the round in progress.
  private final Map<String, Waiter> started = new HashMap<>();
  private final Multiset<Waiter> setbacks = HashMultiset.create();
  private int stepsFollowed;

  ReferenceScheduler(Settings planning, SchedulerSettings settings) {
    this.settings = settings;
    planner = new Planner(ledger, planning, true);
  }

  List<Decision> schedule() {
    endReservations();
    do {
      while (inOrderOfService(ledger.queues().root()).stream().anyMatch(this::serve)) {
        followSteps();
      }
    } while (findHeads());
    started.clear();
    setbacks.clear();
    stepsFollowed = 0;
    commit();
    return outbox.drain();
  }

  private boolean serve(Waiter waiter) {
    if (!isEligible(waiter)) {
      return false;
    }
    Preemptor preemptor =
        setbacks.count(waiter) >= Round.MOST_SETBACKS
            ? new Preemptor(waiter.demand, now(), Reason.SEARCH_LIMIT, true)
            : settings.preemptor(waiter, now());
    return planner.allocate(waiter.demand, now(), new Blocker())
        || planner.preempt(preemptor, new Blocker())
        || (mayReserve(waiter) && planner.reserve(waiter.demand, now()));
  }

  private boolean isEligible(Waiter waiter) {
    return !now().isBefore(waiter.notBefore)
        && waiter.demand.hasQueue()
        && ledger.allocations().latestOf(waiter.id()) == null;
  }

  private boolean mayReserve(Waiter waiter) {
    Head head = heads.get(waiter.workload().queue());
    return head != null
        && head.waiter.equals(waiter)
        && !now().isBefore(head.since.plus(settings.reserveAfter()))
        && ledger.reservationOf(waiter.id()) == null
        && (waiter.lapsedOn.isEmpty()
            || waiter.lapsedOn.stream().anyMatch(AllocationState::isReleased));
  }

  /** Returns whether any queue has a new head. */
  private boolean findHeads() {
    EmptyCluster empty = new EmptyCluster(planner);
    Map<String, Head> before = new HashMap<>(heads);
    heads.clear();
    for (Waiter waiter : waiters.values().stream().sorted(Waiter.IN_LINE).toList()) {
      String queue = waiter.workload().queue();
      ReservationState own = ledger.reservationOf(waiter.id());
      if (settings.reserveAfter() != null
          && !heads.containsKey(queue)
          && isEligible(waiter)
          && (own == null || own.isByWaiting())
          && empty.nodesFor(waiter.workload(), true) != null) {
        Head old = before.get(queue);
        heads.put(queue, old != null && old.waiter.equals(waiter) ? old : new Head(waiter, now()));
      }
    }
    return !heads.equals(before);
  }

  private List<Waiter> inOrderOfService(QueueState queue) {
    List<QueueState> children = childrenInOrder(queue);
    return children.isEmpty()
        ? waiters.values().stream()
            .filter(waiter -> waiter.demand.leaf().equals(queue))
            .sorted(Waiter.IN_LINE)
            .toList()
        : children.stream().flatMap(child -> inOrderOfService(child).stream()).toList();
  }

  private List<QueueState> childrenInOrder(QueueState parent) {
    long[] capacity = ledger.nodes().capacity().vector();
    return waiters.values().stream()
        .flatMap(
            waiter -> Stream.iterate(waiter.demand.leaf(), Objects::nonNull, QueueState::parent))
        .filter(queue -> parent.equals(queue.parent()))
        .distinct()
        .sorted(
            Comparator.comparingDouble(this::satisfaction)
                .thenComparingDouble(queue -> largestPart(queue, capacity) / queue.spec().weight())
                .thenComparing(queue -> inOrderOfService(queue).get(0), Waiter.IN_LINE))
        .toList();
  }

  private double satisfaction(QueueState queue) {
    return queue.hasGuarantee()
        ? Math.min(1, largestPart(queue, queue.guarantee()))
        : childrenInOrder(queue).stream().mapToDouble(this::satisfaction).min().orElse(1);
  }

  private static double largestPart(QueueState queue, long[] of) {
    return IntStream.range(0, of.length)
        .filter(id -> of[id] > 0)
        .mapToDouble(id -> (double) queue.settled().get(id) / of[id])
        .max()
        .orElse(0);
  }

  private void endReservations() {
    planner.reservationCheck().broken().forEach(broken -> cancel(broken, Reason.ROOM_LOST));
    Duration timeout = planner.settings().victimTimeout();
    for (ReservationState reservation : List.copyOf(ledger.reservations())) {
      Waiter owner = waiters.get(reservation.workload().id());
      if (reservation.awaited().stream().anyMatch(victim -> victim.isOverdue(now(), timeout))) {
        cancel(reservation, Reason.VICTIM_STAYED);
      } else if (hasLapsed(reservation, owner)) {
        owner.lapses++;
        owner.lapsedOn = List.copyOf(reservation.awaited());
        cancel(reservation, Reason.LAPSED);
      }
    }
    for (ReservationState reservation : List.copyOf(ledger.reservations())) {
      if (reservation.awaited().isEmpty() && !planner.startFrom(reservation, now())) {
        cancel(reservation, Reason.ROOM_LOST);
      }
    }
    followSteps();
  }

  private boolean hasLapsed(ReservationState reservation, Waiter owner) {
    return reservation.isByWaiting()
        && !reservation.awaited().isEmpty()
        && Stream.of(reservation.lastProgress(), reservation.dueAt())
            .filter(Objects::nonNull)
            .noneMatch(from -> now().isBefore(from.plus(settings.patience(owner.lapses))));
  }

  private void followSteps() {
    List<Step> steps = ledger.transaction().steps();
    for (Step step : steps.subList(stepsFollowed, steps.size())) {
      if (step instanceof Step.Allocate start) {
        String id = start.allocation().workload().id();
        started.put(id, waiters.remove(id));
      } else if (step instanceof Step.TakeBack victim) {
        String id = victim.state().workload().id();
        waiters.put(id, started.get(id));
        setBack(id);
      } else if (step instanceof Step.Preempt stop) {
        history.recordVictim(stop.victim().workload());
      } else if (step instanceof Step.Cancel end && end.reason().equals(Reason.DISPLACED)) {
        setBack(end.reservation().workload().id());
      }
    }
    stepsFollowed = steps.size();
  }

  private void setBack(String id) {
    Waiter waiter = waiters.get(id);
    waiter.preemptedBefore = true;
    history.recordVictim(waiter.workload());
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
      ledger.release(ledger.allocations().get(id), gone, now());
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
    if (allocation.isStopping()) {
      history.recordVictim(allocation.workload());
    }
    planner.observe(restored.demand());
    LostDevices.afterRestore(restored, now()).forEach(outbox::add);
  }

  private Waiter enqueue(Workload workload) {
    Waiter waiter = new Waiter(ledger.demands().open(workload), arrivals++, now());
    waiter.preemptedBefore = history.wasPreempted(workload);
    waiters.put(workload.id(), waiter);
    return waiter;
  }

  private Waiter dequeue(String workloadId, Reason reason) {
    Optional.ofNullable(ledger.reservationOf(workloadId)).ifPresent(own -> cancel(own, reason));
    commit();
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
    ledger.transaction().drainEvents(event -> {});
  }

  private Instant now() {
    return settings.clock().instant();
  }
}

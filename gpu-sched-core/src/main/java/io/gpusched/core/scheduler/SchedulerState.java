package io.gpusched.core.scheduler;

import static com.google.common.base.Preconditions.checkArgument;

import io.gpusched.core.ledger.Demand;
import io.gpusched.core.ledger.Event;
import io.gpusched.core.ledger.Holding;
import io.gpusched.core.ledger.Ledger;
import io.gpusched.core.ledger.ReservationState;
import io.gpusched.core.pending.FairShare;
import io.gpusched.core.pending.PendingQueue;
import io.gpusched.core.pending.Timers;
import io.gpusched.core.pending.Waiter;
import io.gpusched.core.planning.EmptyCluster;
import io.gpusched.core.planning.Planner;
import io.gpusched.core.planning.Settings;
import io.gpusched.placement.Reason;
import io.gpusched.workload.Workload;
import java.time.Instant;
import org.jspecify.annotations.Nullable;

/** The parts of one scheduler, and what keeps them in step with each other. */
final class SchedulerState {
  final Ledger ledger = new Ledger();
  final Timers timers = new Timers();
  final History history = new History();
  final SchedulerSettings settings;
  final Planner planner;
  final EmptyCluster emptyCluster;
  final PendingQueue pending;
  final ReservationDeadlines deadlines;
  final FairShare fairShare;
  final Stalls stalls;
  final ShareReservations forShares;
  final SharePauses pauses;
  final Repairs repairs;
  final Consolidation movesForRepairs;
  final Consolidation movesForWaiters;
  final MovedWork movedWork;
  final GrowthPauses growthPauses = new GrowthPauses(timers);
  final WindowPlan windows = new WindowPlan(this);
  final Outbox outbox = new Outbox();
  final Stats stats = new Stats();
  final GpuMeter meter = new GpuMeter();

  /** Whether anything has happened since the last round, and when time alone calls for the next. */
  boolean changedSinceRound;

  @Nullable Instant wakeUp;
  Instant lastRound = Instant.MIN;

  SchedulerState(Settings planning, SchedulerSettings settings) {
    this.settings = settings;
    planner = new Planner(ledger, planning, true);
    emptyCluster = new EmptyCluster(planner);
    fairShare = new FairShare(settings.halfLife());
    pending = new PendingQueue(planner, emptyCluster, timers, fairShare, settings.reserveAfter());
    stalls = new Stalls(planner, settings, pending::retry);
    forShares =
        new ShareReservations(
            planner,
            settings,
            fairShare,
            waiter -> waiter.equals(pending.get(waiter.id())) && mayStart(waiter));
    pauses = new SharePauses(ledger, settings, fairShare, pending::hasWaiters);
    repairs = new Repairs(ledger, timers, stalls, history);
    movesForRepairs =
        new Consolidation(planner, () -> repairs.inLine().stream(), repairs::get, timers);
    movesForWaiters = new Consolidation(planner, pending::firstOfEachClass, pending::get, timers);
    movedWork = new MovedWork(ledger);
    deadlines = new ReservationDeadlines(planner, this::waiter, stalls, timers, settings);
  }

  /** Returns what waits under an id: a workload, or the lost replicas of one that runs. */
  @Nullable Waiter waiter(String workloadId) {
    Waiter waiter = pending.get(workloadId);
    return waiter != null ? waiter : repairs.get(workloadId);
  }

  boolean mayStart(Waiter waiter) {
    return !waiter.isHeld && waiter.demand.hasQueue() && !hasAllocation(waiter.id());
  }

  boolean hasAllocation(String workloadId) {
    return ledger.allocations().latestOf(workloadId) != null;
  }

  /** Returns whether this very workload waits or runs, and throws if another has its id. */
  boolean isLive(Workload workload) {
    checkIdIsItsOwn(workload);
    return pending.get(workload.id()) != null || hasAllocation(workload.id());
  }

  void checkIdIsItsOwn(Workload workload) {
    Waiter waiter = pending.get(workload.id());
    Holding running = ledger.allocations().latestOf(workload.id());
    Workload live =
        waiter != null ? waiter.workload() : running != null ? running.workload() : null;
    checkArgument(
        live == null || live.equals(workload),
        "workload id %s is in use by a different workload: %s",
        workload.id(),
        live);
  }

  Waiter enqueue(Demand demand, Instant now) {
    history.recordArrival(demand, now);
    Waiter waiter = new Waiter(demand, now);
    waiter.preemptedBefore = history.wasPreempted(demand.workload());
    add(waiter);
    return waiter;
  }

  void add(Waiter waiter) {
    pending.add(waiter);
    movesForWaiters.arrived(waiter);
  }

  void checkQueue(Workload workload) {
    checkArgument(
        ledger.queues().tree().accepts(workload.queue()),
        "workload %s: queue %s is not a leaf of the queue tree",
        workload.id(),
        workload.queue());
  }

  /** Has the next round try every waiter, and test every reservation. */
  void reconsider() {
    pending.retryAll();
    deadlines.doubtAll();
    changed();
    changedSinceRound = true;
  }

  /** Takes a waiter out for good, and ends its reservation for a reason. */
  void dequeue(Waiter waiter, Reason reason) {
    ReservationState own = ledger.reservationOf(waiter.id());
    if (own != null) {
      ledger.actions().cancel(own, reason);
    }
    pending.remove(waiter);
    stalls.forget(waiter);
    waiter.demand.close();
  }

  void dispatchEvents(Instant now) {
    ledger.transaction().drainEvents(event -> dispatch(event, now));
  }

  private void dispatch(Event event, Instant now) {
    if (event instanceof Event.NodeChanged change) {
      emptyCluster.follow(change.node());
    }
    fairShare.on(event, now);
    stalls.on(event);
    pending.on(event);
    deadlines.on(event);
    changed();
    movedWork.on(event);
  }

  /** Notes a change to the cluster or the waiters, after which a move may help. */
  void changed() {
    movesForRepairs.changed();
    movesForWaiters.changed();
  }
}

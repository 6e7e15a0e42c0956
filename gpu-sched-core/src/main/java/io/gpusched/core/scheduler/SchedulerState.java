package io.gpusched.core.scheduler;

import static com.google.common.base.Preconditions.checkArgument;

import io.gpusched.core.ledger.Demand;
import io.gpusched.core.ledger.Event;
import io.gpusched.core.ledger.Holding;
import io.gpusched.core.ledger.Ledger;
import io.gpusched.core.ledger.ReservationState;
import io.gpusched.core.pending.PendingQueue;
import io.gpusched.core.pending.Timers;
import io.gpusched.core.pending.Waiter;
import io.gpusched.core.planning.EmptyCluster;
import io.gpusched.core.planning.Planner;
import io.gpusched.core.planning.Settings;
import io.gpusched.placement.Reason;
import io.gpusched.workload.Workload;
import java.time.Instant;
import java.util.function.Consumer;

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
  private final Consumer<Event> dispatcher = this::dispatch;
  private long arrivals;

  SchedulerState(Settings planning, SchedulerSettings settings) {
    this.settings = settings;
    planner = new Planner(ledger, planning, true);
    emptyCluster = new EmptyCluster(planner);
    pending = new PendingQueue(planner, emptyCluster, timers, settings.reserveAfter());
    deadlines = new ReservationDeadlines(planner, pending, timers, settings);
  }

  boolean hasAllocation(String workloadId) {
    return ledger.allocations().latestOf(workloadId) != null;
  }

  /** Returns whether this very workload waits or runs, and throws if another has its id. */
  boolean isLive(Workload workload) {
    Waiter waiter = pending.get(workload.id());
    Holding running = ledger.allocations().latestOf(workload.id());
    Workload live =
        waiter != null ? waiter.workload() : running != null ? running.workload() : null;
    checkArgument(
        live == null || live.equals(workload),
        "workload id %s is in use by a different workload: %s",
        workload.id(),
        live);
    return live != null;
  }

  Waiter enqueue(Demand demand, Instant now) {
    Waiter waiter = new Waiter(demand, arrivals++, now);
    waiter.preemptedBefore = history.wasPreempted(demand.workload());
    pending.add(waiter);
    return waiter;
  }

  /** Takes a waiter out for good, and ends its reservation for a reason. */
  void dequeue(Waiter waiter, Reason reason) {
    ReservationState own = ledger.reservationOf(waiter.id());
    if (own != null) {
      ledger.actions().cancel(own, reason);
    }
    pending.remove(waiter);
    waiter.demand.close();
  }

  void dispatchEvents() {
    ledger.transaction().drainEvents(dispatcher);
  }

  private void dispatch(Event event) {
    if (event instanceof Event.NodeChanged change) {
      emptyCluster.follow(change.node());
    }
    pending.on(event);
    deadlines.on(event);
  }
}

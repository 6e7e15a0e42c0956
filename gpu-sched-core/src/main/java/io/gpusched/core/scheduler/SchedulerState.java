package io.gpusched.core.scheduler;

import io.gpusched.core.ledger.Event;
import io.gpusched.core.ledger.Ledger;
import io.gpusched.core.pending.PendingQueue;
import io.gpusched.core.pending.Timers;
import io.gpusched.core.planning.EmptyCluster;
import io.gpusched.core.planning.Planner;
import io.gpusched.core.planning.Settings;
import java.util.function.Consumer;

/** The parts of one scheduler, and the way of the ledger's events to those that follow them. */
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

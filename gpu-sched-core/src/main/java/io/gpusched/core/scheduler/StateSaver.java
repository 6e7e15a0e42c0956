package io.gpusched.core.scheduler;

import com.google.common.collect.Collections2;
import com.google.common.collect.Iterables;
import io.gpusched.core.fragmentation.SavedLearning;
import io.gpusched.core.ledger.Booking;
import io.gpusched.core.ledger.Demand;
import io.gpusched.core.ledger.Holding;
import io.gpusched.core.ledger.Ledger;
import io.gpusched.core.ledger.NodeState;
import io.gpusched.core.ledger.SavedHoldings;
import io.gpusched.core.pending.Waiter;
import io.gpusched.state.State;
import io.gpusched.state.Times;
import io.gpusched.state.Turns;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;

/** Takes the state of a scheduler, and changes nothing. {@link StateLoader} is its inverse. */
final class StateSaver {
  private StateSaver() {}

  /**
   * Returns the state as if only some waiters waited, which must include all that have reserved.
   */
  static State save(SchedulerState state, Collection<Waiter> waiters, Instant now) {
    Ledger ledger = state.ledger;
    SavedHoldings holdings = new SavedHoldings(ledger);
    SavedWaits waits = new SavedWaits(state);
    Set<Waiter> saved = new HashSet<>(waiters);
    saved.addAll(state.repairs.inLine());
    return new State(
        now,
        ledger.nodes().topology(),
        ledger.nodes().all().stream().map(NodeState::node).toList(),
        ledger.queues().tree(),
        ledger.windows().all(),
        ledger.allocations().all().stream().map(SavedHoldings::save).toList(),
        waiters.stream()
            .sorted(Comparator.comparingLong(waiter -> waiter.demand.seniority().serial()))
            .map(
                waiter ->
                    new State.Waiting(
                        waiter.workload(), waiter.demand.seniority().save(), waits.save(waiter)))
            .toList(),
        state.repairs.save(waits),
        ledger.reservations().stream()
            .map(
                room -> {
                  Waiter owner = state.pending.get(room.workload().id());
                  return holdings.save(room, owner != null && owner.demand.equals(room.demand()));
                })
            .toList(),
        state.outbox.undelivered(),
        state.history.save(state.fairShare, state.meter.totals(List.of(), now)),
        new Turns(
            state.changedSinceRound,
            Times.saved(state.lastRound),
            state.wakeUp,
            state.pending.heads().save(saved::contains),
            state.pauses.save(),
            state.forShares.nextReview(),
            state.movesForRepairs.save(saved::contains),
            state.movesForWaiters.save(saved::contains),
            state.growthPauses.save()),
        SavedLearning.save(state.planner.placer().strategies().learner()),
        state.stats.save(ledger),
        oddities(ledger, waiters));
  }

  static State.Oddities oddities(Ledger ledger, Collection<Waiter> waiters) {
    State.Oddities found = new State.Oddities(new TreeSet<>(), new TreeSet<>(), new TreeSet<>());
    ledger.nodes().all().stream()
        .filter(NodeState::isOvercommitted)
        .forEach(node -> found.overcommittedNodes().add(node.name()));
    List<Demand> demands =
        new ArrayList<>(Collections2.transform(waiters, waiter -> waiter.demand));
    for (Holding holding : Iterables.concat(ledger.allocations().all(), ledger.reservations())) {
      demands.add(holding.demand());
      for (Booking booking : holding.allBookings()) {
        if (!booking.node().isPresent()) {
          found.missingNodes().add(booking.node().name());
        }
      }
    }
    demands.stream()
        .filter(demand -> !demand.hasQueue())
        .forEach(demand -> found.missingQueues().add(demand.workload().queue()));
    return found;
  }
}

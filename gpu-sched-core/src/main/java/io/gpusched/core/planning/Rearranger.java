package io.gpusched.core.planning;

import com.google.common.collect.Iterables;
import io.gpusched.core.ledger.Actions;
import io.gpusched.core.ledger.Demand;
import io.gpusched.core.ledger.NodeState;
import io.gpusched.core.ledger.ReservationState;
import io.gpusched.core.ledger.Transaction;
import io.gpusched.core.placement.Proposal;
import io.gpusched.core.preemption.Blocker;
import io.gpusched.core.preemption.MoveSearch;
import io.gpusched.core.preemption.Moves;
import io.gpusched.core.preemption.OwnSurplus;
import io.gpusched.core.preemption.Preemptor;
import io.gpusched.placement.Reason;
import java.util.HashSet;
import java.util.List;
import java.util.Set;

/**
 * The {@link Planner}'s two ways to make room that leave no other workload with less: moving work,
 * and for a repair, giving back its own surplus.
 */
final class Rearranger {
  private final Planner planner;

  Rearranger(Planner planner) {
    this.planner = planner;
  }

  /** Reserves room for a lost replica in the steps that its workload gives back. */
  boolean takeOwnSurplus(Preemptor repair, Blocker blocker) {
    Demand demand = repair.demand();
    if (planner.hasPreempted(demand, repair.now())) {
      return false;
    }
    Proposal room;
    try (Transaction.Trial trial = withoutWhatYieldsTo(demand)) {
      room = OwnSurplus.find(planner.placer(), repair, planner.settings().victimTimeout(), blocker);
    }
    if (room == null) {
      return false;
    }
    endWhatYieldsTo(demand, List.of(room));
    planner.ledger().actions().stop(room.allocations(), demand.workload(), repair.now());
    planner
        .ledger()
        .actions()
        .reserve(room.bookings(), room.allocations(), step -> false, null, repair.now());
    return true;
  }

  /** Moves running work so that free GPUs come together, and reserves room for all. */
  boolean consolidate(Preemptor waiter, Blocker blocker) {
    Demand demand = waiter.demand();
    if (planner.ledger().allocations().movable().isEmpty()
        || planner.hasPreempted(demand, waiter.now())) {
      return false;
    }
    Moves moves;
    try (Transaction.Trial trial = withoutWhatYieldsTo(demand)) {
      moves = MoveSearch.find(planner.placer(), waiter, planner.settings().preemption(), blocker);
    }
    if (moves == null) {
      return false;
    }
    Iterable<Proposal> rooms = Iterables.concat(List.of(moves.room()), moves.moved());
    endWhatYieldsTo(demand, rooms);
    Actions actions = planner.ledger().actions();
    moves
        .room()
        .allocations()
        .forEach(work -> actions.preempt(work, demand.workload(), true, waiter.now()));
    for (Proposal room : rooms) {
      actions.reserve(room.bookings(), room.allocations(), work -> false, null, waiter.now());
    }
    return true;
  }

  /** A repair goes before all waiting work, and so before what that has reserved by waiting. */
  private List<ReservationState> yieldingTo(Demand demand) {
    return demand.isAnchored()
        ? planner.ledger().reservations().stream()
            .filter(
                other ->
                    other.isByWaiting()
                        && !other.demand().isAnchored()
                        && !other.equals(planner.reservationOf(demand)))
            .toList()
        : List.of();
  }

  private Transaction.Trial withoutWhatYieldsTo(Demand demand) {
    Transaction.Trial trial = planner.without(planner.reservationOf(demand));
    yieldingTo(demand).forEach(planner.ledger().transaction()::lift);
    return trial;
  }

  private void endWhatYieldsTo(Demand demand, Iterable<Proposal> rooms) {
    Set<NodeState> nodes = new HashSet<>();
    rooms.forEach(room -> room.bookings().forEach(booking -> nodes.add(booking.node())));
    for (ReservationState other : yieldingTo(demand)) {
      if (other.bookings().stream().anyMatch(booking -> nodes.contains(booking.node()))) {
        planner.ledger().actions().cancel(other, Reason.LAPSED);
      }
    }
  }
}

package io.gpusched.core.pending;

import com.google.common.collect.MultimapBuilder;
import com.google.common.collect.SortedSetMultimap;
import io.gpusched.core.ledger.Demand;
import io.gpusched.core.ledger.Event;
import io.gpusched.core.ledger.Ledger;
import io.gpusched.core.ledger.ReservationState;
import io.gpusched.core.preemption.NodeSelector;
import io.gpusched.core.reservation.ReservationLimit;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.Map;
import java.util.Set;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * Says which head is next to look for room to reserve. Heads go in the order of one line, and one
 * that was refused is left alone until something has happened that could help it.
 */
final class ReservationTurns {
  private final Ledger ledger;
  private final Map<String, Waiter> byId = new HashMap<>();
  private final Set<Waiter> withoutRoom = new LinkedHashSet<>();

  /** The heads that are worth a try if their limit allows, by that limit. */
  private final SortedSetMultimap<ReservationLimit, Waiter> ready =
      MultimapBuilder.linkedHashKeys().treeSetValues(Waiter.IN_LINE).build();

  /** The limits that may admit their first head. One that refuses it refuses all behind it too. */
  private final Set<ReservationLimit> open = new LinkedHashSet<>();

  ReservationTurns(Ledger ledger) {
    this.ledger = ledger;
  }

  /** Gives a head its turn, unless it has it already. */
  void add(Waiter head) {
    if (byId.putIfAbsent(head.id(), head) == null) {
      retry(head);
    }
  }

  void remove(Waiter head) {
    if (byId.remove(head.id(), head)) {
      withoutRoom.remove(head);
      ready.remove(ReservationLimit.of(head.demand), head);
    }
  }

  /** Forgets all heads. */
  void clear() {
    byId.clear();
    withoutRoom.clear();
    ready.clear();
  }

  /** Returns the first head that may find room to reserve, or null. */
  @Nullable Waiter next() {
    while (!open.isEmpty()) {
      open.retainAll(ready.keySet());
      Waiter head =
          open.stream().map(limit -> ready.get(limit).first()).min(Waiter.IN_LINE).orElse(null);
      if (head == null) {
        break;
      }
      ReservationLimit limit = ReservationLimit.of(head.demand);
      if (ledger.reservationOf(head.id()) != null) {
        ready.remove(limit, head);
      } else if (limit.admits(head.demand, ledger)) {
        ready.remove(limit, head);
        withoutRoom.add(head);
        return head;
      } else {
        open.remove(limit);
      }
    }
    return null;
  }

  void on(Event event) {
    if (byId.isEmpty()) {
      return;
    }
    if (event instanceof Event.NodeChanged) {
      open.addAll(ready.keySet());
      retryThoseWithoutRoom(head -> true);
    } else if (event instanceof Event.ReservationChanged change) {
      reservationChanged(change.reservation());
    } else if (event instanceof Event.AllocationChanged change && change.wasStopping()) {
      // Other work is counted on to end anyway, but not a victim that has overstayed.
      retryThoseWithoutRoom(head -> true);
    }
  }

  private void reservationChanged(ReservationState reservation) {
    Waiter owner = byId.get(reservation.workload().id());
    ReservationState current = ledger.reservationOf(reservation.workload().id());
    if (owner != null) {
      withoutRoom.remove(owner);
      if (current == null) {
        retry(owner);
      }
    }
    if (reservation.isStalled() || !reservation.equals(current)) {
      open.add(ReservationLimit.of(reservation.demand()));
      retryThoseWithoutRoom(head -> mayHaveKeptOut(reservation, head.demand));
    }
  }

  private boolean mayHaveKeptOut(ReservationState reservation, Demand demand) {
    return !demand.quota().isEmpty()
        || NodeSelector.of(demand, demand.leastRoom(), ledger).mayMatchAny(reservation);
  }

  void retryThoseWithoutRoom(Predicate<Waiter> mayBeHelped) {
    for (Waiter head : withoutRoom.stream().filter(mayBeHelped).toList()) {
      withoutRoom.remove(head);
      retry(head);
    }
  }

  private void retry(Waiter head) {
    ReservationLimit limit = ReservationLimit.of(head.demand);
    ready.put(limit, head);
    open.add(limit);
  }
}

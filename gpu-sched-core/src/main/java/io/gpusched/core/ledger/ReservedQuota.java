package io.gpusched.core.ledger;

import static java.util.Objects.requireNonNull;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;

/**
 * What reservations keep of one scope's max. A search lifts holdings one after another, so each
 * reservation's part is kept, and worked out again only when it or the work it awaits has changed.
 */
final class ReservedQuota {
  private final Scope scope;
  private final Tally total = new Tally();
  private final Map<ReservationState, long[]> parts = new HashMap<>();
  private final Set<ReservationState> changed = new LinkedHashSet<>();

  ReservedQuota(Scope scope) {
    this.scope = scope;
  }

  boolean isEmpty() {
    return parts.isEmpty();
  }

  void add(ReservationState reservation) {
    parts.put(reservation, new long[0]);
    changed.add(reservation);
  }

  void remove(ReservationState reservation) {
    total.add(requireNonNull(parts.remove(reservation)), -1);
    changed.remove(reservation);
  }

  /** Records that a reservation's part may have changed. One of another scope is ignored. */
  void changed(ReservationState reservation) {
    if (parts.containsKey(reservation)) {
      changed.add(reservation);
    }
  }

  long get(int resource, int vectorLength) {
    if (!changed.isEmpty()) {
      catchUp(vectorLength);
    }
    return total.get(resource);
  }

  private void catchUp(int length) {
    // Reservations that await the same work share what it frees, so they change together.
    Map<Holding, long[]> loads = new TreeMap<>(Holding.OLDEST_FIRST);
    List<ReservationState> affected = new ArrayList<>(changed);
    for (int i = 0; i < affected.size(); i++) {
      ReservationState reservation = affected.get(i);
      if (!reservation.isLifted()) {
        loads.put(reservation, Arrays.copyOf(reservation.charge(), length));
      }
      for (AllocationState awaited : reservation.awaited) {
        if (!awaited.isLifted() && scope.includes(awaited.demand())) {
          loads.put(awaited, Arrays.copyOf(awaited.charge(), length));
          for (ReservationState other : awaited.awaitedBy()) {
            if (parts.containsKey(other) && changed.add(other)) {
              affected.add(other);
            }
          }
        }
      }
    }
    changed.clear();
    total.add(ReservedCapacity.of(loads, length), 1);
    for (ReservationState reservation : affected) {
      total.add(
          requireNonNull(parts.put(reservation, loads.getOrDefault(reservation, new long[0]))), -1);
    }
  }
}

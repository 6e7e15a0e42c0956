package io.gpusched.core.scheduler;

import static java.util.Objects.requireNonNull;

import io.gpusched.core.ledger.Booking;
import io.gpusched.core.ledger.Demand;
import io.gpusched.core.ledger.Event;
import io.gpusched.core.ledger.Ledger;
import io.gpusched.core.ledger.ReservationState;
import io.gpusched.placement.Reason;
import io.gpusched.workload.Workload;
import java.time.Instant;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** Looks after the reservations of moved work until it is submitted again. */
final class MovedWork {
  private final Ledger ledger;

  /** The demands of moved workloads that have been released, which their reservations still use. */
  private final Map<String, Demand> away = new HashMap<>();

  MovedWork(Ledger ledger) {
    this.ledger = ledger;
  }

  /**
   * Closes the demand of a released allocation, unless it has moved and its reservation needs it.
   */
  void closeOrKeep(Demand demand) {
    ReservationState room = ledger.reservationOf(demand.workload().id());
    if (room != null && room.demand().equals(demand)) {
      away.put(demand.workload().id(), demand);
    } else {
      demand.close();
    }
  }

  /**
   * Returns the demand with which a submitted workload waits, given a new one for it. If it was
   * moved, it gets its reservation, provided that it still asks for the same replicas.
   */
  Demand comeBack(Demand fresh, Instant now) {
    Workload workload = fresh.workload();
    Demand kept = away.isEmpty() ? null : away.remove(workload.id());
    if (kept == null) {
      return fresh;
    }
    if (kept.workload().equals(workload)) {
      fresh.close();
      return kept;
    }
    ReservationState room = requireNonNull(ledger.reservationOf(workload.id()));
    if (kept.workload().replicaGroups().equals(workload.replicaGroups())) {
      List<Booking> same = ledger.described(fresh, room.value().assignments());
      ledger.actions().reserve(same, List.copyOf(room.awaited()), work -> false, null, now);
    } else {
      ledger.actions().cancel(room, Reason.REPLACED);
    }
    kept.close();
    return fresh;
  }

  /** Ends the reservation of a moved workload that is away, and returns whether it had one. */
  boolean cancel(String workloadId, Reason reason) {
    if (!away.containsKey(workloadId)) {
      return false;
    }
    ledger.actions().cancel(requireNonNull(ledger.reservationOf(workloadId)), reason);
    return true;
  }

  void on(Event event) {
    if (!away.isEmpty() && event instanceof Event.ReservationChanged change) {
      String id = change.reservation().workload().id();
      if (ledger.reservationOf(id) == null) {
        Optional.ofNullable(away.remove(id)).ifPresent(Demand::close);
      }
    }
  }
}

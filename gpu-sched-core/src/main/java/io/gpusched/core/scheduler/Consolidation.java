package io.gpusched.core.scheduler;

import static java.util.Objects.requireNonNull;

import com.google.common.collect.ImmutableSet;
import com.google.common.collect.Iterables;
import io.gpusched.core.ledger.Booking;
import io.gpusched.core.ledger.Demand;
import io.gpusched.core.ledger.Event;
import io.gpusched.core.ledger.Ledger;
import io.gpusched.core.ledger.ReservationState;
import io.gpusched.core.ledger.ResourceIds;
import io.gpusched.core.pending.PendingQueue;
import io.gpusched.core.pending.Timers;
import io.gpusched.core.pending.Waiter;
import io.gpusched.core.planning.Planner;
import io.gpusched.core.preemption.Blocker;
import io.gpusched.core.preemption.Preemptor;
import io.gpusched.placement.Reason;
import io.gpusched.workload.Workload;
import java.time.Instant;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * Has running work moved for waiters that only scattered free GPUs keep waiting, and looks after
 * the reservations of moved work until it is submitted again.
 */
final class Consolidation {
  /** A search looks at all movable work, so a round makes no more than this many in vain. */
  private static final int MOST_FAILURES = 8;

  private final Planner planner;
  private final Ledger ledger;
  private final PendingQueue pending;
  private final Timers.Timer timer;

  /** The demands of moved workloads that have been released, which their reservations still use. */
  private final Map<String, Demand> away = new HashMap<>();

  Consolidation(Planner planner, PendingQueue pending, Timers timers) {
    this.planner = planner;
    this.pending = pending;
    ledger = planner.ledger();
    timer = timers.create(() -> {});
  }

  /**
   * Moves work for the first waiter that this helps, and returns whether there was one.
   *
   * @param asPreemptor gives a waiter its rights, or null if it may not start now
   */
  boolean serveOne(Function<Waiter, @Nullable Preemptor> asPreemptor) {
    if (ledger.allocations().movable().isEmpty()) {
      timer.set(null);
      return false;
    }
    long free =
        ledger.nodes().capacity().get(ResourceIds.GPU)
            - ledger.queues().root().used().get(ResourceIds.GPU);
    List<Waiter> firsts =
        pending
            .firstOfEachClass()
            .filter(
                waiter ->
                    waiter.demand.leastCharge()[ResourceIds.GPU] > 0
                        && waiter.demand.leastCharge()[ResourceIds.GPU] <= free)
            .sorted(Waiter.IN_LINE)
            .toList();
    Blocker blocker = new Blocker();
    int failures = 0;
    for (int i = 0; i < firsts.size() && failures < MOST_FAILURES; i++) {
      Waiter waiter = firsts.get(i);
      Preemptor preemptor = asPreemptor.apply(waiter);
      if (preemptor != null && preemptor.barred() == null && lacksOnlyRoom(waiter)) {
        if (HookGuard.passes(() -> planner.consolidate(preemptor, waiter.moved, blocker))) {
          waiter.moved =
              ImmutableSet.<String>builder()
                  .addAll(waiter.moved)
                  .addAll(
                      Iterables.transform(
                          requireNonNull(ledger.reservationOf(waiter.id())).awaited(),
                          work -> work.workload().id()))
                  .build();
          return true;
        }
        failures++;
      }
    }
    timer.set(blocker.until());
    return false;
  }

  private boolean lacksOnlyRoom(Waiter waiter) {
    ReservationState own = ledger.reservationOf(waiter.id());
    return own == null
        ? waiter.demand.quota().admits(waiter.demand.leastCharge())
        : own.isByWaiting();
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

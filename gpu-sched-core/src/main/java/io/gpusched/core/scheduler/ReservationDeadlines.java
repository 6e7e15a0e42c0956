package io.gpusched.core.scheduler;

import static io.gpusched.core.scheduler.HookGuard.passes;
import static java.util.Objects.requireNonNull;

import com.google.common.collect.Comparators;
import io.gpusched.core.ledger.AllocationState;
import io.gpusched.core.ledger.Booking;
import io.gpusched.core.ledger.Event;
import io.gpusched.core.ledger.Holding;
import io.gpusched.core.ledger.Ledger;
import io.gpusched.core.ledger.NodeState;
import io.gpusched.core.ledger.ReservationState;
import io.gpusched.core.pending.Timers;
import io.gpusched.core.pending.Waiter;
import io.gpusched.core.planning.Planner;
import io.gpusched.core.preemption.Preemptor;
import io.gpusched.placement.Reason;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Ends each reservation when its time has come: its owner starts, or it has failed or stalled. */
final class ReservationDeadlines {

  private final Planner planner;
  private final Ledger ledger;
  private final Function<String, @Nullable Waiter> waiters;
  private final Stalls stalls;
  private final Timers timers;
  private final SchedulerSettings settings;
  private final Map<ReservationState, Timers.Timer> timerOf = new HashMap<>();
  private final Set<ReservationState> due = new TreeSet<>(Holding.OLDEST_FIRST);

  /** Whether a change that no fit test allowed may have left a reservation without its room. */
  private boolean inDoubt;

  /** The nodes whose new labels can upset only the reservations on them. */
  private final Set<NodeState> relabelled = new LinkedHashSet<>();

  ReservationDeadlines(
      Planner planner,
      Function<String, @Nullable Waiter> waiters,
      Stalls stalls,
      Timers timers,
      SchedulerSettings settings) {
    this.planner = planner;
    this.waiters = waiters;
    this.stalls = stalls;
    this.timers = timers;
    this.settings = settings;
    ledger = planner.ledger();
  }

  void on(Event event) {
    if (event instanceof Event.ReservationChanged change) {
      reschedule(change.reservation());
    } else if (event instanceof Event.NodeChanged change) {
      if (change.labelsOnly() && change.node().hasReservations()) {
        relabelled.add(change.node());
      } else {
        inDoubt |=
            change.node().hasReservations()
                || ledger.queues().root().nonPreemptible().hasReservations();
      }
    } else if (event instanceof Event.Imposed imposed) {
      Holding holding = imposed.holding();
      inDoubt |=
          holding.demand().quota().isPartlyReserved()
              || holding.bookings().stream().anyMatch(booking -> booking.node().hasReservations());
    }
  }

  /** Has the next round test every reservation, because queues or hooks have changed. */
  void doubtAll() {
    inDoubt = true;
  }

  /**
   * Ends the reservations that have failed, and then starts the owners whose room is free. These go
   * before all others, whatever the order of the queues.
   *
   * @param afterSteps takes in what was done
   */
  void settle(Instant now, Runnable afterSteps) {
    if (!relabelled.isEmpty()) {
      inDoubt = inDoubt || !relabelled.stream().allMatch(this::honorsItsReservations);
      relabelled.clear();
    }
    if (inDoubt && !ledger.reservations().isEmpty()) {
      planner
          .reservationCheck()
          .broken()
          .forEach(broken -> ledger.actions().cancel(broken, Reason.ROOM_LOST));
      afterSteps.run();
    }
    inDoubt = false;
    if (stalls.resume(now)) {
      afterSteps.run();
      timers.fire(now);
    }
    if (due.isEmpty()) {
      return;
    }
    List<ReservationState> ready = new ArrayList<>();
    for (ReservationState reservation : due) {
      if (isAway(reservation)) {
        ledger
            .actions()
            .cancel(
                reservation,
                reservation.awaited().isEmpty() ? Reason.NOT_RESUBMITTED : Reason.VICTIM_STAYED);
      } else if (reservation.awaited().isEmpty()) {
        ready.add(reservation);
      } else if (firstOverstay(reservation).isAfter(now)) {
        stalls.stall(owner(reservation), reservation, now);
      } else {
        ledger.actions().cancel(reservation, Reason.VICTIM_STAYED);
      }
    }
    ready.sort(Comparator.comparing(ReservationState::isByWaiting));
    for (ReservationState reservation : ready) {
      Preemptor owner = settings.preemptor(owner(reservation), now);
      // An earlier start may have been in its room, and then it has lapsed or waits for that too.
      if (reservation.equals(ledger.reservationOf(reservation.workload().id()))
          && reservation.awaited().isEmpty()
          && !passes(() -> planner.startFromReservation(owner))) {
        ledger.actions().cancel(reservation, Reason.ROOM_LOST);
      }
    }
    afterSteps.run();
  }

  private boolean honorsItsReservations(NodeState node) {
    for (Booking booking : List.copyOf(node.bookings())) {
      if (booking.owner() instanceof ReservationState held
          && !passes(() -> planner.reservationCheck().canBeHonored(held))) {
        return false;
      }
    }
    return true;
  }

  /** Works out a deadline afresh, as it must when a moved workload has come back. */
  void reschedule(ReservationState reservation) {
    due.remove(reservation);
    if (reservation.equals(ledger.reservationOf(reservation.workload().id()))) {
      timerOf
          .computeIfAbsent(reservation, absent -> timers.create(() -> due.add(reservation)))
          .set(deadline(reservation));
    } else {
      Optional.ofNullable(timerOf.remove(reservation)).ifPresent(timer -> timer.set(null));
    }
  }

  /** Returns whether its owner is a moved workload that has yet to be submitted again. */
  private boolean isAway(ReservationState reservation) {
    return waiters.apply(reservation.workload().id()) == null;
  }

  private @Nullable Instant deadline(ReservationState reservation) {
    if (reservation.awaited().isEmpty() && isAway(reservation)) {
      return reservation.lastProgress().plus(planner.settings().victimTimeout());
    }
    if (reservation.awaited().isEmpty()) {
      return reservation.gathers() ? Instant.MIN : null;
    }
    Instant first = Comparators.min(firstOverstay(reservation), stallTime(reservation));
    return first.equals(Instant.MAX) ? null : first;
  }

  private Instant firstOverstay(ReservationState reservation) {
    Instant first = Instant.MAX;
    for (AllocationState awaited : reservation.awaitedByThemselves()) {
      Instant overdueAt = awaited.overdueAt(planner.settings().victimTimeout());
      first = overdueAt == null ? first : Comparators.min(first, overdueAt);
    }
    return first;
  }

  /** Work that outlives its time limit is treated from then on like work that has none. */
  private Instant stallTime(ReservationState reservation) {
    if (!reservation.isByWaiting() || reservation.isStalled()) {
      return Instant.MAX;
    }
    Instant dueAt = Objects.requireNonNullElse(reservation.dueAt(), Instant.MIN);
    return Comparators.max(dueAt, reservation.lastProgress())
        .plus(settings.patience(owner(reservation).stalls));
  }

  private Waiter owner(ReservationState reservation) {
    return requireNonNull(waiters.apply(reservation.workload().id()));
  }
}

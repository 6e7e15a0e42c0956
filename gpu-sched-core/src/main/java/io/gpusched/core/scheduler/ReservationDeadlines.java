package io.gpusched.core.scheduler;

import static java.util.Objects.requireNonNull;

import com.google.common.collect.Comparators;
import io.gpusched.core.ledger.AllocationState;
import io.gpusched.core.ledger.Booking;
import io.gpusched.core.ledger.Event;
import io.gpusched.core.ledger.Holding;
import io.gpusched.core.ledger.Ledger;
import io.gpusched.core.ledger.NodeState;
import io.gpusched.core.ledger.ReservationState;
import io.gpusched.core.pending.PendingQueue;
import io.gpusched.core.pending.Timers;
import io.gpusched.core.pending.Waiter;
import io.gpusched.core.planning.Planner;
import io.gpusched.placement.Reason;
import io.gpusched.scheduler.Scheduler;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Ends each reservation when its time has come: its owner starts, or it has failed. */
final class ReservationDeadlines {
  private static final Logger LOG = LoggerFactory.getLogger(Scheduler.class);

  private final Planner planner;
  private final Ledger ledger;
  private final PendingQueue pending;
  private final Timers timers;
  private final SchedulerSettings settings;
  private final Map<ReservationState, Timers.Timer> timerOf = new HashMap<>();
  private final Set<ReservationState> due = new TreeSet<>(Holding.OLDEST_FIRST);

  /** Whether a change that no fit test allowed may have left a reservation without its room. */
  private boolean inDoubt;

  /** The nodes whose new labels can upset only the reservations on them. */
  private final Set<NodeState> relabelled = new LinkedHashSet<>();

  ReservationDeadlines(
      Planner planner, PendingQueue pending, Timers timers, SchedulerSettings settings) {
    this.planner = planner;
    this.pending = pending;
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
        inDoubt |= change.node().hasReservations();
      }
    } else if (event instanceof Event.Imposed imposed) {
      Holding holding = imposed.holding();
      inDoubt |=
          holding.demand().leaf().quota().isPartlyReserved()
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
    if (due.isEmpty()) {
      return;
    }
    List<ReservationState> ready = new ArrayList<>();
    for (ReservationState reservation : due) {
      if (reservation.awaited().isEmpty()) {
        ready.add(reservation);
      } else {
        expire(reservation, now);
      }
    }
    for (ReservationState reservation : ready) {
      if (!passes(() -> planner.startFrom(reservation, now))) {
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

  private void expire(ReservationState reservation, Instant now) {
    if (!firstOverstay(reservation).isAfter(now)) {
      ledger.actions().cancel(reservation, Reason.VICTIM_STAYED);
    } else {
      Waiter owner = owner(reservation);
      owner.lapses++;
      owner.lapsedOn = List.copyOf(reservation.awaited());
      ledger.actions().cancel(reservation, Reason.LAPSED);
    }
  }

  private void reschedule(ReservationState reservation) {
    due.remove(reservation);
    if (reservation.equals(ledger.reservationOf(reservation.workload().id()))) {
      timerOf
          .computeIfAbsent(reservation, absent -> timers.create(() -> due.add(reservation)))
          .set(deadline(reservation));
    } else {
      Optional.ofNullable(timerOf.remove(reservation)).ifPresent(timer -> timer.set(null));
    }
  }

  private @Nullable Instant deadline(ReservationState reservation) {
    if (reservation.awaited().isEmpty()) {
      return Instant.MIN;
    }
    Instant first = Comparators.min(firstOverstay(reservation), lapseTime(reservation));
    return first.equals(Instant.MAX) ? null : first;
  }

  private Instant firstOverstay(ReservationState reservation) {
    Instant first = Instant.MAX;
    for (AllocationState awaited : reservation.awaited()) {
      Instant overdueAt = awaited.overdueAt(planner.settings().victimTimeout());
      first = overdueAt == null ? first : Comparators.min(first, overdueAt);
    }
    return first;
  }

  /** Work that outlives its time limit is treated from then on like work that has none. */
  private Instant lapseTime(ReservationState reservation) {
    if (!reservation.isByWaiting()) {
      return Instant.MAX;
    }
    Instant dueAt = Objects.requireNonNullElse(reservation.dueAt(), Instant.MIN);
    return Comparators.max(dueAt, reservation.lastProgress())
        .plus(settings.patience(owner(reservation).lapses));
  }

  private Waiter owner(ReservationState reservation) {
    return requireNonNull(pending.get(reservation.workload().id()));
  }

  /**
   * Runs a test that may call the host's hooks. The owner's own attempt reports what they throw.
   */
  private static boolean passes(BooleanSupplier test) {
    try {
      return test.getAsBoolean();
    } catch (RuntimeException e) {
      LOG.debug("A policy, filter or hook threw while a reservation was tested", e);
      return false;
    }
  }
}

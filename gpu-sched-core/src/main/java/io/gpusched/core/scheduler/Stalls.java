package io.gpusched.core.scheduler;

import com.google.common.collect.LinkedHashMultimap;
import com.google.common.collect.SetMultimap;
import com.google.common.collect.Sets;
import io.gpusched.core.ledger.AllocationState;
import io.gpusched.core.ledger.Event;
import io.gpusched.core.ledger.Ledger;
import io.gpusched.core.ledger.ReservationState;
import io.gpusched.core.pending.Waiter;
import io.gpusched.core.planning.Planner;
import io.gpusched.core.preemption.Preemptor;
import java.time.Instant;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Consumer;

/**
 * Deals with a reservation by waiting that has long made no progress. It moves to room that does
 * not depend on the work which it waited for in vain. If there is none, it stays and gives way to
 * others, and its owner is stuck until some of that work ends.
 */
final class Stalls {
  private final Planner planner;
  private final Ledger ledger;
  private final SchedulerSettings settings;
  private final Consumer<Waiter> retry;
  private final SetMultimap<AllocationState, Waiter> stuckOn = LinkedHashMultimap.create();
  private final Set<Waiter> relieved = new LinkedHashSet<>();

  Stalls(Planner planner, SchedulerSettings settings, Consumer<Waiter> retry) {
    this.planner = planner;
    this.settings = settings;
    this.retry = retry;
    ledger = planner.ledger();
  }

  void on(Event event) {
    if (event instanceof Event.AllocationChanged change
        && change.allocation().isReleased()
        && !stuckOn.isEmpty()) {
      relieved.addAll(stuckOn.removeAll(change.allocation()));
    }
  }

  void stall(Waiter owner, ReservationState reservation, Instant now) {
    owner.stalls++;
    reservation.obstacles().forEach(work -> work.hasStalledAReservation = true);
    owner.stalledOn =
        Sets.union(
                Sets.filter(owner.stalledOn, work -> !work.isReleased()), reservation.obstacles())
            .immutableCopy();
    Preemptor preemptor = settings.preemptor(owner, now);
    if (!HookGuard.passes(
        () ->
            planner.reserve(
                preemptor,
                settings.lends(owner),
                work -> !owner.stalledOn.contains(work),
                reservation.provisional()))) {
      ledger.actions().setStalled(reservation, true, now);
      markStuck(owner, false);
      retry.accept(owner);
    }
  }

  /** Records that a waiter is stuck, and whether some of the work that it is stuck on has ended. */
  void markStuck(Waiter waiter, boolean isRelieved) {
    waiter.stuck = true;
    waiter.stalledOn.forEach(work -> stuckOn.put(work, waiter));
    if (isRelieved) {
      relieved.add(waiter);
    }
  }

  boolean isRelieved(Waiter waiter) {
    return relieved.contains(waiter);
  }

  /**
   * Lets the waiters go on for which some such work has ended, and returns whether there were any.
   */
  boolean resume(Instant now) {
    if (relieved.isEmpty()) {
      return false;
    }
    for (Waiter waiter : List.copyOf(relieved)) {
      forget(waiter);
      ReservationState own = ledger.reservationOf(waiter.id());
      if (own != null && own.isStalled()) {
        ledger.actions().setStalled(own, false, now);
      }
      retry.accept(waiter);
    }
    return true;
  }

  /** Records that a waiter is no longer stuck, as when it has started or left. */
  void forget(Waiter waiter) {
    if (waiter.stuck) {
      waiter.stuck = false;
      waiter.stalledOn.forEach(work -> stuckOn.remove(work, waiter));
      relieved.remove(waiter);
    }
  }
}

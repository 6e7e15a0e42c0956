package io.gpusched.core.scheduler;

import io.gpusched.core.ledger.Demand;
import io.gpusched.core.ledger.SavedHoldings;
import io.gpusched.core.pending.Waiter;
import io.gpusched.state.Times;
import io.gpusched.state.Wait;

/** Turns how a wait has gone into its saved form, and back. */
final class SavedWaits {
  private final SchedulerState state;
  private final SavedHoldings holdings;

  SavedWaits(SchedulerState state) {
    this.state = state;
    holdings = new SavedHoldings(state.ledger);
  }

  Wait save(Waiter waiter) {
    return new Wait(
        waiter.since,
        waiter.isHeld,
        waiter.preemptedBefore,
        waiter.preemptionForbidden,
        waiter.hasWaivedPreference(),
        waiter.demand.insistedLevel() != null,
        Times.saved(waiter.notBefore),
        waiter.stalls,
        SavedHoldings.namesOf(waiter.stalledOn),
        waiter.stuck,
        state.stalls.isRelieved(waiter),
        waiter.reservedForShare != null
            && waiter.reservedForShare.equals(state.ledger.reservationOf(waiter.id())),
        waiter.isHeir,
        waiter.backsOff,
        waiter.hookFailed);
  }

  /** Returns a waiter that is in no queue yet. */
  Waiter load(Demand demand, Wait saved) {
    Waiter waiter = new Waiter(demand, saved.since());
    if (saved.preferenceWaived()) {
      waiter.waivePreference();
    } else if (!saved.insistsOnPreference() && !demand.isAnchored()) {
      demand.insistOn(null);
    }
    waiter.isHeld = saved.held();
    waiter.preemptedBefore = saved.preemptedBefore();
    waiter.preemptionForbidden = saved.preemptionForbidden();
    waiter.notBefore = Times.loaded(saved.notBefore());
    waiter.stalls = saved.stalls();
    waiter.stalledOn = holdings.findAll(saved.stalledOn());
    waiter.isHeir = saved.heir();
    waiter.backsOff = saved.backsOff();
    waiter.hookFailed = saved.hookFailed();
    if (saved.stuck()) {
      state.stalls.markStuck(waiter, saved.relieved());
    }
    return waiter;
  }

  /** Call it once the waiter's reservation is in the ledger. */
  void linkReservation(Waiter waiter, Wait saved) {
    waiter.reservedForShare =
        saved.reservedForShare() ? state.ledger.reservationOf(waiter.id()) : null;
  }
}

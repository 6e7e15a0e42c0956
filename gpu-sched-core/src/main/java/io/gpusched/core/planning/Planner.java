package io.gpusched.core.planning;

import io.gpusched.core.ledger.Actions;
import io.gpusched.core.ledger.AllocationState;
import io.gpusched.core.ledger.Booking;
import io.gpusched.core.ledger.Demand;
import io.gpusched.core.ledger.Ledger;
import io.gpusched.core.ledger.ReservationState;
import io.gpusched.core.ledger.Transaction;
import io.gpusched.core.placement.GangPlacer;
import io.gpusched.core.placement.Proposal;
import io.gpusched.core.preemption.Blocker;
import io.gpusched.core.preemption.Preemptor;
import io.gpusched.core.preemption.VictimSearch;
import io.gpusched.core.reservation.Backfill;
import io.gpusched.core.reservation.ReservationCheck;
import io.gpusched.core.reservation.SoonestRoom;
import io.gpusched.placement.Reason;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The three ways to serve a workload: allocate, preempt and reserve. Each searches in a trial, and
 * then either takes its steps in the open transaction or changes nothing and returns false.
 */
public final class Planner {
  private final Ledger ledger;
  private final Settings settings;
  private final GangPlacer placer;
  private final ReservationCheck reservationCheck;
  private final boolean inScheduler;

  /**
   * Creates a planner.
   *
   * @param inScheduler whether a scheduler looks after the reservations. It ends those that fail,
   *     and remembers what backfills them
   */
  public Planner(Ledger ledger, Settings settings, boolean inScheduler) {
    this.ledger = ledger;
    this.settings = settings;
    this.inScheduler = inScheduler;
    placer = settings.placerFor(ledger);
    reservationCheck = new ReservationCheck(placer);
  }

  public Ledger ledger() {
    return ledger;
  }

  public Settings settings() {
    return settings;
  }

  public GangPlacer placer() {
    return placer;
  }

  public ReservationCheck reservationCheck() {
    return reservationCheck;
  }

  /** Tells the policy that learns of a request. */
  public void observe(Demand demand) {
    demand.groups().forEach(placer.strategies().learner()::observe);
  }

  /** Starts a workload in its own reservation, in free room or as backfill, tried in that order. */
  public boolean allocate(Demand demand, Instant now, Blocker blocker) {
    ReservationState own = reservationOf(demand);
    if (own != null && startFrom(own, now)) {
      return true;
    }
    List<Booking> free;
    Proposal backfill = null;
    try (Transaction.Trial trial = without(own)) {
      long cutShortBefore = placer.searchesCutShort();
      free = placer.place(demand);
      if (free == null && placer.searchesCutShort() > cutShortBefore) {
        blocker.placementCutShort();
      }
      if (free == null && inScheduler) {
        backfill = Backfill.find(placer, demand, now);
      }
    }
    if (free != null) {
      ledger.actions().allocate(free, false, List.of(), now);
    } else if (backfill != null) {
      ledger.actions().allocate(backfill.bookings(), false, backfill.reservations(), now);
    }
    return free != null || backfill != null;
  }

  /** Starts the owner of a reservation in its room, if that is free. */
  public boolean startFrom(ReservationState reservation, Instant now) {
    List<Booking> bookings = reservationCheck.startFrom(reservation);
    if (bookings != null) {
      ledger.actions().allocate(bookings, true, List.of(), now);
    }
    return bookings != null;
  }

  /** Takes the room of others: at once if nothing runs there, and otherwise as a reservation. */
  public boolean preempt(Preemptor preemptor, Blocker blocker) {
    Instant now = preemptor.now();
    Demand demand = preemptor.demand();
    Proposal proposal;
    Preemptor entitled = hasPreempted(demand, now) ? preemptor.awaitingVictims() : preemptor;
    try (Transaction.Trial trial = without(reservationOf(demand))) {
      proposal = victimSearch(entitled, blocker).run();
      if (proposal == null && blocker.shortOfRoom() == null) {
        blocker.untilRelieved(demand.leaf().quota().exceededBy(demand.mostCharge()));
      }
    }
    if (proposal == null) {
      return false;
    }
    Actions actions = ledger.actions();
    proposal.reservations().forEach(displaced -> actions.cancel(displaced, Reason.DISPLACED));
    List<AllocationState> awaited = new ArrayList<>();
    for (AllocationState allocation : proposal.allocations()) {
      if (!allocation.isStopping()) {
        actions.preempt(allocation, demand.workload(), now);
      }
      if (!allocation.isReleased()) {
        awaited.add(allocation);
      }
    }
    if (awaited.isEmpty()) {
      actions.allocate(proposal.bookings(), false, List.of(), now);
    } else {
      actions.reserve(proposal.bookings(), awaited, false, now);
    }
    return true;
  }

  /** Reserves the room that frees soonest, for a workload that has no reservation. */
  public boolean reserve(Demand demand, Instant now) {
    Proposal room = SoonestRoom.find(placer, demand, now, settings.victimTimeout());
    if (room != null) {
      ledger.actions().reserve(room.bookings(), room.allocations(), true, now);
    }
    return room != null;
  }

  /** Returns whether a workload waits for victims already, and so must not take more. */
  boolean hasPreempted(Demand demand, Instant now) {
    ReservationState own = reservationOf(demand);
    return own != null && !own.isByWaiting() && (inScheduler || isOnCourse(own, now));
  }

  @Nullable ReservationState reservationOf(Demand demand) {
    ReservationState own = ledger.reservationOf(demand.workload().id());
    // A preview may reuse an id for another workload, which has no claim on that reservation.
    return own != null && own.workload().equals(demand.workload()) ? own : null;
  }

  VictimSearch victimSearch(Preemptor preemptor, Blocker blocker) {
    ReservationState own = reservationOf(preemptor.demand());
    return new VictimSearch(placer, preemptor, own, settings.preemption(), blocker);
  }

  private boolean isOnCourse(ReservationState reservation, Instant now) {
    return reservation.awaited().stream()
            .allMatch(
                victim -> victim.isStopping() && !victim.isOverdue(now, settings.victimTimeout()))
        && reservationCheck.canBeHonored(reservation);
  }

  private Transaction.Trial without(@Nullable ReservationState own) {
    Transaction.Trial trial = ledger.transaction().begin();
    if (own != null) {
      ledger.transaction().lift(own);
    }
    return trial;
  }
}

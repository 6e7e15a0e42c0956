package io.gpusched.core.scheduler;

import com.google.common.collect.HashMultiset;
import com.google.common.collect.Multiset;
import io.gpusched.core.ledger.Booking;
import io.gpusched.core.ledger.Grant;
import io.gpusched.core.ledger.Ledger;
import io.gpusched.core.ledger.Reserve;
import io.gpusched.core.planning.Planner;
import io.gpusched.core.planning.Proposal;
import io.gpusched.core.preemption.Asker;
import io.gpusched.core.preemption.Clearing;
import io.gpusched.placement.Reason;
import io.gpusched.scheduler.Scheduler;
import io.gpusched.workload.Allocation;
import io.gpusched.workload.Workload;
import java.time.Instant;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.slf4j.event.Level;

/** Runs rounds of scheduling: serves the waiters in order and commits what the planner proposes. */
final class Rounds {
  private static final Logger LOG = LoggerFactory.getLogger(Scheduler.class);

  /** A waiter that loses its room this often in one round stops taking that of others in it. */
  private static final int MOST_SETBACKS = 4;

  private final Planner planner;
  private final Ledger ledger;
  private final Timing timing;
  private final WaitingRoom waiting;
  private final ServiceOrder order;
  private final Reservations reservations;
  private final History history;
  private final Outbox outbox;

  /** This round's starts that can still be taken back, since no later decision rests on them. */
  private Map<Grant, Waiter> freshStarts = new HashMap<>();

  private final Multiset<Waiter> setbacks = HashMultiset.create();

  /** Whether some waiter that was tried earlier in the round may fare better now. */
  private boolean roomChanged;

  private boolean usageGrew;

  Rounds(
      Planner planner,
      Timing timing,
      WaitingRoom waiting,
      ServiceOrder order,
      Reservations reservations,
      History history,
      Outbox outbox) {
    this.planner = planner;
    this.ledger = planner.ledger();
    this.timing = timing;
    this.waiting = waiting;
    this.order = order;
    this.reservations = reservations;
    this.history = history;
    this.outbox = outbox;
  }

  void run(Instant now) {
    try {
      reservations.endTheFailed(now);
      do {
        startReadyReservations(now);
        for (Waiter waiter = waiting.next(); waiter != null; waiter = waiting.next()) {
          serve(waiter, now);
        }
      } while (needsAnotherPass());
      reservations.serveHeads(now);
    } finally {
      order.unsort();
      forgetFreshStarts();
      setbacks.clear();
    }
  }

  private boolean needsAnotherPass() {
    if (roomChanged) {
      waiting.retryAll();
    }
    boolean again = roomChanged || (usageGrew && waiting.retryProtected());
    roomChanged = false;
    usageGrew = false;
    return again;
  }

  /** These go before all others, whatever the order of the queues: the room is theirs. */
  private void startReadyReservations(Instant now) {
    if (!ledger.reserves().isEmpty()) {
      for (Reserve reserve :
          ledger.reserves().stream().filter(ready -> ready.awaited().isEmpty()).toList()) {
        List<Booking> bookings =
            Reservations.guarded(() -> planner.startFrom(reserve)).orElse(null);
        if (bookings == null) {
          reservations.giveUp(reserve, Reason.ROOM_LOST, now);
        } else {
          start(reservations.owner(reserve), new Proposal.Start(bookings, true, List.of()), now);
        }
      }
    }
  }

  private void serve(Waiter waiter, Instant now) {
    if (now.isBefore(waiter.notBefore) || !waiter.demand.hasQueue()) {
      waiting.parkAlone(waiter, now.isBefore(waiter.notBefore) ? waiter.notBefore : null, false);
      return;
    }
    boolean reserved = ledger.reserveOf(waiter.id()) != null;
    if (!reserved && waiting.joinStuckCrowd(waiter)) {
      return;
    }
    Asker asker = timing.asker(waiter.demand, waiter.since, waiter.preemptedBefore, now);
    boolean spent = !setbacks.isEmpty() && setbacks.count(waiter) >= MOST_SETBACKS;
    Proposal proposal =
        propose(waiter, spent ? new Asker(waiter.demand, now, Reason.SEARCH_LIMIT, true) : asker);
    if (proposal instanceof Proposal.Start start) {
      start(waiter, start, now);
    } else if (proposal instanceof Proposal.Clear clear) {
      clear(waiter, clear.clearing(), now);
    } else if (proposal instanceof Proposal.Wait wait) {
      Instant until =
          Reason.PREEMPTION_DELAY.equals(asker.barred())
              ? waiter.since.plus(waiter.demand.leaf().preemptionDelay())
              : wait.findings().firstMaturity();
      waiting.park(waiter, wait, reserved || spent, until);
      reservations.reserveIfDue(waiter, now);
      if (!reserved && ledger.reserveOf(waiter.id()) != null) {
        forgetFreshStarts();
      }
    } else {
      waiting.parkAlone(waiter, null, false);
    }
  }

  /** Returns null if user code threw an exception. An error passes through, and loses no waiter. */
  private @Nullable Proposal propose(Waiter waiter, Asker asker) {
    boolean failedBefore = waiter.hookFailed;
    waiter.hookFailed = true;
    try {
      Proposal.Wait last = waiting.lastAnswer(waiter);
      Proposal proposal =
          last != null && planner.stillWaits(asker, last) ? last : planner.propose(asker);
      waiter.hookFailed = false;
      return proposal;
    } catch (RuntimeException e) {
      LOG.atLevel(failedBefore ? Level.DEBUG : Level.WARN)
          .setCause(e)
          .log("Workload {} waits, because a policy, filter or hook threw", waiter.id());
      return null;
    } finally {
      if (waiter.hookFailed) {
        waiting.parkAlone(waiter, null, false);
      }
    }
  }

  private void start(Waiter waiter, Proposal.Start start, Instant now) {
    Workload workload = waiter.workload();
    Allocation allocation =
        Allocation.builder(history.newAllocationId(workload, now, ledger), workload, now)
            .assignments(Booking.assignments(start.bookings()))
            .build();
    waiting.remove(waiter);
    Grant grant = ledger.allocate(allocation, start.bookings());
    for (Reserve lender : start.borrowed()) {
      ledger.await(lender, grant);
    }
    outbox.add(
        new Decisions.Allocated(allocation, start.fromReservation(), !start.borrowed().isEmpty()));
    Reserve own = ledger.reserveOf(workload.id());
    if (own != null) {
      reservations.end(own, Reason.STARTED, now);
      roomChanged = true;
    }
    // Taking a start back counts as displacing its reservation, so the two must be the same room
    // and weigh the same in the queues.
    if (own == null || (start.fromReservation() && !own.isByWaiting())) {
      freshStarts.put(grant, waiter);
    }
    usageGrew = true;
    order.usageChanged(waiter.demand.leaf());
  }

  private void clear(Waiter waiter, Clearing clearing, Instant now) {
    List<Grant> victims = clearing.victims();
    for (Reserve displaced : clearing.displaced()) {
      setBack(reservations.owner(displaced));
      reservations.giveUp(displaced, Reason.DISPLACED, now);
    }
    for (Grant victim : victims) {
      Waiter fresh = freshStarts.remove(victim);
      if (fresh == null) {
        ledger.update(victim, victim.allocation().toBuilder().stoppingSince(now).build());
        history.recordVictim(victim.workload());
        outbox.add(new Decisions.Preempted(now, victim.allocation(), waiter.workload()));
      } else {
        // The host has not heard of this start, so there is nothing to stop.
        outbox.recallStart(fresh.id());
        ledger.release(victim);
        setBack(fresh);
        waiting.add(fresh);
      }
    }
    List<Grant> awaited = clearing.grants().stream().filter(grant -> !grant.isReleased()).toList();
    if (!clearing.displaced().isEmpty()
        || victims.stream().anyMatch(victim -> !victim.isReleased())) {
      forgetFreshStarts();
    }
    if (awaited.isEmpty()) {
      start(waiter, new Proposal.Start(clearing.bookings(), false, List.of()), now);
      if (!clearing.displaced().isEmpty()) {
        forgetFreshStarts();
      }
    } else {
      reservations.make(waiter, clearing, awaited, false, now);
      order.usageChanged(waiter.demand.leaf());
    }
    clearing.removed().forEach(holding -> order.usageChanged(holding.demand().leaf()));
    roomChanged = true;
  }

  private void setBack(Waiter waiter) {
    waiter.preemptedBefore = true;
    setbacks.add(waiter);
  }

  private void forgetFreshStarts() {
    // Clearing takes as long as the map was ever large, so a large one is dropped.
    if (freshStarts.size() > 8) {
      freshStarts = new HashMap<>();
    } else {
      freshStarts.clear();
    }
  }
}

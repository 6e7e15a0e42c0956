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
import java.util.List;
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

  private final FreshStarts freshStarts;

  private final Multiset<Waiter> setbacks = HashMultiset.create();

  /** Whether this pass has taken room from anyone, which may have made a reservation ready. */
  private boolean tookRoom;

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
    freshStarts = new FreshStarts(outbox);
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
      freshStarts.clear();
      setbacks.clear();
    }
  }

  private boolean needsAnotherPass() {
    boolean again = (usageGrew && waiting.retryProtected()) || tookRoom;
    tookRoom = false;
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
    Asker asker =
        waiter.mayNotPreempt
            ? new Asker(waiter.demand, now, Reason.MAY_NOT_PREEMPT, waiter.preemptedBefore)
            : timing.asker(waiter.demand, waiter.since, waiter.preemptedBefore, now);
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
      Reserve made = reserved ? null : ledger.reserveOf(waiter.id());
      if (made != null) {
        freshStarts.restOn(made);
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
    Decisions.Allocated decision =
        new Decisions.Allocated(allocation, start.fromReservation(), !start.borrowed().isEmpty());
    outbox.add(decision);
    freshStarts.add(grant, waiter, decision);
    Reserve own = ledger.reserveOf(workload.id());
    if (own != null) {
      reservations.giveUp(own, Reason.STARTED, now);
    }
    // A start may end a protection. The first puts those that it held up back in their place in
    // line. To bound the work, later ones do so only when the pass ends.
    if (!usageGrew) {
      waiting.retryProtected();
    }
    usageGrew = true;
    order.usageChanged(waiter.demand.leaf());
  }

  private void clear(Waiter waiter, Clearing clearing, Instant now) {
    for (Reserve displaced : clearing.displaced()) {
      setBack(reservations.owner(displaced));
      reservations.giveUp(displaced, Reason.DISPLACED, now);
    }
    clearing.victims().forEach(victim -> take(victim, waiter, now));
    boolean tookOpenly = outbox.endsWithTaking();
    List<Grant> awaited = clearing.grants().stream().filter(grant -> !grant.isReleased()).toList();
    if (awaited.isEmpty()) {
      start(waiter, new Proposal.Start(clearing.bookings(), false, List.of()), now);
    } else {
      reservations.make(waiter, clearing, awaited, false, now);
      order.usageChanged(waiter.demand.leaf());
    }
    if (tookOpenly) {
      freshStarts.restOnAll();
    }
    clearing.removed().forEach(holding -> order.usageChanged(holding.demand().leaf()));
    // What the victims free beyond the asker's need goes to the first in line, not to the next.
    waiting.retryAll();
    tookRoom = true;
  }

  private void take(Grant victim, Waiter asker, Instant now) {
    Waiter fresh = freshStarts.takeBack(victim);
    if (fresh == null) {
      ledger.update(victim, victim.allocation().toBuilder().stoppingSince(now).build());
      history.recordVictim(victim.workload());
      outbox.add(new Decisions.Preempted(now, victim.allocation(), asker.workload()));
    } else {
      ledger.release(victim);
      setBack(fresh);
      waiting.add(fresh);
    }
  }

  private void setBack(Waiter waiter) {
    waiter.preemptedBefore = true;
    history.recordVictim(waiter.workload());
    setbacks.add(waiter);
  }
}

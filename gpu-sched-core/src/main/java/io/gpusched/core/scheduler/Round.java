package io.gpusched.core.scheduler;

import static io.gpusched.core.scheduler.HookGuard.passes;
import static java.util.Objects.requireNonNull;

import com.google.common.collect.Comparators;
import io.gpusched.core.ledger.Step;
import io.gpusched.core.pending.HeadsOfLine;
import io.gpusched.core.pending.PendingQueue;
import io.gpusched.core.pending.Waiter;
import io.gpusched.core.planning.Growth;
import io.gpusched.core.planning.Planner;
import io.gpusched.core.preemption.Blocker;
import io.gpusched.core.preemption.Preemptor;
import io.gpusched.placement.Reason;
import io.gpusched.scheduler.Scheduler;
import io.gpusched.workload.Workload;
import java.time.Instant;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.slf4j.event.Level;

/**
 * One round of scheduling, in one transaction. It serves the first waiter in the order of service
 * that can be served, and does so again until none can.
 */
final class Round {
  private static final Logger LOG = LoggerFactory.getLogger(Scheduler.class);

  /** A waiter that loses its room this often in one round stops taking that of others in it. */
  static final int MOST_SETBACKS = 4;

  private final SchedulerState state;
  private final Planner planner;
  private final PendingQueue pending;
  private final Instant now;

  /** The waiters that have started, which wait again if another waiter takes them back. */
  private final Map<String, Waiter> started = new HashMap<>();

  private final Map<Waiter, Integer> setbacks = new LinkedHashMap<>();
  private int stepsFollowed;

  private int stepsAtLastRepair = -1;

  Round(SchedulerState state, Instant now) {
    this.state = state;
    this.now = now;
    planner = state.planner;
    pending = state.pending;
  }

  /**
   * Runs the round. Its steps stay in the open transaction, even if a hook throws an error.
   *
   * @return false if it ran out of attempts before it was done
   */
  boolean run() {
    int attempts = 0;
    try {
      state.timers.fire(now);
      state.windows.beforeRound(now);
      state.deadlines.settle(now, this::followSteps);
      do {
        for (Waiter waiter = nextAfterRepairs(); waiter != null; waiter = nextAfterRepairs()) {
          if (attempts++ == state.settings.attemptsPerRound() && startsAreFinal()) {
            return false;
          }
          serve(waiter);
          followSteps();
        }
      } while (consolidate() || reserveForAHead() || reserveForAShare() || grow());
      return true;
    } finally {
      followSteps();
      state.windows.afterRound(now);
      setbacks.forEach(
          (waiter, count) -> {
            if (count >= MOST_SETBACKS) {
              pending.retry(waiter);
            }
          });
    }
  }

  /**
   * A start that a later waiter takes back costs nothing, but only until the host has heard of it.
   */
  private boolean startsAreFinal() {
    OptionalInt lowest =
        started.values().stream()
            .map(Waiter::workload)
            .filter(Workload::isPreemptible)
            .mapToInt(Workload::priority)
            .min();
    return lowest.isEmpty()
        || pending.all().stream()
            .noneMatch(
                waiter ->
                    waiter.workload().priority() > lowest.getAsInt()
                        || waiter.demand.leaf().mayReclaim());
  }

  /** Repairs go first, and again after any step, since that may have left room. */
  private @Nullable Waiter nextAfterRepairs() {
    while (!state.repairs.isEmpty() && stepsAtLastRepair != stepsFollowed) {
      stepsAtLastRepair = stepsFollowed;
      state.repairs.dropNeedless();
      state.repairs.renew();
      followSteps();
      for (Waiter repair : state.repairs.inLine()) {
        if (repair(repair)) {
          followSteps();
          break;
        }
      }
    }
    return pending.next(now);
  }

  private boolean repair(Waiter waiter) {
    Preemptor preemptor = preemptorOf(waiter);
    Blocker blocker = new Blocker();
    boolean served =
        waiter.demand.hasQueue()
            && passes(
                () ->
                    planner.allocate(preemptor, blocker)
                        || planner.preempt(preemptor, blocker)
                        || (state.settings.reserveAfter() != null
                            && state.ledger.reservationOf(waiter.id()) == null
                            && planner.reserve(preemptor, false)));
    Instant delayEnd = waiter.since.plus(waiter.preemptionDelay());
    state.repairs.retryAt(
        waiter, delayEnd.isAfter(now) ? earlier(blocker.until(), delayEnd) : blocker.until());
    return served;
  }

  private Preemptor preemptorOf(Waiter waiter) {
    boolean spent = !setbacks.isEmpty() && setbacks.getOrDefault(waiter, 0) >= MOST_SETBACKS;
    Preemptor entitled = state.settings.preemptor(waiter, now);
    return spent ? entitled.barredBy(Reason.SEARCH_LIMIT) : entitled;
  }

  private boolean consolidate() {
    Function<Waiter, @Nullable Preemptor> rights =
        waiter -> waiter.backsOff || waiter.hookFailed ? null : preemptorOf(waiter);
    boolean moved =
        state.movesForRepairs.serveOne(now, rights) || state.movesForWaiters.serveOne(now, rights);
    if (moved) {
      followSteps();
    }
    return moved;
  }

  /** Growth comes last, so it takes only what every waiter has left. */
  private boolean grow() {
    if (state.ledger.allocations().elastic().isEmpty()) {
      return false;
    }
    Growth growth = new Growth(planner.placer(), new WaitingWork(state, null));
    boolean grown =
        growth.run(
            state.growthPauses.notPaused(growth.candidates(HookGuard::passes), now),
            HookGuard::passes);
    followSteps();
    return grown;
  }

  private void serve(Waiter waiter) {
    if (now.isBefore(waiter.notBefore)) {
      pending.suspend(waiter, waiter.notBefore);
      return;
    }
    if (!state.mayStart(waiter)) {
      pending.suspend(waiter, null);
      return;
    }
    Preemptor preemptor = preemptorOf(waiter);
    Instant retryAt = BorrowingBackoff.end(waiter, now);
    waiter.backsOff = retryAt != null;
    if (Reason.PREEMPTION_DELAY.equals(preemptor.barred())) {
      Instant delayEnd = waiter.since.plus(waiter.preemptionDelay());
      retryAt = earlier(retryAt, delayEnd);
    }
    if (waiter.followPreference(now)) {
      // The room that frees soonest may be other room, now that it need not be in one domain.
      planner.giveUpWaitingFor(waiter.demand);
      pending.heads().reconsider();
    } else if (waiter.demand.insistedLevel() != null) {
      retryAt = earlier(retryAt, waiter.preferenceEnd());
    }
    if (retryAt != null) {
      pending.retryAt(waiter, retryAt);
    }
    boolean failedBefore = waiter.hookFailed;
    waiter.hookFailed = true;
    try {
      attempt(waiter, preemptor);
      waiter.hookFailed = false;
    } catch (RuntimeException e) {
      LOG.atLevel(failedBefore ? Level.DEBUG : Level.WARN)
          .setCause(e)
          .log("Workload {} waits, because a policy, filter or hook threw", waiter.id());
    } finally {
      if (waiter.hookFailed) {
        pending.parkAfterFailure(waiter, preemptor);
      }
    }
  }

  private static Instant earlier(@Nullable Instant one, Instant other) {
    return one == null ? other : Comparators.min(one, other);
  }

  private void attempt(Waiter waiter, Preemptor preemptor) {
    if (pending.parkBehindEqual(waiter, preemptor)) {
      return;
    }
    Blocker blocker = new Blocker();
    if (waiter.backsOff && BorrowingBackoff.holds(waiter.demand, state.ledger, blocker)) {
      pending.park(waiter, preemptor, blocker);
      return;
    }
    if (startsLargerHeadBefore(waiter, preemptor)) {
      return; // The waiter is still first in the order of service, and gets its own try next.
    }
    boolean served =
        state.forShares.allocate(waiter, preemptor, blocker)
            || planner.preempt(preemptor, blocker)
            || planner.borrow(preemptor, blocker);
    if (!served) {
      pending.park(waiter, preemptor, blocker);
    }
  }

  /** Keeps a waiter that came lately from breaking up room that a head could start in. */
  private boolean startsLargerHeadBefore(Waiter waiter, Preemptor preemptor) {
    List<Waiter> heads = pending.heads().largerThan(waiter);
    if (heads.isEmpty()
        || !state.settings.yieldsToHeads(waiter, now)
        || state.ledger.reservationOf(waiter.id()) != null
        || !planner.canAllocate(preemptor)) {
      return false;
    }
    for (Waiter head : heads) {
      if (head.equals(pending.get(head.id()))
          && !now.isBefore(head.notBefore)
          && state.mayStart(head)
          && passes(
              () ->
                  state.forShares.allocate(
                      head, state.settings.preemptor(head, now), new Blocker()))) {
        return true;
      }
    }
    return false;
  }

  /** Has the first head that can do so reserve by waiting, and returns whether one did. */
  private boolean reserveForAHead() {
    HeadsOfLine heads = pending.heads();
    for (Waiter head = heads.nextToReserve(now); head != null; head = heads.nextToReserve(now)) {
      Instant pauseEnd = state.pauses.endFor(head.demand);
      Preemptor owner = state.settings.preemptor(head, now);
      boolean lends = state.settings.lends(head);
      if (now.isBefore(pauseEnd)) {
        heads.postpone(head, pauseEnd);
      } else if (passes(() -> planner.reserve(owner, lends))) {
        state.pauses.reserved(head.demand, now);
        followSteps();
        return true;
      }
    }
    return false;
  }

  /** Shares are lost only when others start, so a round with no start reserves for none. */
  private boolean reserveForAShare() {
    if (started.isEmpty() || !state.forShares.reserveNext(pending.all(), now)) {
      return false;
    }
    followSteps();
    return true;
  }

  /** Brings the waiters into line with the steps that have been taken, and with their events. */
  private void followSteps() {
    List<Step> steps = state.ledger.transaction().steps();
    while (stepsFollowed < steps.size()) {
      Step step = steps.get(stepsFollowed++);
      if (step instanceof Step.Allocate start) {
        Waiter waiter = requireNonNull(pending.get(start.allocation().workload().id()));
        pending.remove(waiter);
        state.stats.waitedMillis += waiter.waitedUntil(now).toMillis();
        state.stalls.forget(waiter);
        if (!start.fromReservation()) {
          pending.heads().startedUnaided(waiter, now);
        }
        if (!pending.all().isEmpty()) {
          started.put(waiter.id(), waiter);
        }
      } else if (step instanceof Step.TakeBack victim) {
        Waiter waiter = requireNonNull(started.remove(victim.state().workload().id()));
        state.stats.waitedMillis -= waiter.waitedUntil(now).toMillis();
        setBack(waiter);
        pending.heads().takenBack(waiter);
        pending.add(waiter);
      } else if (step instanceof Step.Preempt stop) {
        state.history.recordVictim(stop);
      } else if (step instanceof Step.Cancel end && end.reason().equals(Reason.DISPLACED)) {
        // A moved workload that is not back yet becomes a victim like any other.
        Optional.ofNullable(state.waiter(end.reservation().workload().id()))
            .ifPresent(this::setBack);
      } else if (step instanceof Step.Grow growth && growth.isRepair()) {
        state.meter.count(growth, now);
        state.repairs.end(growth.allocation().workload().id(), Reason.STARTED);
      } else if (step instanceof Step.Grow growth) {
        state.meter.count(growth, now);
        state.growthPauses.grew(growth.base(), now);
      } else if (step instanceof Step.Shrink shrink) {
        state.growthPauses.shrank(shrink.base(), now);
      }
    }
    state.dispatchEvents(now);
  }

  private void setBack(Waiter waiter) {
    waiter.preemptedBefore = true;
    state.history.recordSetback(waiter.demand);
    setbacks.merge(waiter, 1, Integer::sum);
  }
}

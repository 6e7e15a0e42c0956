package io.gpusched.core.scheduler;

import static java.util.Objects.requireNonNull;

import com.google.common.collect.Iterables;
import io.gpusched.core.ledger.Demand;
import io.gpusched.core.ledger.Ledger;
import io.gpusched.core.ledger.ReservationState;
import io.gpusched.core.ledger.ResourceIds;
import io.gpusched.core.pending.PendingQueue;
import io.gpusched.core.pending.Timers;
import io.gpusched.core.pending.Waiter;
import io.gpusched.core.planning.Planner;
import io.gpusched.core.preemption.Blocker;
import io.gpusched.core.preemption.Preemptor;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayDeque;
import java.util.Queue;
import java.util.function.Function;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * Has running work moved for waiters that only scattered free GPUs keep waiting.
 *
 * <p>Under a backlog most searches fail, and each is costly. So failed searches have a budget for
 * each minute, and a pass through the waiters goes on where the budget ran out.
 */
final class Consolidation {
  private static final Duration PERIOD = Duration.ofMinutes(1);

  /** In movable workloads and nodes, of which a search may look at all. */
  private static final int BUDGET = 1_000;

  /** Listing so many waiters costs about as much as a search spends on one node. */
  private static final int WAITERS_PER_UNIT = 200;

  private final Planner planner;
  private final Ledger ledger;
  private final PendingQueue pending;
  private final Repairs repairs;
  private final Timers.Timer timer;

  /** The waiters that the present pass has yet to try, and what has stood in the others' way. */
  private final Queue<Waiter> pass = new ArrayDeque<>();

  private Blocker blocker = new Blocker();
  private boolean changedInPass;
  private Instant periodEnd = Instant.MIN;
  private long spent;

  Consolidation(Planner planner, PendingQueue pending, Repairs repairs, Timers timers) {
    this.planner = planner;
    this.pending = pending;
    this.repairs = repairs;
    ledger = planner.ledger();
    timer = timers.create(() -> {});
  }

  /** Notes a change to the cluster or the waiters, which a pass under way may have missed. */
  void changed() {
    changedInPass = true;
  }

  /**
   * Moves work for the next waiter that this helps, and returns whether there was one.
   *
   * @param asPreemptor gives a waiter its rights, or null if it may not start now
   */
  boolean serveOne(Instant now, Function<Waiter, @Nullable Preemptor> asPreemptor) {
    int movable = ledger.allocations().movable().size();
    long free = movable == 0 ? 0 : freeGpus();
    if (free <= 0) {
      pass.clear();
      timer.set(null);
      return false;
    }
    if (!now.isBefore(periodEnd) || now.plus(PERIOD).isBefore(periodEnd)) {
      periodEnd = now.plus(PERIOD);
      spent = 0;
    }
    if (spent >= BUDGET) {
      timer.set(periodEnd);
      return false;
    }
    if (pass.isEmpty()) {
      beginPass(free);
    }
    for (; !pass.isEmpty(); pass.remove()) {
      Waiter waiter = pass.element();
      Preemptor preemptor = lacksOnlyRoom(waiter) ? asPreemptor.apply(waiter) : null;
      if (preemptor == null || preemptor.barred() != null) {
        continue;
      }
      if (spent >= BUDGET) {
        timer.set(periodEnd);
        return false;
      }
      if (HookGuard.passes(() -> planner.consolidate(preemptor, blocker))) {
        recordMoves(waiter.demand);
        pass.clear();
        return true;
      }
      spent += movable + ledger.nodes().all().size();
    }
    Instant until = blocker.until();
    timer.set(changedInPass || (until != null && !until.isAfter(now)) ? periodEnd : until);
    return false;
  }

  private long freeGpus() {
    return ledger.nodes().capacity().get(ResourceIds.GPU)
        - ledger.queues().root().used().get(ResourceIds.GPU);
  }

  private void beginPass(long free) {
    blocker = new Blocker();
    changedInPass = false;
    spent += pending.all().size() / WAITERS_PER_UNIT;
    Predicate<Waiter> mayGather =
        waiter ->
            waiter.demand.leastCharge()[ResourceIds.GPU] > 0
                && waiter.demand.leastCharge()[ResourceIds.GPU] <= free;
    repairs.inLine().stream().filter(mayGather).forEach(pass::add);
    pending.firstOfEachClass().filter(mayGather).sorted(Waiter.IN_LINE).forEach(pass::add);
  }

  private boolean lacksOnlyRoom(Waiter waiter) {
    if (!waiter.equals(pending.get(waiter.id())) && !waiter.equals(repairs.get(waiter.id()))) {
      return false;
    }
    ReservationState own = ledger.reservationOf(waiter.id());
    return waiter.demand.hasQueue()
        && (own == null
            ? waiter.demand.quota().admits(waiter.demand.leastCharge())
            : own.isByWaiting());
  }

  private void recordMoves(Demand asker) {
    ReservationState room = requireNonNull(ledger.reservationOf(asker.workload().id()));
    asker.setSeniority(
        asker
            .seniority()
            .afterMoving(Iterables.transform(room.awaited(), work -> work.workload().id())));
  }
}

package io.gpusched.core.scheduler;

import static java.util.Objects.requireNonNull;

import com.google.common.collect.Iterables;
import io.gpusched.core.ledger.Demand;
import io.gpusched.core.ledger.Ledger;
import io.gpusched.core.ledger.NodeState;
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
import java.util.Comparator;
import java.util.NavigableSet;
import java.util.TreeSet;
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

  /** Listing so many waiters or nodes costs about as much as a search spends on one node. */
  private static final int LISTED_PER_UNIT = 200;

  private static final Comparator<Waiter> REPAIRS_FIRST =
      Comparator.comparing((Waiter waiter) -> !waiter.demand.isAnchored())
          .thenComparing(Waiter.IN_LINE);

  private final Planner planner;
  private final Ledger ledger;
  private final PendingQueue pending;
  private final Repairs repairs;
  private final Timers.Timer timer;

  /** The waiters that the present pass has yet to try, and what has stood in the others' way. */
  private final NavigableSet<Waiter> pass = new TreeSet<>(REPAIRS_FIRST);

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

  /** Lets a new waiter join the pass that is under way, if it goes before all that are left. */
  void arrived(Waiter waiter) {
    if (!pass.isEmpty() && REPAIRS_FIRST.compare(waiter, pass.first()) < 0) {
      pass.add(waiter);
    }
  }

  /**
   * Moves work for the next waiter that this helps, and returns whether there was one.
   *
   * @param asPreemptor gives a waiter its rights, or null if it may not start now
   */
  boolean serveOne(Instant now, Function<Waiter, @Nullable Preemptor> asPreemptor) {
    int movable = ledger.allocations().movable().size();
    if (movable == 0) {
      pass.clear();
      timer.set(null);
      return false;
    }
    if (!now.isBefore(periodEnd) || now.plus(PERIOD).isBefore(periodEnd)) {
      periodEnd = now.plus(PERIOD);
      spent = 0;
      repairs.inLine().forEach(this::arrived);
    }
    if (pass.isEmpty() && spent < BUDGET) {
      beginPass();
    } else if (pass.isEmpty()) {
      changedInPass = true;
    }
    while (!pass.isEmpty() && spent < BUDGET) {
      Waiter waiter = requireNonNull(pass.pollFirst());
      Preemptor preemptor = lacksOnlyRoom(waiter) ? asPreemptor.apply(waiter) : null;
      if (preemptor == null || preemptor.barred() != null) {
        continue;
      }
      if (HookGuard.passes(() -> planner.consolidate(preemptor, blocker))) {
        recordMoves(waiter.demand);
        pass.clear();
        return true;
      }
      spent += movable + ledger.nodes().all().size();
    }
    Instant until = blocker.until();
    timer.set(
        changedInPass || !pass.isEmpty() || (until != null && !until.isAfter(now))
            ? periodEnd
            : until);
    return false;
  }

  private void beginPass() {
    blocker = new Blocker();
    changedInPass = false;
    spent += (pending.all().size() + ledger.nodes().all().size()) / LISTED_PER_UNIT;
    // Reserved room counts too, since it may be the waiter's own, or yield to a repair.
    long free =
        ledger.nodes().all().stream().mapToLong(NodeState::freeShare).sum() / 1000
            + ledger.reservations().stream()
                .mapToLong(room -> room.charge()[ResourceIds.GPU])
                .sum();
    Predicate<Waiter> mayGather =
        waiter ->
            waiter.demand.leastCharge()[ResourceIds.GPU] > 0
                && waiter.demand.leastCharge()[ResourceIds.GPU] <= free;
    repairs.inLine().stream().filter(mayGather).forEach(pass::add);
    pending.firstOfEachClass().filter(mayGather).forEach(pass::add);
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

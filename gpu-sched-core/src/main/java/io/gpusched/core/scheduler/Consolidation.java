package io.gpusched.core.scheduler;

import static java.util.Objects.requireNonNull;

import com.google.common.collect.Iterables;
import io.gpusched.core.ledger.Demand;
import io.gpusched.core.ledger.Ledger;
import io.gpusched.core.ledger.NodeState;
import io.gpusched.core.ledger.ReservationState;
import io.gpusched.core.ledger.ResourceIds;
import io.gpusched.core.pending.Timers;
import io.gpusched.core.pending.Waiter;
import io.gpusched.core.planning.Planner;
import io.gpusched.core.preemption.Blocker;
import io.gpusched.core.preemption.Preemptor;
import io.gpusched.state.Times;
import io.gpusched.state.Turns;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.NavigableSet;
import java.util.Optional;
import java.util.TreeSet;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Has running work moved for waiters that only scattered free GPUs keep waiting.
 *
 * <p>Under a backlog most searches fail, and each is costly. So failed searches have a budget for
 * each minute, and a pass through the waiters goes on where the budget ran out. Repairs and new
 * work each have one of these, so that neither can use up the other's budget.
 */
final class Consolidation {
  private static final Duration PERIOD = Duration.ofMinutes(1);

  /** In movable workloads and nodes, of which a search may look at all. */
  private static final int BUDGET = 1_000;

  /** Listing so many waiters or nodes costs about as much as a search spends on one node. */
  private static final int LISTED_PER_UNIT = 200;

  private final Planner planner;
  private final Ledger ledger;
  private final Supplier<Stream<Waiter>> waiters;
  private final Function<String, @Nullable Waiter> byId;
  private final Timers.Timer timer;

  /** The waiters that the present pass has yet to try, and what has stood in the others' way. */
  private final NavigableSet<Waiter> pass = new TreeSet<>(Waiter.IN_LINE);

  private Blocker blocker = new Blocker();
  private boolean changedInPass;
  private Instant periodEnd = Instant.MIN;
  private long spent;

  /** Creates one for some waiters, of which no two would get the same answer. */
  Consolidation(
      Planner planner,
      Supplier<Stream<Waiter>> waiters,
      Function<String, @Nullable Waiter> byId,
      Timers timers) {
    this.planner = planner;
    this.waiters = waiters;
    this.byId = byId;
    ledger = planner.ledger();
    timer = timers.create(() -> {});
  }

  /** Returns where it stands, given a test of whether a waiter still waits. */
  Turns.Moves save(Predicate<Waiter> waits) {
    return new Turns.Moves(
        pass.stream().filter(waits).map(Waiter::id).toList(),
        changedInPass,
        blocker.until(),
        Times.saved(periodEnd),
        spent);
  }

  void load(Turns.Moves saved, Function<String, Waiter> waiters) {
    saved.toTry().forEach(id -> pass.add(waiters.apply(id)));
    changedInPass = saved.changed();
    Optional.ofNullable(saved.blockedUntil()).ifPresent(blocker::until);
    periodEnd = Times.loaded(saved.periodEnd());
    spent = saved.spent();
  }

  /** Notes a change to the cluster or the waiters, which a pass under way may have missed. */
  void changed() {
    changedInPass = true;
  }

  /** Lets a new waiter join the pass that is under way, if it goes before all that are left. */
  void arrived(Waiter waiter) {
    if (!pass.isEmpty() && Waiter.IN_LINE.compare(waiter, pass.first()) < 0) {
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
    List<Waiter> all = waiters.get().toList();
    if (all.isEmpty()) {
      return;
    }
    spent += (all.size() + ledger.nodes().all().size()) / LISTED_PER_UNIT;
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
    all.stream().filter(mayGather).forEach(pass::add);
  }

  private boolean lacksOnlyRoom(Waiter waiter) {
    if (waiter.isHeld || !waiter.equals(byId.apply(waiter.id()))) {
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

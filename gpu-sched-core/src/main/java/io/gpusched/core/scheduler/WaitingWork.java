package io.gpusched.core.scheduler;

import com.google.common.collect.Iterables;
import io.gpusched.core.ledger.Account;
import io.gpusched.core.ledger.Booking;
import io.gpusched.core.ledger.Demand;
import io.gpusched.core.ledger.Fit;
import io.gpusched.core.ledger.NodeState;
import io.gpusched.core.ledger.ReservationState;
import io.gpusched.core.ledger.Tally;
import io.gpusched.core.pending.Waiter;
import io.gpusched.core.planning.Growth;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * What the waiters lay claim to at one moment. A waiter that its quota admits waits for every node
 * that could hold one of its replicas, and another waits for that quota. One that could never start
 * waits for nothing, and nor does one that has its victims.
 */
final class WaitingWork implements Growth.Backlog {
  private final SchedulerState state;
  private final Iterable<Waiter> waiters;
  private final Map<NodeState, Boolean> wanted = new HashMap<>();
  private final Map<Waiter, Boolean> couldStart = new HashMap<>();

  /** The one that wanted the last node, and most likely wants the next. */
  private @Nullable Waiter likeliest;

  /** Takes in all waiters and repairs, but for any that has this id. */
  WaitingWork(SchedulerState state, @Nullable String except) {
    this.state = state;
    waiters =
        Iterables.filter(
            Iterables.concat(state.repairs.inLine(), state.pending.all()),
            waiter -> !waiter.id().equals(except));
  }

  @Override
  public boolean waitsFor(NodeState node) {
    return wanted.computeIfAbsent(node, this::isWanted);
  }

  @Override
  public boolean waitsForQuotaOf(List<Booking> bookings) {
    Demand grower = bookings.get(0).demand();
    long[] charge = Booking.charge(bookings);
    if (grower.quota().isEmpty()) {
      return false;
    }
    for (Waiter waiter : waiters) {
      // Its quota is short once the growth is charged, whether or not it is so already.
      Tally both = new Tally();
      both.add(waiter.demand.leastCharge(), 1);
      both.add(charge, 1);
      for (Account account : waiter.demand.quota().exceededBy(both.vector())) {
        if (account.scope().includes(grower)
            && Tally.get(charge, account.resource()) > 0
            && Tally.get(waiter.demand.leastCharge(), account.resource()) > 0
            && couldStart(waiter)) {
          return true;
        }
      }
    }
    return false;
  }

  private boolean isWanted(NodeState node) {
    if (likeliest == null || !wants(likeliest, node)) {
      Waiter found = Iterables.find(waiters, waiter -> wants(waiter, node), null);
      likeliest = found == null ? likeliest : found;
      return found != null;
    }
    return true;
  }

  private boolean wants(Waiter waiter, NodeState node) {
    Demand demand = waiter.demand;
    return demand.groups().stream().anyMatch(group -> node.kind().couldHold(group.shape()))
        && isWithinQuota(waiter)
        && HookGuard.passes(() -> Fit.fixedObstacle(node, demand.workload().constraints()) == null)
        && demand.mayUse(node)
        && !state.ledger.windows().close(node, demand)
        && couldStart(waiter);
  }

  /** What its own reservation keeps of a max would otherwise count against it. */
  private boolean isWithinQuota(Waiter waiter) {
    return state.ledger.reservationOf(waiter.id()) != null
        || waiter.demand.quota().admits(waiter.demand.leastCharge());
  }

  private boolean couldStart(Waiter waiter) {
    return couldStart.computeIfAbsent(
        waiter,
        first -> {
          ReservationState own = state.ledger.reservationOf(waiter.id());
          return !waiter.isHeld
              && waiter.demand.hasQueue()
              && (own == null || own.isByWaiting())
              && HookGuard.passes(
                  () -> state.emptyCluster.nodesFor(waiter.workload(), true) != null);
        });
  }
}

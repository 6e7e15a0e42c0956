package io.gpusched.core.scheduler;

import io.gpusched.core.ledger.Account;
import io.gpusched.core.ledger.Demand;
import io.gpusched.core.ledger.Ledger;
import io.gpusched.core.ledger.ResourceIds;
import io.gpusched.core.pending.Waiter;
import io.gpusched.core.preemption.Blocker;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Keeps a workload whose GPUs were reclaimed again and again from borrowing for a while. Having
 * just restarted, it is the cheapest victim, so it would take every gap and lose it to the next
 * job. It may still start within a guarantee, or while half of all GPUs are free.
 */
final class BorrowingBackoff {
  private static final int FREE_RECLAIMS = 2;
  private static final Duration FIRST = Duration.ofHours(1);
  private static final int MOST_DOUBLINGS = 7;

  private BorrowingBackoff() {}

  /** Returns when a waiter's back-off ends, or null if it has none by now. */
  static @Nullable Instant end(Waiter waiter, Instant now) {
    int doublings = waiter.demand.seniority().reclaims() - FREE_RECLAIMS - 1;
    if (doublings < 0) {
      return null;
    }
    Instant end = waiter.since.plus(FIRST.multipliedBy(1L << Math.min(doublings, MOST_DOUBLINGS)));
    return now.isBefore(end) ? end : null;
  }

  /** Returns whether a workload that backs off must wait, and notes in a blocker for what. */
  static boolean holds(Demand demand, Ledger ledger, Blocker blocker) {
    long capacity = ledger.nodes().capacity().get(ResourceIds.GPU);
    Account cluster = new Account(ledger.queues().root(), ResourceIds.GPU);
    long gpus = demand.leastCharge()[ResourceIds.GPU];
    if (gpus == 0
        || cluster.settled() <= capacity / 2
        || ledger.models().variantsOf(demand).stream()
            .anyMatch(variant -> variant.guaranteesThatCover() > 0)) {
      return false;
    }
    blocker.untilRelieved(List.of(cluster));
    return true;
  }
}

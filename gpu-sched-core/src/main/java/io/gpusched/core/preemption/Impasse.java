package io.gpusched.core.preemption;

import io.gpusched.core.ledger.Demand;
import io.gpusched.core.ledger.Ledger;
import io.gpusched.core.ledger.Openings;
import io.gpusched.core.ledger.QueueState;
import io.gpusched.core.ledger.Reserve;
import io.gpusched.placement.Reason;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * What a search that found no room for a workload, free or to be cleared, rested on. While that
 * holds, the search need not be repeated, and to check it takes a look at only the nodes that have
 * changed.
 */
public final class Impasse {
  private final Ledger ledger;
  private final Findings findings;
  private final @Nullable Reason barred;

  /** The moment up to which the nodes were looked at, and the queues that did not cover it then. */
  private long moment;

  private final List<QueueState> uncoveredAt = new ArrayList<>();

  private Impasse(Ledger ledger, Asker asker, Findings findings) {
    this.ledger = ledger;
    this.findings = findings;
    barred = asker.barred();
    catchUp(asker.demand());
  }

  /**
   * Returns the impasse that a failed search has shown, or null if any change might overturn it:
   * because a maximum, a veto or the asker's exact charge had a part in the failure.
   */
  public static @Nullable Impasse of(Ledger ledger, Asker asker, Findings findings) {
    Demand demand = asker.demand();
    return !findings.sawRefusal() && demand.leaf().limiting(demand.mostCharge()) == null
        ? new Impasse(ledger, asker, findings)
        : null;
  }

  /**
   * Returns whether the workload, or one just like it, has gained nothing since.
   *
   * @param usable the reservations whose room it may use without displacing them
   */
  public boolean holdsFor(Asker asker, PreemptionSettings settings, Predicate<Reserve> usable) {
    if (mayReachFurther(asker)) {
      return false;
    }
    Openings openings = ledger.openings();
    if (moment < openings.moment()) {
      Selection selection = new Selection(ledger, asker, settings, findings);
      Ceiling ceiling =
          new Ceiling(
              ledger,
              asker.demand(),
              holding ->
                  (holding instanceof Reserve reserve && usable.test(reserve))
                      || selection.isCandidate(holding));
      if (openings.anyMatchSince(moment, ceiling::allowsPlanOn)) {
        return false;
      }
      catchUp(asker.demand());
    }
    return true;
  }

  private void catchUp(Demand demand) {
    moment = ledger.openings().moment();
    uncoveredAt.clear();
    for (QueueState queue = demand.leaf(); queue != null; queue = queue.parent()) {
      if (queue.hasGuarantee() && !Entitlement.covers(queue, demand.leastCharge())) {
        uncoveredAt.add(queue);
      }
    }
  }

  /** Returns whether work that it could not take, or room that it could not borrow, now may be. */
  private boolean mayReachFurther(Asker asker) {
    if (!Objects.equals(barred, asker.barred()) || findings.areOutdatedAt(asker.now())) {

      return true;
    }
    for (QueueState queue : uncoveredAt) {
      if (Entitlement.covers(queue, asker.demand().leastCharge())) {
        return true;
      }
    }
    return false;
  }
}

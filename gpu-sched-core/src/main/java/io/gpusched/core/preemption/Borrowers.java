package io.gpusched.core.preemption;

import io.gpusched.core.ledger.AllocationState;
import io.gpusched.core.ledger.Holding;
import io.gpusched.core.ledger.Ledger;
import io.gpusched.core.ledger.QueueState;
import java.util.HashSet;
import java.util.List;
import java.util.Set;

/**
 * Has one preemptor reclaim from the leaf that is furthest above its share.
 *
 * <p>Say that B borrows 10 GPUs and C 6. B can lose four at no cost in fairness, since it has still
 * been the further of the two. Each victim after that, and each of C's, costs as much as its leaf
 * then stands below 6. So a plan for six GPUs takes five from B and one from C.
 */
final class Borrowers {
  private final Ledger ledger;
  private final Entitlement entitlement;
  private final int resource;

  /** A little more than the share of the second furthest leaf, once that has been needed. */
  private double runnerUp = Double.NaN;

  Borrowers(Ledger ledger, Entitlement entitlement) {
    this.ledger = ledger;
    this.entitlement = entitlement;
    resource = entitlement.sharedResource();
  }

  /** Returns whether there are several to choose among. */
  boolean areSeveral() {
    if (Double.isNaN(runnerUp)) {
      runnerUp = entitlement.mayReclaim() ? findRunnerUp() : Double.NEGATIVE_INFINITY;
    }
    return runnerUp > 0;
  }

  /** Returns the cost of the next victim in a leaf, after the victims that have been chosen. */
  double unfairnessOfNext(QueueState leaf) {
    return isAmongSeveral(leaf) ? Math.max(0, runnerUp - entitlement.share(leaf, resource, 0)) : 0;
  }

  /** Returns the cost of taking a victim together with others, of which its leaf's are counted. */
  double unfairness(Holding victim, List<Holding> others) {
    QueueState leaf = victim.demand().leaf();
    if (!isReclaimed(victim)) {
      return 0;
    }
    long taken = victim.charge()[resource];
    long largest = taken;
    for (Holding other : others) {
      if (other.demand().leaf().equals(leaf) && isReclaimed(other)) {
        taken += other.charge()[resource];
        largest = Math.max(largest, other.charge()[resource]);
      }
    }
    // The leaf is judged as it stands before its largest victim goes, so one victim's size is free.
    return Math.max(
        0, runnerUp - (double) (leaf.borrowed(resource) - taken + largest) / leaf.spec().weight());
  }

  private boolean isReclaimed(Holding holding) {
    return holding instanceof AllocationState
        && !holding.isStopping()
        && isAmongSeveral(holding.demand().leaf())
        && !entitlement.yields(holding);
  }

  private boolean isAmongSeveral(QueueState leaf) {
    return areSeveral() && entitlement.reclaimsFrom(leaf);
  }

  private double findRunnerUp() {
    Set<QueueState> leaves = new HashSet<>();
    ledger.allocations().preemptible().values().forEach(byLeaf -> leaves.addAll(byLeaf.keySet()));
    double[] shares =
        leaves.stream()
            .filter(leaf -> leaf.borrowed(resource) > 0 && entitlement.reclaimsFrom(leaf))
            .mapToDouble(leaf -> (double) leaf.borrowed(resource) / leaf.spec().weight())
            .sorted()
            .toArray();
    return shares.length < 2 ? Double.NEGATIVE_INFINITY : Math.nextUp(shares[shares.length - 2]);
  }
}

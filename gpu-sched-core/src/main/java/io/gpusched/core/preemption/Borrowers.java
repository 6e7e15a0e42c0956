package io.gpusched.core.preemption;

import static java.util.Objects.requireNonNull;

import io.gpusched.core.ledger.AllocationState;
import io.gpusched.core.ledger.Holding;
import io.gpusched.core.ledger.Ledger;
import io.gpusched.core.ledger.QueueState;
import io.gpusched.core.ledger.ResourceIds;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Has one preemptor reclaim from the queue that is furthest above its share. Queues are compared at
 * the children of the borrowers' lowest common ancestor.
 *
 * <p>Say that B borrows 10 GPUs and C 6. B can lose four at no cost in fairness, since it has still
 * been the further of the two. Each victim after that, and each of C's, costs as much as its queue
 * then stands below 6. So a plan for six GPUs takes five from B and one from C.
 */
final class Borrowers {
  private final Ledger ledger;
  private final Entitlement entitlement;
  private final int resource;

  /** A little more than the share of the second furthest queue, once that has been needed. */
  private double runnerUp = Double.NaN;

  /** The lowest queue that holds all the leaves which borrow. Its children are compared. */
  private @Nullable QueueState common;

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
    if (!isAmongSeveral(leaf)) {
      return 0;
    }
    QueueState side = sideOf(leaf);
    return Math.max(0, runnerUp - entitlement.share(side, resource, -coveredByModel(side)));
  }

  /** Returns the cost of taking a victim together with others, of which its side's are counted. */
  double unfairness(Holding victim, List<Holding> others) {
    if (!isReclaimed(victim)) {
      return 0;
    }
    QueueState side = sideOf(victim.demand().leaf());
    long taken = victim.charge()[resource];
    long largest = taken;
    for (Holding other : others) {
      if (side.includes(other.demand()) && isReclaimed(other)) {
        taken += other.charge()[resource];
        largest = Math.max(largest, other.charge()[resource]);
      }
    }
    // A queue is judged as it stands before its largest victim goes, so one victim's size is free.
    return Math.max(
        0, runnerUp - (double) (borrowed(side) - taken + largest) / side.spec().weight());
  }

  /** Returns the queue whose share counts for a leaf, given that there are several. */
  QueueState sideOf(QueueState leaf) {
    QueueState side = leaf;
    while (side.parent() != null && !side.parent().contains(requireNonNull(common))) {
      side = requireNonNull(side.parent());
    }
    return side;
  }

  private long borrowed(QueueState queue) {
    return queue.borrowed(resource) - coveredByModel(queue);
  }

  /** Returns the GPUs that its guarantees by model cover beyond its guarantee in all. */
  private long coveredByModel(QueueState queue) {
    long covered = 0;
    for (int id = 0; resource == ResourceIds.GPU && id < queue.guarantee().length; id++) {
      if (queue.gpuAccounts().isModel(id)) {
        covered += Math.min(queue.guarantee()[id], queue.settled().get(id));
      }
    }
    return Math.max(0, covered - queue.guarantee()[ResourceIds.GPU]);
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
    leaves.removeIf(leaf -> !entitlement.reclaimsFrom(leaf) || !borrowsAtEveryLevel(leaf));
    for (QueueState leaf : leaves) {
      common = common == null ? leaf : common;
      while (!common.contains(leaf)) {
        common = requireNonNull(common.parent());
      }
    }
    double[] shares =
        leaves.stream()
            .map(this::sideOf)
            .distinct()
            .mapToDouble(side -> (double) borrowed(side) / side.spec().weight())
            .sorted()
            .toArray();
    return shares.length < 2 ? Double.NEGATIVE_INFINITY : Math.nextUp(shares[shares.length - 2]);
  }

  private boolean borrowsAtEveryLevel(QueueState leaf) {
    for (QueueState queue = leaf;
        !queue.contains(entitlement.leaf);
        queue = requireNonNull(queue.parent())) {
      if (borrowed(queue) <= 0) {
        return false;
      }
    }
    return true;
  }
}

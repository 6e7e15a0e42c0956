package io.gpusched.core.preemption;

import io.gpusched.core.ledger.Budget;
import io.gpusched.core.ledger.Holding;
import io.gpusched.core.ledger.Transaction;
import java.util.ArrayDeque;
import java.util.Arrays;
import java.util.Deque;
import java.util.List;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/**
 * Finds the cheapest allowed subset of some candidates whose leaving meets a goal, by branch and
 * bound. No member of the result can be spared. The ledger and the victim set are left as they
 * were.
 *
 * <p>It lifts all the candidates, then puts them back from the dearest down while the goal holds.
 * The first result is thus the one with the lowest top priority, and the budget goes to improving
 * on it.
 */
final class SubsetSearch {
  /** A subset with its cost. */
  record Result(List<Holding> holdings, Cost cost) {}

  private final Transaction transaction;
  private final VictimSet victims;
  private final Holding[] candidates;
  private final BooleanSupplier goal;
  private final BooleanSupplier acceptable;
  private final Budget budget;
  private final int base;

  /** For each candidate, the transaction's mark from just before it was put back. */
  private final int[] marks;

  /** The chosen ones that could have been put back when their turn came. */
  private final Deque<Holding> doubtful = new ArrayDeque<>();

  private @Nullable Cost bound;
  private @Nullable Result best;

  /**
   * Creates a search.
   *
   * @param goal whether enough is lifted. It must not turn false when more is
   * @param acceptable a last test of a subset, which is lifted and selected during the call
   */
  SubsetSearch(
      Transaction transaction,
      VictimSet victims,
      List<Holding> candidates,
      BooleanSupplier goal,
      BooleanSupplier acceptable,
      Budget budget) {
    this.transaction = transaction;
    this.victims = victims;
    this.candidates = candidates.toArray(new Holding[0]);
    this.goal = goal;
    this.acceptable = acceptable;
    this.budget = budget;
    base = victims.size();
    marks = new int[candidates.size()];
  }

  /** Returns the cheapest subset found that beats {@code toBeat}, or null. */
  @Nullable Result run(@Nullable Cost toBeat) {
    bound = toBeat;
    try (Transaction.Trial trial = transaction.begin()) {
      Arrays.stream(candidates).forEach(transaction::lift);
      if (goal.getAsBoolean()) {
        victims.dearestFirst(Arrays.asList(candidates)).toArray(candidates);
        descend(0, Cost.NOTHING);
      }
    }
    return best;
  }

  /** The candidates before {@code from} are decided, the others are lifted, and the goal holds. */
  private void descend(int from, Cost cost) {
    int needed = from;
    for (; needed < candidates.length; needed++) {
      if (!budget.spend(1)) {
        return;
      }
      marks[needed] = transaction.mark();
      transaction.putBack(candidates[needed]);
      if (!goal.getAsBoolean()) {
        break;
      }
    }
    if (needed == candidates.length) {
      consider(cost);
      return;
    }
    // One of those up to here must go. Try each as the next to go, the cheapest first.
    for (int next = needed; next >= from && !budget.isOverdrawn(); next--) {
      transaction.rollBackTo(marks[next]);
      Holding holding = candidates[next];
      Cost more = cost.plus(victims.costOfAdding(holding));
      if (more.beats(bound) && victims.tryAdd(holding)) {
        if (next < needed) {
          doubtful.push(holding);
        }
        descend(next + 1, more);
        doubtful.remove(holding);
        victims.truncate(victims.size() - 1);
      }
    }
  }

  private void consider(Cost cost) {
    if (cost.beats(bound)
        && doubtful.stream().noneMatch(this::canBeSpared)
        && !stoppingWorkSparesAny()
        && acceptable.getAsBoolean()) {
      best = new Result(victims.since(base), cost);
      bound = cost;
    }
  }

  /** Returns whether waiting for more of the work that is leaving anyway would spare a loser. */
  private boolean stoppingWorkSparesAny() {
    try (Transaction.Trial trial = transaction.begin()) {
      int mark = transaction.mark();
      Arrays.stream(candidates).filter(Holding::isStopping).forEach(transaction::lift);
      return transaction.mark() > mark
          && victims.since(base).stream()
              .anyMatch(holding -> !holding.isStopping() && canBeSpared(holding));
    }
  }

  private boolean canBeSpared(Holding holding) {
    try (Transaction.Trial trial = transaction.begin()) {
      transaction.putBack(holding);
      return goal.getAsBoolean();
    }
  }
}

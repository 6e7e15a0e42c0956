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
 * bound. No member of the result can be spared. The ledger and the selection are left as they were.
 *
 * <p>It lifts all the candidates, then puts them back from the dearest down while the goal holds.
 * The first result is thus the one with the lowest top priority, and the budget goes to improving
 * on it.
 */
final class SubsetSearch {
  /** A subset with its price. */
  record Result(List<Holding> holdings, Price price) {}

  private final Transaction transaction;
  private final Selection selection;
  private final Holding[] candidates;
  private final BooleanSupplier goal;
  private final BooleanSupplier acceptable;
  private final Budget budget;
  private final int base;

  /** For each candidate, the transaction's mark from just before it was put back. */
  private final int[] marks;

  /** The chosen ones that could have been put back when their turn came. */
  private final Deque<Holding> doubtful = new ArrayDeque<>();

  private @Nullable Price bound;
  private @Nullable Result best;

  /**
   * Creates a search.
   *
   * @param goal whether enough is lifted. It must not turn false when more is
   * @param acceptable a last test of a subset, which is lifted and selected during the call
   */
  SubsetSearch(
      Transaction transaction,
      Selection selection,
      List<Holding> candidates,
      BooleanSupplier goal,
      BooleanSupplier acceptable,
      Budget budget) {
    this.transaction = transaction;
    this.selection = selection;
    this.candidates = candidates.toArray(new Holding[0]);
    this.goal = goal;
    this.acceptable = acceptable;
    this.budget = budget;
    base = selection.size();
    marks = new int[candidates.size()];
  }

  /** Returns the cheapest subset found that beats {@code toBeat}, or null. */
  @Nullable Result run(@Nullable Price toBeat) {
    bound = toBeat;
    try (Transaction.Trial trial = transaction.begin()) {
      Arrays.stream(candidates).forEach(transaction::lift);
      if (goal.getAsBoolean()) {
        Arrays.sort(candidates, selection.dearestFirst());
        descend(0, Price.NOTHING);
      }
    }
    return best;
  }

  /** The candidates before {@code from} are decided, the others are lifted, and the goal holds. */
  private void descend(int from, Price price) {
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
      consider(price);
      return;
    }
    // One of those up to here must go. Try each as the next to go, the cheapest first.
    for (int next = needed; next >= from && !budget.isOverdrawn(); next--) {
      transaction.rollBackTo(marks[next]);
      Holding holding = candidates[next];
      Price more = price.plus(selection.price(holding));
      if (more.beats(bound) && selection.tryAdd(holding)) {
        if (next < needed) {
          doubtful.push(holding);
        }
        descend(next + 1, more);
        doubtful.remove(holding);
        selection.truncate(selection.size() - 1);
      }
    }
  }

  private void consider(Price price) {
    if (price.beats(bound)
        && doubtful.stream().noneMatch(this::canBeSpared)
        && !stoppingWorkSparesAny()
        && acceptable.getAsBoolean()) {
      best = new Result(selection.since(base), price);
      bound = price;
    }
  }

  /** Returns whether waiting for more of the work that is leaving anyway would spare a loser. */
  private boolean stoppingWorkSparesAny() {
    try (Transaction.Trial trial = transaction.begin()) {
      int mark = transaction.mark();
      Arrays.stream(candidates).filter(Selection::isStopping).forEach(transaction::lift);
      return transaction.mark() > mark
          && selection.since(base).stream()
              .anyMatch(holding -> !Selection.isStopping(holding) && canBeSpared(holding));
    }
  }

  private boolean canBeSpared(Holding holding) {
    try (Transaction.Trial trial = transaction.begin()) {
      transaction.putBack(holding);
      return goal.getAsBoolean();
    }
  }
}

package io.gpusched.core.ranking;

import io.gpusched.core.ledger.NodeState;
import java.util.function.Predicate;
import java.util.function.ToDoubleFunction;
import org.jspecify.annotations.Nullable;

/** Finds the best node by looking at each. It serves users' policies, and defines every index. */
public final class Scan {
  private Scan() {}

  /** Returns the first of the nodes that fit with the highest score, or null if none fits. */
  public static @Nullable NodeState best(
      Iterable<NodeState> nodes, Predicate<NodeState> fits, ToDoubleFunction<NodeState> score) {
    NodeState best = null;
    double bestScore = 0;
    for (NodeState node : nodes) {
      if (fits.test(node)) {
        double nodeScore = score.applyAsDouble(node);
        if (best == null || nodeScore > bestScore) {
          best = node;
          bestScore = nodeScore;
        }
      }
    }
    return best;
  }
}

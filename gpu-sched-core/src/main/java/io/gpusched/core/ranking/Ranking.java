package io.gpusched.core.ranking;

import io.gpusched.core.ledger.Fit;
import io.gpusched.core.ledger.NodeState;
import io.gpusched.core.ledger.Shape;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * A built-in policy at work on one ledger. Its scores define it, and {@link #best} must give what
 * {@link Scan#best} gives with {@link #nodeScore} over all nodes.
 */
public interface Ranking {
  /**
   * Returns the node with the highest score among those that pass the test, the earliest added if
   * several tie, or null if none passes.
   *
   * @param fits the whole fit test. It implies {@link Fit#hasRoom(NodeState, Shape)}, may run user
   *     code and throw, and does not change the ledger
   */
  @Nullable NodeState best(Shape shape, Predicate<NodeState> fits);

  /** Returns the score of a node that has room for the shape. */
  double nodeScore(NodeState node, Shape shape);

  /** Returns the score of a device that can take its part of one of the shape's claims. */
  double deviceScore(NodeState node, int device, Shape shape, int claim);
}

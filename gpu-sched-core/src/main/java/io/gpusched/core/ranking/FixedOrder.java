package io.gpusched.core.ranking;

import io.gpusched.core.ledger.Ledger;
import io.gpusched.core.ledger.NodeState;
import io.gpusched.core.ledger.NodeTable;
import io.gpusched.core.ledger.Shape;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * The policies whose order of nodes is the same for every request, so that one index serves all.
 */
public final class FixedOrder implements Ranking {
  private final NodeTable nodes;

  /** 1 for the fullest first, -1 for the emptiest first, and 0 for the order of insertion. */
  private final int direction;

  private @Nullable NodeTree index;

  private FixedOrder(NodeTable nodes, int direction) {
    this.nodes = nodes;
    this.direction = direction;
  }

  public static Ranking packed(Ledger ledger) {
    return new FixedOrder(ledger.nodes(), 1);
  }

  public static Ranking balanced(Ledger ledger) {
    return new FixedOrder(ledger.nodes(), -1);
  }

  public static Ranking firstFit(Ledger ledger) {
    return new FixedOrder(ledger.nodes(), 0);
  }

  @Override
  public @Nullable NodeState best(Shape shape, Predicate<NodeState> fits) {
    if (index == null) {
      index = new NodeTree(nodes, this::score);
    }
    return index.first(shape, fits);
  }

  @Override
  public double nodeScore(NodeState node, Shape shape) {
    return score(node);
  }

  @Override
  public double deviceScore(NodeState node, int device, Shape shape, int claim) {
    return direction == 0 ? 0 : (double) (direction * Fullness.ofDevice(node, device));
  }

  private double score(NodeState node) {
    // Either way, work that needs no GPU is drawn to the nodes that have none.
    return direction == 0 ? 0 : (double) (direction * Fullness.ofNode(node, direction > 0));
  }
}

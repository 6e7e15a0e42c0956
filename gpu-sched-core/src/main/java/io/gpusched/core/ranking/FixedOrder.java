package io.gpusched.core.ranking;

import io.gpusched.core.ledger.NodeState;
import io.gpusched.core.ledger.Room;
import io.gpusched.core.ledger.Shape;
import java.util.Set;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** The policies whose order of nodes is the same for every request. */
public final class FixedOrder implements Ranking {
  /** Requests of about one size. They share a heap, which holds the classes that any might fit. */
  private record Size(Room room, Set<String> gpuModels, int direction)
      implements RankedClasses.Kind {
    @Override
    public long score(NodeClass nodeClass) {
      return !room.usesDevices() || nodeClass.kind.hasAnyOf(gpuModels)
          ? direction * nodeClass.fullness(direction)
          : RankedClasses.NO_FIT;
    }
  }

  private final RankedClasses classes;

  /** 1 for the fullest first, -1 for the emptiest first, and 0 for the order of insertion. */
  private final int direction;

  private FixedOrder(NodeIndex index, int direction) {
    classes = new RankedClasses(index);
    this.direction = direction;
  }

  public static Ranking packed(NodeIndex index) {
    return new FixedOrder(index, 1);
  }

  public static Ranking balanced(NodeIndex index) {
    return new FixedOrder(index, -1);
  }

  public static Ranking firstFit(NodeIndex index) {
    return new FixedOrder(index, 0);
  }

  @Override
  public @Nullable NodeState best(Shape shape, Predicate<NodeState> fits) {
    return classes.best(
        new Size(shape.room().roundedDown(), shape.gpuModels(), direction), shape, fits, 0);
  }

  @Override
  public double nodeScore(NodeState node, Shape shape) {
    // Either way, work that needs no GPU is drawn to the nodes that have none.
    return direction == 0 ? 0 : (double) (direction * Fullness.ofNode(node, direction > 0));
  }

  @Override
  public double deviceScore(NodeState node, int device, Shape shape, int claim) {
    return direction == 0 ? 0 : (double) (direction * Fullness.ofDevice(node, device));
  }
}

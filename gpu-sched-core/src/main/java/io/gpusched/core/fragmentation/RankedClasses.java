package io.gpusched.core.fragmentation;

import static java.util.Objects.requireNonNull;

import io.gpusched.core.ledger.NodeState;
import io.gpusched.core.ledger.Shape;
import java.util.HashMap;
import java.util.Map;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * For each shape that was asked for under one {@link DemandModel}, the classes that can hold it,
 * ranked.
 *
 * <p>A class's score never changes, so a request scores only the classes that have appeared since
 * its shape was last asked for, and that are still there. That number does not grow with the
 * cluster. The heaps are only a cache: what is dropped is built again, to the same effect.
 */
final class RankedClasses {
  private static final int MOST_SHAPES = 2048;
  private static final int MOST_ENTRIES = 2_000_000;

  /**
   * The classes for one shape. Those that it would open are apart, as their cost is never fixed.
   */
  private static final class Heaps {
    final ClassHeap opened = new ClassHeap();
    final ClassHeap untouched = new ClassHeap();
    long moment;

    int size() {
      return opened.size() + untouched.size();
    }
  }

  final DemandModel model;
  private final NodeClasses classes;
  private final Map<Shape, Heaps> byShape = new HashMap<>();
  private long entries;

  RankedClasses(NodeClasses classes, DemandModel model) {
    this.classes = classes;
    this.model = model;
  }

  /** Returns the best node that fits. The classes must have caught up. */
  @Nullable NodeState best(Shape shape, Predicate<NodeState> fits, long openingCost) {
    Heaps heaps = heapsFor(shape);
    entries -= heaps.size();
    classes.visitNew(shape.room(), heaps.moment, nodeClass -> add(heaps, nodeClass, shape));
    heaps.moment = classes.moment();
    ClassHeap.Search search = new ClassHeap.Search(fits);
    try {
      heaps.opened.search(search, 0);
      heaps.untouched.search(search, openingCost);
    } finally {
      entries += heaps.size();
    }
    return search.result();
  }

  private Heaps heapsFor(Shape shape) {
    if (byShape.size() > MOST_SHAPES || entries > MOST_ENTRIES) {
      byShape.clear();
      entries = 0;
    }
    Heaps heaps = byShape.get(shape);
    // Heaps that are mostly classes which have gone are begun again.
    if (heaps == null || heaps.size() > 2 * classes.size() + 64) {
      entries -= heaps == null ? 0 : heaps.size();
      heaps = new Heaps();
      byShape.put(shape, heaps);
    }
    return heaps;
  }

  private void add(Heaps heaps, NodeClass nodeClass, Shape shape) {
    NodeClass.Member first = requireNonNull(nodeClass.first());
    NodeValue value = model.valueOf(nodeClass, first.node());
    long score = value.nodeScore(first.node(), shape);
    if (score != NodeValue.NO_FIT) {
      (value.isOpenedBy(shape) ? heaps.untouched : heaps.opened)
          .add(nodeClass, score, first.order());
    }
  }
}

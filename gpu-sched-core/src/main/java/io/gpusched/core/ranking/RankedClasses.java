package io.gpusched.core.ranking;

import static java.util.Objects.requireNonNull;

import io.gpusched.core.ledger.NodeState;
import io.gpusched.core.ledger.Room;
import io.gpusched.core.ledger.Shape;
import java.util.HashMap;
import java.util.Map;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * The node classes as one policy ranks them, in a heap for each kind of request.
 *
 * <p>A class's score never changes, so a request scores only the classes that have appeared since
 * its kind was last asked for, and that are still there. That number does not grow with the
 * cluster. The heaps are only a cache: what is dropped is built again, to the same effect.
 */
public final class RankedClasses {
  /** The score of a class that cannot hold the request. */
  public static final long NO_FIT = Long.MIN_VALUE;

  private static final int MOST_KINDS = 2048;
  private static final int MOST_ENTRIES = 2_000_000;

  /** A kind of request. All that are equal must give each class the same score. */
  public interface Kind {
    /** Returns the room that every request of this kind needs at the least. */
    Room room();

    long score(NodeClass nodeClass);

    /** Returns whether the score of a class is lowered by the surcharge of the moment. */
    default boolean isSurcharged(NodeClass nodeClass) {
      return false;
    }
  }

  private static final class Heaps {
    final ClassHeap plain = new ClassHeap();
    final ClassHeap surcharged = new ClassHeap();
    long moment;

    int size() {
      return plain.size() + surcharged.size();
    }
  }

  private final NodeIndex index;
  private final Map<Kind, Heaps> byKind = new HashMap<>();
  private long entries;

  public RankedClasses(NodeIndex index) {
    this.index = index;
  }

  /** Returns the best node that fits a shape of some kind, or null. */
  public @Nullable NodeState best(
      Kind kind, Shape shape, Predicate<NodeState> fits, long surcharge) {
    index.catchUp();
    Heaps heaps = heapsFor(kind);
    entries -= heaps.size();
    index.visitNew(kind.room(), heaps.moment, nodeClass -> add(heaps, nodeClass, kind));
    heaps.moment = index.moment();
    ClassHeap.Search search = new ClassHeap.Search(shape, fits);
    try {
      heaps.plain.search(search, 0);
      heaps.surcharged.search(search, surcharge);
    } finally {
      entries += heaps.size();
    }
    return search.result();
  }

  private Heaps heapsFor(Kind kind) {
    if (byKind.size() > MOST_KINDS || entries > MOST_ENTRIES) {
      byKind.clear();
      entries = 0;
    }
    Heaps heaps = byKind.get(kind);
    // Heaps that are mostly classes which have gone are begun again.
    if (heaps == null || heaps.size() > 2 * index.size() + 64) {
      entries -= heaps == null ? 0 : heaps.size();
      heaps = new Heaps();
      byKind.put(kind, heaps);
    }
    return heaps;
  }

  private static void add(Heaps heaps, NodeClass nodeClass, Kind kind) {
    long score = kind.score(nodeClass);
    if (score != NO_FIT) {
      (kind.isSurcharged(nodeClass) ? heaps.surcharged : heaps.plain)
          .add(nodeClass, score, requireNonNull(nodeClass.first()).order());
    }
  }
}

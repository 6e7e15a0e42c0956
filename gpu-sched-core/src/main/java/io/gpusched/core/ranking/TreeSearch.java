package io.gpusched.core.ranking;

import io.gpusched.core.ledger.Fit;
import io.gpusched.core.ledger.NodeState;
import io.gpusched.core.ledger.ResourceIds;
import io.gpusched.core.ledger.Shape;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** One search of a {@link NodeTree} for the first entry that fits. */
final class TreeSearch {
  private final Shape shape;
  private final Predicate<NodeState> fits;
  private final RuledOut ruledOut;
  private final long cpu;
  private final long memory;
  private @Nullable Entry best;

  /** The first entry of the tree that had room, whether or not it passed the rest of the test. */
  private @Nullable Entry firstWithRoom;

  TreeSearch(Shape shape, Predicate<NodeState> fits, RuledOut ruledOut) {
    this.shape = shape;
    this.fits = fits;
    this.ruledOut = ruledOut;
    cpu = shape.amount(ResourceIds.CPU);
    memory = shape.amount(ResourceIds.MEMORY);
  }

  /** Considers an entry that is not in the tree. */
  void offer(Entry entry) {
    if (mayHold(entry) && couldWin(entry) && fits.test(entry.node)) {
      best = entry;
    }
  }

  /** Searches the tree for better than was offered, notes what that shows, and returns the best. */
  @Nullable NodeState finish(@Nullable Entry root, long time) {
    walk(root, best == null ? 0 : ruledOut.timeAt(best.score, best.order));
    Entry reached = firstWithRoom != null ? firstWithRoom : best;
    if (reached == null) {
      ruledOut.add(Double.NEGATIVE_INFINITY, 0, time);
    } else {
      ruledOut.add(reached.score, reached.order, time);
    }
    return best == null ? null : best.node;
  }

  /** Walks a subtree in order. Its entries that could win and were made by then lack room. */
  private void walk(@Nullable Entry tree, long knownAt) {
    for (Entry entry = tree; entry != null; entry = entry.right) {
      if (entry.lastMadeAt <= knownAt
          || !isWithin(entry.mostShare, entry.mostUnusedDevices, entry.mostCpu, entry.mostMemory)) {
        return;
      }
      long knownHereAt = Math.max(knownAt, ruledOut.timeAt(entry.score, entry.order));
      walk(entry.left, knownHereAt);
      if (!couldWin(entry)) {
        return;
      }
      if (entry.madeAt > knownHereAt && mayHold(entry)) {
        boolean passes = fits.test(entry.node);
        if (firstWithRoom == null && (passes || Fit.hasRoom(entry.node, shape))) {
          firstWithRoom = entry;
        }
        if (passes) {
          best = entry;
          return;
        }
      }
    }
  }

  private boolean couldWin(Entry entry) {
    return best == null || entry.precedes(best);
  }

  private boolean mayHold(Entry entry) {
    return isWithin(entry.share, entry.unusedDevices, entry.cpu, entry.memory);
  }

  private boolean isWithin(long share, int unusedDevices, long freeCpu, long freeMemory) {
    return shape.room().largestShare() <= share
        && shape.wholeDevices() <= unusedDevices
        && cpu <= freeCpu
        && memory <= freeMemory;
  }
}

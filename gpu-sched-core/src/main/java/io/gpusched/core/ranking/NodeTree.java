package io.gpusched.core.ranking;

import static java.util.Objects.requireNonNull;

import com.google.common.hash.Hashing;
import io.gpusched.core.ledger.ChangeFeed;
import io.gpusched.core.ledger.Fit;
import io.gpusched.core.ledger.NodeState;
import io.gpusched.core.ledger.NodeTable;
import io.gpusched.core.ledger.ResourceIds;
import io.gpusched.core.ledger.Shape;
import java.util.Arrays;
import java.util.HashMap;
import java.util.Map;
import java.util.function.Predicate;
import java.util.function.ToDoubleFunction;
import org.jspecify.annotations.Nullable;

/**
 * The nodes in order of score, as a treap in which each subtree knows the most that any of its
 * nodes has free. A search skips the subtrees that cannot hold the request.
 *
 * <p>That alone would still pass, again and again, over nearly full nodes that each lack something
 * else. So a search also skips what earlier ones have {@link RuledOut} for its shape.
 */
final class NodeTree {
  private static final int MOST_SHAPES = 4096;

  private static final class Entry {
    final NodeState node;
    final double score;
    final long order;
    final int weight;
    final long cpu;
    final long memory;
    final int unusedDevices;
    final long share;
    final long madeAt;
    @Nullable Entry left;
    @Nullable Entry right;
    long mostCpu;
    long mostMemory;
    int mostUnusedDevices;
    long mostShare;
    long lastMadeAt;

    Entry(NodeState node, double score, long madeAt) {
      this.node = node;
      this.madeAt = madeAt;
      this.score = score;
      order = node.order();
      weight = Hashing.murmur3_32_fixed().hashInt(node.slot()).asInt();
      cpu = Math.max(0, node.free(ResourceIds.CPU));
      memory = Math.max(0, node.free(ResourceIds.MEMORY));
      int unused = 0;
      long largest = -1;
      for (int device = 0; device < node.deviceCount(); device++) {
        if (node.isOpen(device)) {
          unused += node.isUnused(device) ? 1 : 0;
          largest = Math.max(largest, Math.max(0, node.free(device, NodeState.SHARE)));
        }
      }
      unusedDevices = unused;
      share = largest;
    }

    boolean precedes(Entry other) {
      return RuledOut.precedes(score, order, other.score, other.order);
    }

    Entry link(@Nullable Entry newLeft, @Nullable Entry newRight) {
      left = newLeft;
      right = newRight;
      mostCpu = cpu;
      mostMemory = memory;
      mostUnusedDevices = unusedDevices;
      mostShare = share;
      lastMadeAt = madeAt;
      include(newLeft);
      include(newRight);
      return this;
    }

    private void include(@Nullable Entry child) {
      if (child != null) {
        mostCpu = Math.max(mostCpu, child.mostCpu);
        mostMemory = Math.max(mostMemory, child.mostMemory);
        mostUnusedDevices = Math.max(mostUnusedDevices, child.mostUnusedDevices);
        mostShare = Math.max(mostShare, child.mostShare);
        lastMadeAt = Math.max(lastMadeAt, child.lastMadeAt);
      }
    }
  }

  /** One walk through the tree in order, as far as the first node that fits. */
  private static final class Search {
    final Shape shape;
    final Predicate<NodeState> fits;
    final RuledOut ruledOut;
    final long cpu;
    final long memory;

    /** The first entry that had room, whether or not it passed the rest of the test. */
    @Nullable Entry firstWithRoom;

    Search(Shape shape, Predicate<NodeState> fits, RuledOut ruledOut) {
      this.shape = shape;
      this.fits = fits;
      this.ruledOut = ruledOut;
      cpu = shape.amount(ResourceIds.CPU);
      memory = shape.amount(ResourceIds.MEMORY);
    }

    /** Searches a subtree, all of whose entries that were made by {@code knownAt} lack room. */
    @Nullable NodeState in(@Nullable Entry tree, long knownAt) {
      for (Entry entry = tree; entry != null; entry = entry.right) {
        if (entry.lastMadeAt <= knownAt
            || !isWithin(
                entry.mostShare, entry.mostUnusedDevices, entry.mostCpu, entry.mostMemory)) {
          return null;
        }
        long knownHereAt = ruledOut.timeAt(entry.score, entry.order);
        NodeState found = in(entry.left, knownHereAt);
        if (found != null) {
          return found;
        }
        if (entry.madeAt > knownHereAt && passes(entry)) {
          return entry.node;
        }
      }
      return null;
    }

    private boolean passes(Entry entry) {
      if (!isWithin(entry.share, entry.unusedDevices, entry.cpu, entry.memory)) {
        return false;
      }
      boolean passes = fits.test(entry.node);
      if (firstWithRoom == null && (passes || Fit.hasRoom(entry.node, shape))) {
        firstWithRoom = entry;
      }
      return passes;
    }

    private boolean isWithin(long share, int unusedDevices, long freeCpu, long freeMemory) {
      return shape.largestShare() <= share
          && shape.wholeDevices() <= unusedDevices
          && cpu <= freeCpu
          && memory <= freeMemory;
    }
  }

  private final NodeTable nodes;
  private final ChangeFeed changes;
  private final ToDoubleFunction<NodeState> score;
  private @Nullable Entry[] bySlot = new Entry[0];
  private @Nullable Entry root;
  private final Map<Shape, RuledOut> ruledOut = new HashMap<>();
  private long time;

  NodeTree(NodeTable nodes, ToDoubleFunction<NodeState> score) {
    this.nodes = nodes;
    this.score = score;
    changes = nodes.watch();
  }

  @Nullable NodeState first(Shape shape, Predicate<NodeState> fits) {
    for (int slot = changes.poll(); slot >= 0; slot = changes.poll()) {
      refresh(slot);
    }
    if (ruledOut.size() > MOST_SHAPES) {
      ruledOut.clear();
    }
    Search search =
        new Search(shape, fits, ruledOut.computeIfAbsent(shape, absent -> new RuledOut()));
    NodeState found = search.in(root, 0);
    Entry reached = search.firstWithRoom;
    if (reached == null) {
      search.ruledOut.add(Double.NEGATIVE_INFINITY, 0, time);
    } else {
      search.ruledOut.add(reached.score, reached.order, time);
    }
    return found;
  }

  private void refresh(int slot) {
    if (slot >= bySlot.length) {
      bySlot = Arrays.copyOf(bySlot, 2 * slot + 1);
    }
    Entry old = bySlot[slot];
    if (old != null) {
      root = without(requireNonNull(root), old);
      bySlot[slot] = null;
    }
    NodeState node = nodes.at(slot);
    if (node != null && node.takesWork()) {
      Entry entry = new Entry(node, score.applyAsDouble(node), ++time).link(null, null);
      bySlot[slot] = entry;
      root = with(root, entry);
    }
  }

  private static Entry with(@Nullable Entry tree, Entry entry) {
    if (tree == null) {
      return entry;
    }
    if (entry.precedes(tree)) {
      Entry left = with(tree.left, entry);
      return left.weight > tree.weight
          ? left.link(left.left, tree.link(left.right, tree.right))
          : tree.link(left, tree.right);
    }
    Entry right = with(tree.right, entry);
    return right.weight > tree.weight
        ? right.link(tree.link(tree.left, right.left), right.right)
        : tree.link(tree.left, right);
  }

  private static @Nullable Entry without(Entry tree, Entry entry) {
    if (tree.equals(entry)) {
      return joined(tree.left, tree.right);
    }
    return entry.precedes(tree)
        ? tree.link(without(requireNonNull(tree.left), entry), tree.right)
        : tree.link(tree.left, without(requireNonNull(tree.right), entry));
  }

  private static @Nullable Entry joined(@Nullable Entry first, @Nullable Entry second) {
    if (first == null || second == null) {
      return first == null ? second : first;
    }
    return first.weight > second.weight
        ? first.link(first.left, joined(first.right, second))
        : second.link(joined(first, second.left), second.right);
  }
}

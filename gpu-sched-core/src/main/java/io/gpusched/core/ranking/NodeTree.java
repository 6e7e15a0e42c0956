package io.gpusched.core.ranking;

import static java.util.Objects.requireNonNull;

import com.google.common.hash.Hashing;
import io.gpusched.core.ledger.ChangeFeed;
import io.gpusched.core.ledger.NodeState;
import io.gpusched.core.ledger.NodeTable;
import io.gpusched.core.ledger.ResourceIds;
import io.gpusched.core.ledger.Shape;
import java.util.Arrays;
import java.util.function.Predicate;
import java.util.function.ToDoubleFunction;
import org.jspecify.annotations.Nullable;

/**
 * The nodes in order of score, as a treap in which each subtree knows the most that any of its
 * nodes has free. A search skips the subtrees that cannot hold the request.
 */
final class NodeTree {
  private static final class Entry {
    final NodeState node;
    final double score;
    final long order;
    final int weight;
    final long cpu;
    final long memory;
    final int unusedDevices;
    final long share;
    @Nullable Entry left;
    @Nullable Entry right;
    long mostCpu;
    long mostMemory;
    int mostUnusedDevices;
    long mostShare;

    Entry(NodeState node, double score) {
      this.node = node;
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
      return score != other.score ? score > other.score : order < other.order;
    }

    Entry link(@Nullable Entry newLeft, @Nullable Entry newRight) {
      left = newLeft;
      right = newRight;
      mostCpu = cpu;
      mostMemory = memory;
      mostUnusedDevices = unusedDevices;
      mostShare = share;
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
      }
    }

    boolean mayHold(Shape shape) {
      return shape.largestShare() <= mostShare
          && shape.wholeDevices() <= mostUnusedDevices
          && shape.amount(ResourceIds.CPU) <= mostCpu
          && shape.amount(ResourceIds.MEMORY) <= mostMemory;
    }
  }

  private final NodeTable nodes;
  private final ChangeFeed changes;
  private final ToDoubleFunction<NodeState> score;
  private @Nullable Entry[] bySlot = new Entry[0];
  private @Nullable Entry root;

  NodeTree(NodeTable nodes, ToDoubleFunction<NodeState> score) {
    this.nodes = nodes;
    this.score = score;
    changes = nodes.watch();
  }

  @Nullable NodeState first(Shape shape, Predicate<NodeState> fits) {
    for (int slot = changes.poll(); slot >= 0; slot = changes.poll()) {
      refresh(slot);
    }
    return first(root, shape, fits);
  }

  private static @Nullable NodeState first(
      @Nullable Entry tree, Shape shape, Predicate<NodeState> fits) {
    for (Entry entry = tree; entry != null && entry.mayHold(shape); entry = entry.right) {
      NodeState found = first(entry.left, shape, fits);
      if (found != null) {
        return found;
      }
      if (fits.test(entry.node)) {
        return entry.node;
      }
    }
    return null;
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
      Entry entry = new Entry(node, score.applyAsDouble(node)).link(null, null);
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

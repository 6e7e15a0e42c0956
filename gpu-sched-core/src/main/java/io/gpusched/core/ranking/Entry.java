package io.gpusched.core.ranking;

import static java.util.Objects.requireNonNull;

import io.gpusched.core.ledger.NodeState;
import io.gpusched.core.ledger.ResourceIds;
import org.jspecify.annotations.Nullable;

/** A node as it stood when it was ranked, and the root of a treap of such entries. */
final class Entry {
  final NodeState node;
  final double score;
  final long order;
  final int weight;
  final long cpu;
  final long memory;
  final int unusedDevices;
  final long share;

  /** When it went into the tree, or 0 if it has not. */
  long madeAt;

  @Nullable Entry left;
  @Nullable Entry right;
  long mostCpu;
  long mostMemory;
  int mostUnusedDevices;
  long mostShare;
  long lastMadeAt;

  Entry(NodeState node, double score) {
    this.node = node;
    this.score = score;
    order = node.order();
    // Any well mixed number keeps the treap balanced.
    weight = Integer.reverse(node.slot() * 0x9E3779B9) * 0x85EBCA6B;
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

  static Entry with(@Nullable Entry tree, Entry entry) {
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

  static @Nullable Entry without(Entry tree, Entry entry) {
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

package io.gpusched.core.ranking;

import static java.util.Objects.requireNonNull;

import io.gpusched.core.ledger.ChangeFeed;
import io.gpusched.core.ledger.NodeState;
import io.gpusched.core.ledger.NodeTable;
import io.gpusched.core.ledger.Shape;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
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

  /** The nodes that changed last tend to change next, so this many wait outside the tree. */
  private static final int MOST_RECENT = 4;

  private final NodeTable nodes;
  private final ChangeFeed changes;
  private final ToDoubleFunction<NodeState> score;
  private final Map<Shape, RuledOut> ruledOut = new HashMap<>();
  private final List<Entry> recent = new ArrayList<>();
  private @Nullable Entry[] bySlot = new Entry[0];
  private @Nullable Entry root;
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
    TreeSearch search =
        new TreeSearch(shape, fits, ruledOut.computeIfAbsent(shape, absent -> new RuledOut()));
    for (int i = recent.size() - 1; i >= 0; i--) {
      search.offer(recent.get(i));
    }
    return search.finish(root, time);
  }

  private void refresh(int slot) {
    if (slot >= bySlot.length) {
      bySlot = Arrays.copyOf(bySlot, 2 * slot + 1);
    }
    Entry old = bySlot[slot];
    if (old != null && !recent.remove(old)) {
      root = Entry.without(requireNonNull(root), old);
    }
    bySlot[slot] = null;
    NodeState node = nodes.at(slot);
    if (node != null && node.takesWork()) {
      Entry entry = new Entry(node, score.applyAsDouble(node));
      bySlot[slot] = entry;
      recent.add(entry);
    }
    if (recent.size() > MOST_RECENT) {
      Entry settled = recent.remove(0);
      settled.madeAt = ++time;
      root = Entry.with(root, settled.link(null, null));
    }
  }
}

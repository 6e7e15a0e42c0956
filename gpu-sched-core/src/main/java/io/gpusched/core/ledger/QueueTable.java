package io.gpusched.core.ledger;

import static java.util.Objects.requireNonNull;

import com.google.common.collect.Iterables;
import io.gpusched.queue.QueueSpec;
import io.gpusched.queue.QueueTree;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/** The queues of a ledger: those of the tree, and plain leaves for the paths that it lacks. */
public final class QueueTable {
  private static final QueueSpec PLAIN_LEAF = QueueSpec.of("leaf");
  private static final int FIRST_SWEEP = 1024;

  private final ResourceIds ids;
  private final Map<String, QueueState> made = new LinkedHashMap<>();
  private QueueTree tree = QueueTree.automatic();
  private Map<String, QueueState> declared;
  private int nextSweep = FIRST_SWEEP;

  QueueTable(ResourceIds ids) {
    this.ids = ids;
    declared = build(tree, ids);
  }

  public QueueTree tree() {
    return tree;
  }

  public QueueState root() {
    return requireNonNull(declared.get(QueueTree.ROOT));
  }

  /**
   * Returns the tree's queues, parents first, then the other leaves that have something charged.
   */
  public List<QueueState> all() {
    return Stream.concat(
            declared.values().stream(), made.values().stream().filter(leaf -> leaf.holdings > 0))
        .toList();
  }

  /** Puts empty queues in place of the old ones. If it throws, nothing has changed. */
  void replace(QueueTree newTree) {
    Map<String, QueueState> built = build(newTree, ids);
    Iterables.concat(declared.values(), made.values()).forEach(queue -> queue.retired = true);
    made.clear();
    declared = built;
    tree = newTree;
  }

  /**
   * Returns the leaf that work of this path is charged to. If the tree has no such leaf, that is
   * the nearest leaf above the path, or else a plain leaf under the nearest queue.
   */
  QueueState leafFor(String path) {
    QueueState leaf = made.get(path);
    if (leaf != null) {
      return leaf;
    }
    QueueState nearest = declared.get(path);
    for (int end = path.lastIndexOf('.'); nearest == null; end = path.lastIndexOf('.', end - 1)) {
      nearest = end < 0 ? root() : declared.get(path.substring(0, end));
    }
    if (nearest.open) {
      return nearest;
    }
    sweep();
    leaf = new QueueState(path, nearest, PLAIN_LEAF, tree.accepts(path), ids);
    made.put(path, leaf);
    return leaf;
  }

  /** Drops unused plain leaves now and then, so that passing names do not pile up. */
  private void sweep() {
    if (made.size() >= nextSweep) {
      made.values().forEach(leaf -> leaf.retired = leaf.holdings == 0);
      made.values().removeIf(leaf -> leaf.retired);
      nextSweep = Math.max(2 * nextSweep, 2 * made.size());
      nextSweep = Math.min(nextSweep, Math.max(QueueTree.MAX_QUEUES, 2 * made.size()));
    }
  }

  private static Map<String, QueueState> build(QueueTree tree, ResourceIds ids) {
    Map<String, QueueState> queues = new LinkedHashMap<>();
    tree.asMap()
        .forEach(
            (path, spec) -> {
              int dot = path.lastIndexOf('.');
              QueueState parent = queues.get(dot < 0 ? QueueTree.ROOT : path.substring(0, dot));
              queues.put(
                  path,
                  new QueueState(
                      path, parent, spec, parent != null && spec.children().isEmpty(), ids));
            });
    return queues;
  }
}

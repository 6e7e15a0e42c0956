package io.gpusched.core.ledger;

import static java.util.Objects.requireNonNull;

import io.gpusched.queue.QueueSpec;
import io.gpusched.queue.QueueTree;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Stream;

/** The queues of a ledger: those of the tree, and plain leaves for other paths while in use. */
public final class QueueTable {
  private static final QueueSpec PLAIN_LEAF = QueueSpec.of("leaf");

  /** A path that workloads name, and the leaf that they are charged to under the present tree. */
  static final class Path {
    private final String name;
    private int uses;
    QueueState leaf;

    private Path(String name, QueueState leaf) {
      this.name = name;
      this.leaf = leaf;
    }
  }

  private final ResourceIds ids;
  private final Map<String, Path> inUse = new LinkedHashMap<>();
  private QueueTree tree = QueueTree.automatic();
  private Map<String, QueueState> declared;
  private QueueState root;

  QueueTable(ResourceIds ids) {
    this.ids = ids;
    declared = build(tree, ids);
    root = requireNonNull(declared.get(QueueTree.ROOT));
  }

  public QueueTree tree() {
    return tree;
  }

  public QueueState root() {
    return root;
  }

  /**
   * Returns the tree's queues, parents first, then the other leaves that have something charged.
   */
  public List<QueueState> all() {
    Stream<QueueState> leaves = inUse.values().stream().map(path -> path.leaf);
    return Stream.concat(declared.values().stream(), leaves.filter(leaf -> leaf.holdings > 0))
        .distinct()
        .toList();
  }

  /** Puts empty queues in place of the old ones. If it throws, nothing has changed. */
  void replace(QueueTree newTree) {
    ids.retain(resourcesOf(newTree));
    ids.release(resourcesOf(tree));
    declared = build(newTree, ids);
    root = requireNonNull(declared.get(QueueTree.ROOT));
    tree = newTree;
    inUse.values().forEach(path -> path.leaf = leafFor(path.name));
  }

  Path retain(String name) {
    Path path = inUse.computeIfAbsent(name, absent -> new Path(name, leafFor(name)));
    path.uses++;
    return path;
  }

  void release(Path path) {
    if (--path.uses == 0) {
      inUse.remove(path.name);
    }
  }

  /**
   * Returns the leaf that work of this path is charged to. If the tree has no such leaf, that is
   * the nearest leaf above the path, or else a new plain leaf under the nearest queue.
   */
  private QueueState leafFor(String path) {
    QueueState nearest = declared.get(path);
    for (int end = path.lastIndexOf('.'); nearest == null; end = path.lastIndexOf('.', end - 1)) {
      nearest = end < 0 ? root() : declared.get(path.substring(0, end));
    }
    return nearest.open
        ? nearest
        : new QueueState(path, nearest, PLAIN_LEAF, tree.accepts(path), ids);
  }

  private static Set<String> resourcesOf(QueueTree tree) {
    Set<String> names = new TreeSet<>();
    for (QueueSpec spec : tree.asMap().values()) {
      names.addAll(spec.guaranteed().names());
      names.addAll(spec.max().asMap().keySet());
    }
    return names;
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

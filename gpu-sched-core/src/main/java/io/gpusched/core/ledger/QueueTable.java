package io.gpusched.core.ledger;

import static java.util.Objects.requireNonNull;

import io.gpusched.queue.QueueSpec;
import io.gpusched.queue.QueueTree;
import java.util.HashMap;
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
    private final Map<String, Payer> payers = new HashMap<>(2);
    QueueState leaf;

    private Path(String name, QueueState leaf) {
      this.name = name;
      this.leaf = leaf;
    }
  }

  final ResourceIds ids;
  private final NodeTable nodes;
  private final Map<String, Path> inUse = new LinkedHashMap<>();
  private QueueTree tree = QueueTree.automatic();
  private Map<String, QueueState> declared;
  private QueueState root;
  private GpuAccounts gpuAccounts;

  QueueTable(ResourceIds ids, NodeTable nodes) {
    this.ids = ids;
    this.nodes = nodes;
    gpuAccounts = new GpuAccounts(Set.of(), ids, nodes.inventory());
    declared = build(tree);
    root = requireNonNull(declared.get(QueueTree.ROOT));
  }

  public QueueTree tree() {
    return tree;
  }

  public GpuAccounts gpuAccounts() {
    return gpuAccounts;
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
    gpuAccounts = new GpuAccounts(resourcesOf(newTree), ids, nodes.inventory());
    declared = build(newTree);
    root = requireNonNull(declared.get(QueueTree.ROOT));
    tree = newTree;
    for (Path path : inUse.values()) {
      path.leaf = leafFor(path.name);
      path.payers.values().forEach(payer -> payer.rebind(ids));
    }
  }

  Payer retain(String queue, String user) {
    Path path = inUse.get(queue);
    if (path == null) {
      path = new Path(queue, leafFor(queue));
      inUse.put(queue, path);
    }
    Payer payer = path.payers.get(user);
    if (payer == null) {
      payer = new Payer(path, user, ids);
      path.payers.put(user, payer);
    }
    payer.uses++;
    return payer;
  }

  void release(Payer payer) {
    if (--payer.uses == 0) {
      payer.leave();
      payer.path.payers.remove(payer.name);
      if (payer.path.payers.isEmpty()) {
        inUse.remove(payer.path.name);
      }
    }
  }

  /** Returns how much of a resource the cluster has. */
  long capacity(int id) {
    return gpuAccounts.contains(id) ? gpuAccounts.capacity(id) : nodes.capacity().get(id);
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
        : new QueueState(path, nearest, PLAIN_LEAF, tree.accepts(path), this);
  }

  private static Set<String> resourcesOf(QueueTree tree) {
    Set<String> names = new TreeSet<>();
    tree.asMap().values().forEach(spec -> names.addAll(spec.resourceNames()));
    return names;
  }

  private Map<String, QueueState> build(QueueTree specs) {
    Map<String, QueueState> queues = new LinkedHashMap<>();
    specs
        .asMap()
        .forEach(
            (path, spec) -> {
              int dot = path.lastIndexOf('.');
              QueueState parent = queues.get(dot < 0 ? QueueTree.ROOT : path.substring(0, dot));
              queues.put(
                  path,
                  new QueueState(
                      path, parent, spec, parent != null && spec.children().isEmpty(), this));
            });
    return queues;
  }
}

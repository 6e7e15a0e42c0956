package io.gpusched.core.placement;

import static java.util.Objects.requireNonNull;

import io.gpusched.core.ledger.ChangeFeed;
import io.gpusched.core.ledger.Domain;
import io.gpusched.core.ledger.NodeState;
import io.gpusched.core.ledger.NodeTable;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** The domains of the cluster's levels as a tree, with the GPU that is free in each. */
final class DomainTree {
  /** The cluster, or a domain of some level. */
  static final class Branch {
    final Domain domain;
    final @Nullable Branch parent;
    final List<Branch> children = new ArrayList<>();

    /** In millionths of a device. A trial's bookings count. */
    long free;

    int devices;

    /** Its place among those of its level, where the children of one parent are neighbours. */
    int order;

    Branch(Domain domain, @Nullable Branch parent) {
      this.domain = domain;
      this.parent = parent;
    }
  }

  /** What a node adds to the totals. */
  private record Part(NodeState node, long order, Branch leaf, long free, int devices) {}

  private final NodeTable nodes;
  private final ChangeFeed changes;
  private final Map<Integer, Part> bySlot = new HashMap<>();

  /** By depth, from the cluster at 0 to the narrowest level. */
  private final List<List<Branch>> branches = new ArrayList<>();

  DomainTree(NodeTable nodes) {
    this.nodes = nodes;
    changes = nodes.watch();
    rebuild();
  }

  /** Takes in all changes. The answers hold until the next call. */
  void catchUp() {
    boolean reshaped = false;
    for (int slot = changes.poll(); slot >= 0; slot = changes.poll()) {
      NodeState node = nodes.at(slot);
      Part old = bySlot.get(slot);
      if (old != null && old.node.equals(node) && old.order == old.node.order() && isInPlace(old)) {
        add(old, -1);
        put(old.node, old.leaf);
      } else {
        reshaped |= old != null || (node != null && node.isPresent());
      }
    }
    if (reshaped) {
      rebuild();
    }
  }

  int narrowest() {
    return branches.size() - 1;
  }

  List<Branch> at(int depth) {
    return branches.get(depth);
  }

  /** Returns the domain of the narrowest level that a node is in. */
  Branch leafOf(NodeState node) {
    return requireNonNull(bySlot.get(node.slot())).leaf;
  }

  /** A node that lacks a label is a leaf by itself, and stays so when a wider label changes. */
  private static boolean isInPlace(Part part) {
    Branch branch = part.leaf;
    while (branch != null && branch.domain.contains(part.node)) {
      branch = branch.parent;
    }
    return branch == null;
  }

  private void rebuild() {
    List<String> levels = nodes.topology().levels();
    Branch root = new Branch(nodes.cluster(), null);
    Map<Domain, Branch> byDomain = new HashMap<>();
    bySlot.clear();
    for (NodeState node : nodes.all()) {
      Branch branch = root;
      for (String level : levels) {
        Branch parent = branch;
        branch =
            byDomain.computeIfAbsent(
                nodes.around(node, level),
                domain -> {
                  Branch child = new Branch(domain, parent);
                  parent.children.add(child);
                  return child;
                });
      }
      put(node, branch);
    }
    branches.clear();
    branches.add(List.of(root));
    for (int depth = 0; depth < levels.size(); depth++) {
      List<Branch> next = at(depth).stream().flatMap(wider -> wider.children.stream()).toList();
      for (int order = 0; order < next.size(); order++) {
        next.get(order).order = order;
      }
      branches.add(next);
    }
  }

  private void put(NodeState node, Branch leaf) {
    Part part = new Part(node, node.order(), leaf, node.freeShare(), node.deviceCount());
    bySlot.put(node.slot(), part);
    add(part, 1);
  }

  private static void add(Part part, int sign) {
    for (Branch branch = part.leaf; branch != null; branch = branch.parent) {
      branch.free += sign * part.free;
      branch.devices += sign * part.devices;
    }
  }
}

package io.gpusched.core.fragmentation;

import io.gpusched.core.ledger.ChangeFeed;
import io.gpusched.core.ledger.NodeState;
import io.gpusched.core.ledger.NodeTable;
import io.gpusched.core.ledger.Room;
import io.gpusched.request.GpuClaim;
import java.util.Arrays;
import java.util.HashMap;
import java.util.Map;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * The nodes that take work, grouped into {@link NodeClass}es. It knows which classes are new since
 * a given moment, so that a ranking catches up without a look at the others.
 */
final class NodeClasses {
  /**
   * Classes are listed apart by their largest free share, so that requests pass over full nodes.
   */
  private static final int SHARES_A_TIER = GpuClaim.WHOLE_MICROS / 8;

  private record Membership(NodeClass nodeClass, NodeClass.Member member) {}

  private final NodeTable nodes;
  private final ChangeFeed changes;

  private final Map<NodeClass, NodeClass> classes = new HashMap<>();
  private final @Nullable NodeClass[] newestByTier = new NodeClass[tier(GpuClaim.WHOLE_MICROS) + 1];
  private @Nullable Membership[] bySlot = new Membership[0];
  private long listings;
  private long devices;
  private long looseDevices;

  NodeClasses(NodeTable nodes) {
    this.nodes = nodes;
    changes = nodes.watch();
  }

  /** Takes in the changes to the nodes. The other methods answer as of the last call. */
  void catchUp() {
    for (int slot = changes.poll(); slot >= 0; slot = changes.poll()) {
      if (slot >= bySlot.length) {
        bySlot = Arrays.copyOf(bySlot, 2 * slot + 1);
      }
      bySlot[slot] = reclassify(bySlot[slot], nodes.at(slot));
    }
  }

  /** Returns the number of classes. */
  int size() {
    return classes.size();
  }

  long devices() {
    return devices;
  }

  /** Returns the sum of {@link NodeClass#looseDevices} over all nodes. */
  long looseDevices() {
    return looseDevices;
  }

  /** Returns the class that a node is in, or one of its own if it takes no work. */
  NodeClass classOf(NodeState node) {
    Membership membership = node.slot() < bySlot.length ? bySlot[node.slot()] : null;
    return membership != null ? membership.nodeClass : new NodeClass(node);
  }

  /** Returns the present moment, for {@link #visitNew}. The moment 0 is before all classes. */
  long moment() {
    return listings;
  }

  /** Visits the classes that have some room, and that appeared, or gained a first node, since. */
  void visitNew(Room room, long moment, Consumer<NodeClass> visitor) {
    for (int tier = tier(room.largestShare()); tier < newestByTier.length; tier++) {
      NodeClass nodeClass = newestByTier[tier];
      for (; nodeClass != null && nodeClass.listedAt > moment; nodeClass = nodeClass.older) {
        if (nodeClass.room.holds(room)) {
          visitor.accept(nodeClass);
        }
      }
    }
  }

  private @Nullable Membership reclassify(@Nullable Membership old, @Nullable NodeState node) {
    if (node == null || !node.takesWork()) {
      leave(old);
      return null;
    }
    NodeClass.Member member = new NodeClass.Member(node, node.order());
    NodeClass state = new NodeClass(node);
    if (old != null && old.member.equals(member) && state.equals(old.nodeClass)) {
      return old; // A trial was rolled back, or only its labels changed.
    }
    leave(old);
    return join(state, member);
  }

  private Membership join(NodeClass state, NodeClass.Member member) {
    NodeClass nodeClass = classes.computeIfAbsent(state, absent -> absent);
    NodeClass.Member first = nodeClass.first();
    nodeClass.add(member);
    if (first == null || member.order() < first.order()) {
      // Ties go to the earliest node, so every ranking has to see this class again.
      if (first != null) {
        unlist(nodeClass);
      }
      list(nodeClass);
    }
    count(nodeClass, 1);
    return new Membership(nodeClass, member);
  }

  private void leave(@Nullable Membership membership) {
    if (membership == null) {
      return;
    }
    NodeClass nodeClass = membership.nodeClass;
    nodeClass.remove(membership.member);
    if (nodeClass.first() == null) {
      classes.remove(nodeClass);
      unlist(nodeClass);
    }
    count(nodeClass, -1);
  }

  private void count(NodeClass nodeClass, int sign) {
    devices += (long) sign * nodeClass.kind.gpus().size();
    looseDevices += (long) sign * nodeClass.looseDevices();
  }

  private void list(NodeClass nodeClass) {
    int tier = tier(nodeClass.room.largestShare());
    nodeClass.listedAt = ++listings;
    nodeClass.older = newestByTier[tier];
    if (nodeClass.older != null) {
      nodeClass.older.newer = nodeClass;
    }
    newestByTier[tier] = nodeClass;
  }

  private void unlist(NodeClass nodeClass) {
    if (nodeClass.newer == null) {
      newestByTier[tier(nodeClass.room.largestShare())] = nodeClass.older;
    } else {
      nodeClass.newer.older = nodeClass.older;
    }
    if (nodeClass.older != null) {
      nodeClass.older.newer = nodeClass.newer;
    }
    nodeClass.older = null;
    nodeClass.newer = null;
  }

  private static int tier(int share) {
    return share < 0 ? 0 : 1 + share / SHARES_A_TIER;
  }
}

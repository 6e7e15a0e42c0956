package io.gpusched.core.fragmentation;

import io.gpusched.core.ledger.NodeKind;
import io.gpusched.core.ledger.NodeState;
import io.gpusched.core.ledger.Room;
import java.util.Arrays;
import java.util.NavigableSet;
import java.util.TreeSet;
import org.jspecify.annotations.Nullable;

/**
 * An equivalence class of nodes: those of one kind that have the same free. They score alike for
 * every request, so they are ranked once. Classes are equal if their states are.
 */
final class NodeClass {
  /** A node, with its place in the order of insertion as it was when it joined. */
  record Member(NodeState node, long order) implements Comparable<Member> {
    @Override
    public int compareTo(Member other) {
      // A node that has left may hand its place to another before the index has caught up.
      return order != other.order
          ? Long.compare(order, other.order)
          : Integer.compare(node.slot(), other.node.slot());
    }
  }

  private static final int DEVICE_PARTS = 3;
  private static final long UNUSED = Long.MAX_VALUE;

  final NodeKind kind;

  /** Set once it has members. Most are made only to look up their equal. */
  Room room = Room.NONE;

  /** The free host resources, then each device's free compute, memory and slots. */
  private final long[] state;

  private final int hash;
  private final NavigableSet<Member> members = new TreeSet<>();
  private @Nullable Member first;

  /**
   * Its place in the lists of the {@link NodeClasses}, which go by when it last gained a first
   * member.
   */
  long listedAt;

  @Nullable NodeClass older;
  @Nullable NodeClass newer;

  /** What the latest {@link DemandModel} to be asked makes of it. */
  @Nullable NodeValue value;

  NodeClass(NodeState node) {
    kind = node.kind();
    int resources = kind.resourceCount();
    state = new long[resources + DEVICE_PARTS * node.deviceCount()];
    for (int id = 0; id < resources; id++) {
      state[id] = node.free(id);
    }

    for (int device = 0; device < node.deviceCount(); device++) {
      int at = resources + DEVICE_PARTS * device;
      if (node.isOpen(device)) {
        state[at] = node.free(device, NodeState.SHARE);
        state[at + 1] = node.free(device, NodeState.MEMORY);
        state[at + 2] = node.isUnused(device) ? UNUSED : node.free(device, NodeState.SLOTS);
      }
      if (kind.isUniform()) {
        sortIn(at, resources);
      }
    }

    hash = 31 * kind.hashCode() + Arrays.hashCode(state);
  }

  /** Moves a device down among those before it, so that equal sets of devices read alike. */
  private void sortIn(int device, int firstDevice) {
    for (int at = device; at > firstDevice && precedes(at, at - DEVICE_PARTS); at -= DEVICE_PARTS) {
      for (int part = at; part < at + DEVICE_PARTS; part++) {
        long moved = state[part];
        state[part] = state[part - DEVICE_PARTS];
        state[part - DEVICE_PARTS] = moved;
      }
    }
  }

  private boolean precedes(int one, int other) {
    for (int part = 0; part < DEVICE_PARTS; part++) {
      if (state[one + part] != state[other + part]) {
        return state[one + part] < state[other + part];
      }
    }
    return false;
  }

  /** Returns the whole GPUs that stand unused on one of its nodes beside GPUs that are in use. */
  int looseDevices() {
    return room.wholeDevices() == kind.workingDevices() ? 0 : room.wholeDevices();
  }

  /** Returns the earliest added of its nodes, or null once it has none. It then never has again. */
  @Nullable Member first() {
    return first;
  }

  /** Returns its nodes, the earliest added first. */
  Iterable<Member> members() {
    return members;
  }

  void add(Member member) {
    if (first == null) {
      room = member.node.room();
    }
    members.add(member);
    first = first == null || member.order < first.order ? member : first;
  }

  void remove(Member member) {
    members.remove(member);
    first = members.isEmpty() ? null : members.first();
  }

  @Override
  public boolean equals(@Nullable Object other) {
    return other instanceof NodeClass that
        && kind.equals(that.kind)
        && Arrays.equals(state, that.state);
  }

  @Override
  public int hashCode() {
    return hash;
  }
}

package io.gpusched.core.fragmentation;

import io.gpusched.core.ledger.NodeState;
import io.gpusched.core.ledger.ResourceIds;
import io.gpusched.core.ledger.Shape;
import java.util.Arrays;
import java.util.NavigableSet;
import java.util.TreeSet;
import org.jspecify.annotations.Nullable;

/**
 * One state that a node can be in: its kind and what it has free. All the nodes in that state score
 * alike for every request, so they are ranked once. Rooms are equal if their states are.
 */
final class Room {
  /** A node, with its place in the order of insertion as it was when it joined. */
  record Member(NodeState node, long order) implements Comparable<Member> {
    @Override
    public int compareTo(Member other) {
      return Long.compare(order, other.order);
    }
  }

  private static final int DEVICE_PARTS = 3;
  private static final long UNUSED = Long.MAX_VALUE;

  final NodeKind kind;
  final int unusedDevices;

  /** The largest compute share that is free on one device, or -1 if none takes a claim. */
  final int largestShare;

  private final long cpu;
  private final long memory;

  /** The free host resources, then each device's free compute, memory and slots. */
  private final long[] state;

  private final int hash;
  private final NavigableSet<Member> members = new TreeSet<>();
  private @Nullable Member first;

  /** Its place in the {@link Rooms}' lists, which go by when it last gained a first member. */
  long listedAt;

  @Nullable Room older;
  @Nullable Room newer;

  /** What the latest {@link Outlook} to be asked makes of it. */
  @Nullable Appraisal appraisal;

  Room(NodeState node, NodeKind kind) {
    this.kind = kind;
    cpu = Math.max(0, node.free(ResourceIds.CPU));
    memory = Math.max(0, node.free(ResourceIds.MEMORY));
    int resources = kind.resourceCount();
    state = new long[resources + DEVICE_PARTS * node.deviceCount()];
    for (int id = 0; id < resources; id++) {
      state[id] = node.free(id);
    }
    int unused = 0;
    long largest = -1;
    for (int device = 0; device < node.deviceCount(); device++) {
      int at = resources + DEVICE_PARTS * device;
      if (node.isOpen(device)) {
        unused += node.isUnused(device) ? 1 : 0;
        largest = Math.max(largest, Math.max(0, node.free(device, NodeState.SHARE)));
        state[at] = node.free(device, NodeState.SHARE);
        state[at + 1] = node.free(device, NodeState.MEMORY);
        state[at + 2] = node.isUnused(device) ? UNUSED : node.free(device, NodeState.SLOTS);
      }
      if (kind.isUniform()) {
        sortIn(at, resources);
      }
    }
    unusedDevices = unused;
    largestShare = (int) largest;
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

  /** Returns false only if the shape does not fit. It is quick, and reads no node. */
  boolean mayHold(Shape shape) {
    return shape.largestShare() <= largestShare
        && shape.wholeDevices() <= unusedDevices
        && shape.amount(ResourceIds.CPU) <= cpu
        && shape.amount(ResourceIds.MEMORY) <= memory;
  }

  /** Returns the whole GPUs that stand unused on one of its nodes beside GPUs that are in use. */
  int looseDevices() {
    return unusedDevices == kind.workingDevices() ? 0 : unusedDevices;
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
    members.add(member);
    first = first == null || member.order < first.order ? member : first;
  }

  void remove(Member member) {
    members.remove(member);
    first = members.isEmpty() ? null : members.first();
  }

  @Override
  public boolean equals(@Nullable Object other) {
    return other instanceof Room that && kind.equals(that.kind) && Arrays.equals(state, that.state);
  }

  @Override
  public int hashCode() {
    return hash;
  }
}

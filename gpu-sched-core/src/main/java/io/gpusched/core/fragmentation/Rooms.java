package io.gpusched.core.fragmentation;

import io.gpusched.cluster.Node;
import io.gpusched.core.ledger.ChangeFeed;
import io.gpusched.core.ledger.NodeState;
import io.gpusched.core.ledger.NodeTable;
import io.gpusched.core.ledger.Shape;
import java.util.Arrays;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * The nodes that take work, grouped into {@link Room}s. It knows which rooms are new since a given
 * moment, so that a ranking catches up without a look at the others.
 */
final class Rooms {
  /** Rooms are listed apart by their largest free share, so that requests pass over full nodes. */
  private static final int SHARES_A_TIER = 125;

  private record Seat(Node definition, Room room, Room.Member member) {}

  private final NodeTable nodes;
  private final ChangeFeed changes;
  private final Map<NodeKind, NodeKind> kinds = new HashMap<>();
  private final Map<Room, Room> rooms = new HashMap<>();
  private final @Nullable Room[] newestByTier = new Room[tier(DeviceWorth.WHOLE) + 1];
  private @Nullable Seat[] bySlot = new Seat[0];
  private long listings;
  private long devices;
  private long looseDevices;

  Rooms(NodeTable nodes) {
    this.nodes = nodes;
    changes = nodes.watch();
  }

  /** Takes in the changes to the nodes. The other methods answer as of the last call. */
  void catchUp() {
    for (int slot = changes.poll(); slot >= 0; slot = changes.poll()) {
      if (slot >= bySlot.length) {
        bySlot = Arrays.copyOf(bySlot, 2 * slot + 1);
      }
      bySlot[slot] = reseat(bySlot[slot], nodes.at(slot));
    }
  }

  /** Returns the number of rooms. */
  int size() {
    return rooms.size();
  }

  long devices() {
    return devices;
  }

  /** Returns the sum of {@link Room#looseDevices} over all nodes. */
  long looseDevices() {
    return looseDevices;
  }

  /** Returns the room that a node is in, or one of its own if it takes no work. */
  Room of(NodeState node) {
    Seat seat = node.slot() < bySlot.length ? bySlot[node.slot()] : null;
    return seat != null ? seat.room : new Room(node, new NodeKind(node));
  }

  /** Returns how many nodes there are of each kind. */
  Map<NodeKind, Integer> census() {
    Map<NodeKind, Integer> census = new LinkedHashMap<>();
    kinds.keySet().forEach(kind -> census.put(kind, kind.nodes));
    return census;
  }

  /** Returns the present moment, for {@link #visitNew}. The moment 0 is before all rooms. */
  long moment() {
    return listings;
  }

  /** Visits the rooms that may hold a shape and that appeared, or gained a first node, since. */
  void visitNew(Shape shape, long moment, Consumer<Room> visitor) {
    for (int tier = tier(shape.largestShare()); tier < newestByTier.length; tier++) {
      Room room = newestByTier[tier];
      for (; room != null && room.listedAt > moment; room = room.older) {
        if (room.mayHold(shape)) {
          visitor.accept(room);
        }
      }
    }
  }

  @SuppressWarnings("ReferenceEquality") // A node that is defined anew is a new object.
  private @Nullable Seat reseat(@Nullable Seat old, @Nullable NodeState node) {
    if (node == null || !node.takesWork()) {
      leave(old);
      return null;
    }
    Room.Member member = new Room.Member(node, node.order());
    Room state;
    if (old != null && old.definition == node.node() && old.member.equals(member)) {
      state = new Room(node, old.room.kind);
      if (state.equals(old.room)) {
        return old; // A trial was rolled back.
      }
    } else {
      state = new Room(node, kinds.computeIfAbsent(new NodeKind(node), absent -> absent));
    }
    state.kind.nodes++;
    leave(old);
    return join(state, member);
  }

  private Seat join(Room state, Room.Member member) {
    Room room = rooms.computeIfAbsent(state, absent -> absent);
    Room.Member first = room.first();
    room.add(member);
    if (first == null || member.order() < first.order()) {
      // Ties go to the earliest node, so every ranking has to see this room again.
      if (first != null) {
        unlist(room);
      }
      list(room);
    }
    count(room, 1);
    return new Seat(member.node().node(), room, member);
  }

  private void leave(@Nullable Seat seat) {
    if (seat == null) {
      return;
    }
    Room room = seat.room;
    room.remove(seat.member);
    if (room.first() == null) {
      rooms.remove(room);
      unlist(room);
    }
    count(room, -1);
    if (--room.kind.nodes == 0) {
      kinds.remove(room.kind);
    }
  }

  private void count(Room room, int sign) {
    devices += (long) sign * room.kind.gpus().size();
    looseDevices += (long) sign * room.looseDevices();
  }

  private void list(Room room) {
    int tier = tier(room.largestShare);
    room.listedAt = ++listings;
    room.older = newestByTier[tier];
    if (room.older != null) {
      room.older.newer = room;
    }
    newestByTier[tier] = room;
  }

  private void unlist(Room room) {
    if (room.newer == null) {
      newestByTier[tier(room.largestShare)] = room.older;
    } else {
      room.newer.older = room.older;
    }
    if (room.older != null) {
      room.older.newer = room.newer;
    }
    room.older = null;
    room.newer = null;
  }

  private static int tier(int share) {
    return share < 0 ? 0 : 1 + share / SHARES_A_TIER;
  }
}

package io.gpusched.core.ledger;

import com.google.common.collect.Comparators;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The room that a node would have if all its holdings up to some {@linkplain Holding#tier tier}
 * were gone. The lowest level of a node is the room that can be had with no victim.
 *
 * @param newest the latest holding of that tier, or null if there is none
 * @param reclaimed the room with the holdings that may be borrowed gone too
 */
public record RoomLevel(
    NodeState node, long tier, @Nullable Holding newest, Room room, Room reclaimed) {
  /** A node with more tiers than this counts the highest ones as one. */
  private static final int MOST_LEVELS = 8;

  /** The order in which a search for victims should try levels: lowest tier, then newest work. */
  static final Comparator<RoomLevel> MOST_PROMISING =
      (one, other) -> {
        if (one.tier != other.tier) {
          return Long.compare(one.tier, other.tier);
        }
        int age =
            one.newest == null || other.newest == null
                ? Boolean.compare(one.newest == null, other.newest == null)
                : Holding.OLDEST_FIRST.compare(other.newest, one.newest);
        return age != 0 ? age : Long.compare(one.node.order(), other.node.order());
      };

  Room room(boolean reclaiming) {
    return reclaiming ? reclaimed : room;
  }

  /** Returns the levels of a node, the lowest first. Trials have no part in them. */
  static List<RoomLevel> of(NodeState node, boolean anyMayReclaim) {
    List<RoomLevel> levels = new ArrayList<>(3);
    for (long tier = Holding.NO_VICTIM; tier != Holding.NEVER; ) {
      Holding newest = null;
      long next = Holding.NEVER;
      for (Booking booking : node.bookings()) {
        Holding owner = booking.owner();
        long its = owner == null ? Holding.NEVER : owner.tier();
        if (its > tier) {
          next = Math.min(next, its);
        } else if (its == tier && owner != null) {
          newest = newest == null ? owner : Comparators.max(newest, owner, Holding.OLDEST_FIRST);
        }
      }
      boolean last = levels.size() + 1 == MOST_LEVELS;
      long top = last ? Integer.MAX_VALUE : tier;
      Room room = node.roomWithout(held -> held.tier() <= top);
      Room reclaimed =
          next == Holding.NEVER || !anyMayReclaim
              ? room
              : node.roomWithout(held -> held.tier() <= top || held.mayBeBorrowed());
      levels.add(new RoomLevel(node, tier, newest, room, reclaimed));
      tier = last ? Holding.NEVER : next;
    }
    return levels;
  }
}

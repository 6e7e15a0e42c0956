package io.gpusched.core.fragmentation;

import static java.util.Objects.requireNonNull;

import io.gpusched.core.ledger.NodeState;
import io.gpusched.core.ledger.Shape;
import java.util.HashMap;
import java.util.Map;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * For each shape that was asked for under one {@link Outlook}, the rooms that can hold it, ranked.
 *
 * <p>A room's score never changes, so a request scores only the rooms that have appeared since its
 * shape was last asked for, and that are still there. That number does not grow with the cluster.
 * The lists are only a cache: what is dropped is built again, to the same effect.
 */
final class Shortlists {
  private static final int MOST_SHAPES = 2048;
  private static final int MOST_ENTRIES = 2_000_000;

  /** The rooms for one shape. Those that it would open are apart, as their cost is never fixed. */
  private static final class Shortlist {
    final RoomHeap opened = new RoomHeap();
    final RoomHeap untouched = new RoomHeap();
    long moment;

    int size() {
      return opened.size() + untouched.size();
    }
  }

  private final Rooms rooms;
  private final Outlook outlook;
  private final Map<Shape, Shortlist> byShape = new HashMap<>();
  private long entries;

  Shortlists(Rooms rooms, Outlook outlook) {
    this.rooms = rooms;
    this.outlook = outlook;
  }

  /** Returns the best node that fits. The rooms must have caught up. */
  @Nullable NodeState best(Shape shape, Predicate<NodeState> fits, long openingCost) {
    Shortlist list = listFor(shape);
    entries -= list.size();
    rooms.visitNew(shape, list.moment, room -> add(list, room, shape));
    list.moment = rooms.moment();
    RoomHeap.Search search = new RoomHeap.Search(fits);
    try {
      list.opened.search(search, 0);
      list.untouched.search(search, openingCost);
    } finally {
      entries += list.size();
    }
    return search.result();
  }

  private Shortlist listFor(Shape shape) {
    if (byShape.size() > MOST_SHAPES || entries > MOST_ENTRIES) {
      byShape.clear();
      entries = 0;
    }
    Shortlist list = byShape.get(shape);
    // A list that is mostly rooms which have gone is begun again.
    if (list == null || list.size() > 2 * rooms.size() + 64) {
      entries -= list == null ? 0 : list.size();
      list = new Shortlist();
      byShape.put(shape, list);
    }
    return list;
  }

  private void add(Shortlist list, Room room, Shape shape) {
    Room.Member first = requireNonNull(room.first());
    Appraisal appraisal = outlook.appraise(room, first.node());
    long score = appraisal.nodeScore(first.node(), shape);
    if (score != Appraisal.NO_FIT) {
      (appraisal.isOpenedBy(shape) ? list.untouched : list.opened).add(room, score, first.order());
    }
  }
}

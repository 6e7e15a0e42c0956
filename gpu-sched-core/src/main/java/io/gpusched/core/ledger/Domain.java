package io.gpusched.core.ledger;

import io.gpusched.core.tree.SummaryTree;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.HashMap;
import java.util.Iterator;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.NavigableSet;
import java.util.Objects;
import java.util.Set;
import java.util.TreeSet;
import org.jspecify.annotations.Nullable;

/**
 * Some nodes: the whole cluster, or those with one value of a label or with one GPU model. It keeps
 * an index of their room, so that a search for room or for victims visits only nodes that have it.
 */
public final class Domain {
  /** What an index entry or a subtree of them offers: the most room, and the lowest tier. */
  private record Offer(Room room, Room reclaimed, long tier) {
    Offer merge(Offer later) {
      return room.holds(later.room) && reclaimed.holds(later.reclaimed)
          ? this
          : new Offer(room.max(later.room), reclaimed.max(later.reclaimed), tier);
    }
  }

  private final NavigableSet<NodeState> nodes =
      new TreeSet<>(Comparator.comparingLong(NodeState::order));

  /** Made when first needed, since most domains are never searched. */
  private @Nullable SummaryTree<RoomLevel, Offer> index;

  private final Map<NodeState, List<RoomLevel>> indexed = new HashMap<>();
  private Set<NodeState> changed = Set.of();

  Domain() {}

  /** Returns the nodes in the order of insertion. Callers must not change the collection. */
  public Collection<NodeState> nodes() {
    return nodes;
  }

  public int size() {
    return nodes.size();
  }

  public boolean contains(NodeState node) {
    return node.domains.contains(this);
  }

  /**
   * Returns the levels below a tier that have room for a replica, the most promising first. A node
   * comes once for each such level. Trials do not change the answer.
   *
   * @param reclaiming whether to count the room of borrowers too, whatever their tier
   */
  public Iterator<RoomLevel> levelsHolding(Room replica, long belowTier, boolean reclaiming) {
    return catchUp()
        .matching(
            offer ->
                offer.tier < belowTier
                    && (reclaiming ? offer.reclaimed : offer.room).holds(replica));
  }

  void add(NodeState node) {
    nodes.add(node);
    changed(node);
  }

  void remove(NodeState node) {
    nodes.remove(node);
    if (index != null) {
      changed.remove(node);
      indexed.getOrDefault(node, List.of()).forEach(index::remove);
      indexed.remove(node);
    }
  }

  void changed(NodeState node) {
    if (index != null) {
      changed.add(node);
    }
  }

  private SummaryTree<RoomLevel, Offer> catchUp() {
    if (index == null) {
      index =
          new SummaryTree<>(
              RoomLevel.MOST_PROMISING,
              level -> new Offer(level.room(), level.reclaimed(), level.tier()),
              Offer::merge);
      changed = new LinkedHashSet<>();
      List<RoomLevel> all = new ArrayList<>();
      for (NodeState node : nodes) {
        indexed.put(node, levelsOf(node));
        all.addAll(levelsOf(node));
      }
      index.setAll(all);
    }
    for (Iterator<NodeState> each = changed.iterator(); each.hasNext(); each.remove()) {
      NodeState node = each.next();
      List<RoomLevel> levels = levelsOf(node);
      List<RoomLevel> old = Objects.requireNonNullElse(indexed.put(node, levels), List.of());
      for (RoomLevel level : old) {
        if (!levels.contains(level)) {
          index.remove(level);
        }
      }
      for (RoomLevel level : levels) {
        if (!old.contains(level)) {
          index.put(level);
        }
      }
    }
    return index;
  }

  private static List<RoomLevel> levelsOf(NodeState node) {
    return node.takesWork() ? node.levels() : List.of();
  }
}

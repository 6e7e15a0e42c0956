package io.gpusched.core.ledger;

import io.gpusched.cluster.Node;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.Deque;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** The nodes of a ledger, and stand-ins for the unknown ones that bookings name. */
public final class NodeTable {
  private final ResourceIds ids;
  private final Map<String, NodeState> byName = new HashMap<>();
  private final Set<NodeState> present = new LinkedHashSet<>();
  private final List<@Nullable NodeState> bySlot = new ArrayList<>();
  private final Deque<Integer> freeSlots = new ArrayDeque<>();
  private final Map<String, Map<String, List<NodeState>>> domainsByLabel = new HashMap<>();
  private final Tally capacity = new Tally();
  private ChangeFeed[] feeds = {};
  private long insertions;

  NodeTable(ResourceIds ids) {
    this.ids = ids;
  }

  /** Returns the known nodes in the order of insertion. Callers must not change the collection. */
  public Collection<NodeState> all() {
    return present;
  }

  /** Returns the known node of this name. */
  public @Nullable NodeState get(String name) {
    NodeState state = byName.get(name);
    return state != null && state.isPresent() ? state : null;
  }

  /** Returns what is in a slot: a node, a stand-in or nothing. */
  public @Nullable NodeState at(int slot) {
    return bySlot.get(slot);
  }

  /** Returns the total of the known nodes, with 1000 of GPU for each device. */
  public Tally capacity() {
    return capacity;
  }

  /** Returns the nodes that have a label, by its value, in the order of insertion. */
  public Map<String, List<NodeState>> domains(String label) {
    return domainsByLabel.computeIfAbsent(
        label,
        key ->
            present.stream()
                .filter(state -> state.node().labels().containsKey(key))
                .collect(
                    Collectors.groupingBy(
                        state -> state.node().labels().get(key),
                        LinkedHashMap::new,
                        Collectors.toList())));
  }

  /** Returns a new feed of changes, which starts with every known node. */
  public ChangeFeed watch() {
    ChangeFeed feed = new ChangeFeed();
    present.forEach(state -> feed.add(state.slot()));
    feeds = Arrays.copyOf(feeds, feeds.length + 1);
    feeds[feeds.length - 1] = feed;
    return feed;
  }

  void changed(NodeState state) {
    for (ChangeFeed feed : feeds) {
      feed.add(state.slot());
    }
  }

  /** Returns the node of this name, or a stand-in for it. */
  NodeState stateFor(String name) {
    NodeState state = byName.get(name);
    if (state == null) {
      if (freeSlots.isEmpty()) {
        freeSlots.push(bySlot.size());
        bySlot.add(null);
      }
      state = new NodeState(name, freeSlots.pop(), this);
      bySlot.set(state.slot(), state);
      byName.put(name, state);
    }
    return state;
  }

  /** Throws unless the node can be put in place of its namesake. */
  void checkRoomFor(Node node) {
    long[] growth = ids.vector(node.capacity());
    NodeState old = get(node.name());
    for (int id = 0; old != null && id < growth.length; id++) {
      growth[id] -= old.capacity(id);
    }
    int overflow = capacity.overflowWith(growth);
    if (overflow >= 0) {
      throw new IllegalArgumentException(
          "node "
              + node.name()
              + ": the cluster's total "
              + ids.name(overflow)
              + " would not fit in 64 bits");
    }
  }

  /** Gives a node that holds no bookings a new definition, or none. */
  void define(NodeState state, @Nullable Node node) {
    if (node == null || !state.isPresent() || !node.labels().equals(state.node().labels())) {
      domainsByLabel.clear();
    }
    capacity.add(ids.vector(state.node().capacity()), -1);
    if (node == null) {
      present.remove(state);
      state.define(Node.builder(state.name()).build(), new long[0], false, 0);
    } else {
      long[] total = ids.vector(node.capacity());
      capacity.add(total, 1);
      total[ResourceIds.GPU] = 0;
      state.define(node, total, true, present.add(state) ? insertions++ : state.order());
    }
  }

  /** Forgets a stand-in once nothing is booked on it. */
  void dropIfUnneeded(NodeState state) {
    if (!state.isPresent() && state.bookings().isEmpty() && byName.remove(state.name(), state)) {
      bySlot.set(state.slot(), null);
      freeSlots.push(state.slot());
    }
  }
}

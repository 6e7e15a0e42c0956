package io.gpusched.core.ledger;

import static com.google.common.base.Preconditions.checkArgument;
import static com.google.common.base.Preconditions.checkState;
import static java.util.Objects.requireNonNull;

import com.google.common.collect.HashMultiset;
import com.google.common.collect.Maps;
import com.google.common.collect.Multiset;
import com.google.common.collect.Sets;
import io.gpusched.cluster.Node;
import io.gpusched.cluster.Topology;
import io.gpusched.resource.Resources;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.Collections;
import java.util.Deque;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** The nodes of a ledger with their domains, and stand-ins for unknown nodes that bookings name. */
public final class NodeTable {
  /** What the nodes of a domain share: a label, a level, or a GPU model if the key is null. */
  private record Trait(@Nullable Object key, String value) {}

  /** The domains of a level are not those of its label, whose values may recur in wider ones. */
  private record Level(String label) {}

  private final ResourceIds ids;
  private final Map<String, NodeState> byName = new HashMap<>();
  private final List<@Nullable NodeState> bySlot = new ArrayList<>();
  private final Deque<Integer> freeSlots = new ArrayDeque<>();
  private final Domain cluster = new Domain();
  private final Map<@Nullable Object, Map<String, Domain>> domains = new HashMap<>();
  private final Map<NodeKind, NodeKind> kinds = new HashMap<>();
  private final Multiset<NodeKind> census = HashMultiset.create();
  private final Tally capacity = new Tally();
  private final Inventory inventory = new Inventory();
  private ChangeFeed[] feeds = {};
  private long nextOrder;
  private long extendedChanges;
  private Topology topology = Topology.none();

  /** Whether any queue could reclaim. If none can, the indexes do less. */
  boolean anyMayReclaim;

  NodeTable(ResourceIds ids) {
    this.ids = ids;
  }

  public Topology topology() {
    return topology;
  }

  /** Sets the levels, before there is any node. */
  public void setTopology(Topology levels) {
    checkState(byName.isEmpty(), "there are nodes already");
    topology = levels;
  }

  /** Returns the known nodes in the order of insertion. Callers must not change the collection. */
  public Collection<NodeState> all() {
    return cluster.nodes();
  }

  /** Returns the known node of this name. */
  public @Nullable NodeState get(String name) {
    NodeState state = byName.get(name);
    return state != null && state.isPresent() ? state : null;
  }

  /** Returns the node of this name or, if room is booked on an unknown one, its stand-in. */
  public @Nullable NodeState getOrStandIn(String name) {
    return byName.get(name);
  }

  /** Returns what is in a slot: a node, a stand-in or nothing. */
  public @Nullable NodeState at(int slot) {
    return bySlot.get(slot);
  }

  /** Returns the total of the known nodes, with 1000 of GPU for each device. */
  public Tally capacity() {
    return capacity;
  }

  /** Returns a copy of the counts, by kind, of the nodes that take work. */
  public Map<NodeKind, Integer> census() {
    return Maps.toMap(census.elementSet(), census::count);
  }

  /**
   * Returns the kind of a node that may have gone, with those of its resources that nodes still
   * have.
   */
  public NodeKind kindOf(Node node) {
    return new NodeKind(node, ids.vector(node.resources(), this::has));
  }

  /** Returns whether a host resource is a standard one, or one that some node has. */
  public boolean has(String resource) {
    return ResourceIds.isStandard(resource)
        || (ids.isKnown(resource) && capacity.get(ids.id(resource)) > 0);
  }

  /**
   * Returns a number that changes whenever a node gains or loses a resource that is not standard.
   */
  public long extendedChanges() {
    return extendedChanges;
  }

  public Inventory inventory() {
    return inventory;
  }

  public Domain cluster() {
    return cluster;
  }

  /** Returns the domains of a level, or of each value of another label, in no fixed order. */
  public Collection<Domain> domains(String label) {
    return domains.getOrDefault(keyOf(label), Map.of()).values();
  }

  /** Returns a node's domain of a level or another label. It must have one. */
  public Domain around(NodeState node, String label) {
    return domain(keyOf(label), requireNonNull(node.domainName(label)));
  }

  private Object keyOf(String label) {
    return topology.levels().contains(label) ? new Level(label) : label;
  }

  public Domain withModel(String model) {
    return domain(null, Resources.gpuModel(model));
  }

  /** Returns the smallest domain that holds all the nodes with these labels. */
  public Domain withLabels(Map<String, String> labels) {
    if (labels.isEmpty()) {
      return cluster;
    }
    Domain smallest = cluster;
    for (Map.Entry<String, String> label : labels.entrySet()) {
      Domain domain = domain(label.getKey(), label.getValue());
      smallest = domain.size() < smallest.size() ? domain : smallest;
    }
    return smallest;
  }

  /** Returns a new feed of changes, which starts with every slot. */
  public ChangeFeed watch() {
    ChangeFeed feed = new ChangeFeed();
    for (int slot = bySlot.size() - 1; slot >= 0; slot--) {
      feed.add(slot);
    }
    feeds = Arrays.copyOf(feeds, feeds.length + 1);
    feeds[feeds.length - 1] = feed;
    return feed;
  }

  void changed(NodeState state) {
    for (ChangeFeed feed : feeds) {
      feed.add(state.slot());
    }
  }

  long nextOrder() {
    return nextOrder;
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

  /** Numbers a node's resources, or throws if it cannot be put in place of its namesake. */
  void admit(Node node) {
    NodeState old = get(node.name());
    Resources before = old == null ? Resources.none() : old.node().capacity();
    Resources after = node.capacity();
    for (String name : after.names()) {
      long growth = after.get(name) - before.get(name);
      checkArgument(
          !ids.isKnown(name) || growth <= Long.MAX_VALUE - capacity.get(ids.id(name)),
          "node %s: the cluster's total %s would not fit in 64 bits",
          node.name(),
          name);
    }
    ids.retain(after.names());
  }

  /**
   * Gives a node that holds no bookings a definition that was {@linkplain #admit admitted}, or
   * none.
   *
   * @param order its place among the nodes, if it is new
   */
  void define(NodeState state, @Nullable Node node, long order) {
    uncount(state);
    if (state.isPresent()) {
      inventory.add(state.kind(), -1);
      inventory.addLinks(state.node().gpus(), -1);
    }
    state.kind = null;
    Resources old = state.node().capacity();
    Set<String> before = extendedOf(state.node());
    extendedChanges += before.equals(node == null ? Set.of() : extendedOf(node)) ? 0 : 1;
    capacity.add(ids.vector(old), -1);
    ids.release(old.names());
    leaveDomains(state, node == null ? Set.of() : traits(node));
    if (node == null) {
      cluster.remove(state);
      state.domains = List.of();
      state.define(Node.builder(state.name()).build(), new long[0], false, 0);
      return;
    }
    long[] total = ids.vector(node.capacity());
    capacity.add(total, 1);
    total[ResourceIds.GPU] = 0;
    state.define(node, total, true, state.isPresent() ? state.order() : order);
    nextOrder = Math.max(nextOrder, state.order() + 1);
    joinDomains(state, traits(node));
    count(state);
    inventory.add(state.kind(), 1);
    inventory.addLinks(node.gpus(), 1);
  }

  /**
   * Gives a node a definition that has the same resources and devices, so its bookings can stay.
   */
  void relabel(NodeState state, Node node) {
    Set<Trait> traits = traits(node);
    leaveDomains(state, traits);
    uncount(state);
    state.relabel(node);
    count(state);
    joinDomains(state, traits);
  }

  /** Forgets a stand-in once nothing is booked on it. */
  void dropIfUnneeded(String name) {
    NodeState state = byName.get(name);
    if (state != null && !state.isPresent() && state.bookings().isEmpty()) {
      byName.remove(name);
      bySlot.set(state.slot(), null);
      freeSlots.push(state.slot());
    }
  }

  private static Set<String> extendedOf(Node node) {
    return Sets.filter(node.resources().asMap().keySet(), name -> !ResourceIds.isStandard(name));
  }

  private Domain domain(@Nullable Object key, String value) {
    Domain domain = domains.getOrDefault(key, Collections.emptyMap()).get(value);
    return domain == null ? new Domain() : domain;
  }

  private void count(NodeState state) {
    if (state.takesWork()) {
      state.kind = kinds.computeIfAbsent(state.kind(), absent -> absent);
      census.add(state.kind);
    }
  }

  private void uncount(NodeState state) {
    if (state.takesWork() && census.remove(state.kind(), 1) == 1) {
      kinds.remove(state.kind());
    }
  }

  private void joinDomains(NodeState state, Set<Trait> traits) {
    List<Domain> joined = new ArrayList<>(List.of(cluster));
    for (Trait trait : traits) {
      joined.add(
          domains
              .computeIfAbsent(trait.key, absent -> new HashMap<>())
              .computeIfAbsent(trait.value, absent -> new Domain()));
    }
    for (Domain domain : joined) {
      if (!domain.contains(state)) {
        domain.add(state);
      }
    }
    state.domains = List.copyOf(joined);
  }

  private void leaveDomains(NodeState state, Set<Trait> kept) {
    for (Trait trait : state.isPresent() ? traits(state.node()) : Set.<Trait>of()) {
      if (!kept.contains(trait)) {
        leave(state, trait);
      }
    }
  }

  private void leave(NodeState state, Trait trait) {
    Domain domain = domain(trait.key, trait.value);
    domain.remove(state);
    if (domain.size() == 0) {
      Map<String, Domain> byValue = requireNonNull(domains.get(trait.key));
      byValue.remove(trait.value);
      if (byValue.isEmpty()) {
        domains.remove(trait.key);
      }
    }
  }

  private Set<Trait> traits(Node node) {
    Set<Trait> traits = new HashSet<>();
    for (String level : topology.levels()) {
      traits.add(new Trait(new Level(level), topology.domainOf(node, level).orElseThrow()));
    }
    node.labels().forEach((key, value) -> traits.add(new Trait(key, value)));
    node.gpus().stream()
        .map(gpu -> gpu.model().orElse(""))
        .distinct()
        .forEach(model -> traits.add(new Trait(null, Resources.gpuModel(model))));
    return traits;
  }
}

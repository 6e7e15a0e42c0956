package io.gpusched.kubernetes.engine;

import static java.util.Objects.requireNonNull;

import io.gpusched.cluster.Gpu;
import io.gpusched.cluster.Node;
import io.gpusched.kubernetes.devices.Device;
import io.gpusched.kubernetes.devices.Inventory;
import io.gpusched.kubernetes.model.Nodes;
import io.gpusched.kubernetes.needs.Resolver;
import io.gpusched.kubernetes.objects.Kind;
import io.gpusched.scheduler.Scheduler;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Gives the scheduler the nodes, each with the devices that resource slices add to it. */
final class Fleet {
  private static final Logger LOG = LoggerFactory.getLogger(Fleet.class);

  /** Why each node that is not used cannot be, until an event has said so. */
  final Map<NodeKey, String> faults = new LinkedHashMap<>();

  private final Scheduler scheduler;
  private final Roster roster;
  private final Resolver resolver;
  private final Inventory inventory;
  private final ClusterFit fit;
  private final Map<String, Reading> read = new HashMap<>();
  private final Map<String, String> lastFaults = new HashMap<>();

  record NodeKey(String name, String uid) {}

  /** A node, or else why it cannot be read. */
  record Reading(NodeKey key, @Nullable Node node, String fault) {
    static Reading of(io.fabric8.kubernetes.api.model.Node object) {
      NodeKey key = new NodeKey(object.getMetadata().getName(), object.getMetadata().getUid());
      try {
        return new Reading(key, Nodes.read(object), "");
      } catch (RuntimeException e) {
        return new Reading(key, null, String.valueOf(e.getMessage()));
      }
    }
  }

  Fleet(
      Scheduler scheduler, Roster roster, Resolver resolver, Inventory inventory, ClusterFit fit) {
    this.scheduler = scheduler;
    this.roster = roster;
    this.resolver = resolver;
    this.inventory = inventory;
    this.fit = fit;
  }

  /** Adds, replaces or, given null, removes a node. */
  void update(String name, @Nullable Reading reading) {
    read.compute(name, (key, old) -> reading);
    offer(name);
  }

  /** Takes in a change to the resource slices of a pool. */
  void updatePool(String pool) {
    try {
      inventory.update(pool, roster.objects.peek().select(Kind.SLICE, pool)).forEach(this::offer);
    } catch (IllegalArgumentException e) {
      LOG.warn("Not using the devices of the pool {}: {}", pool, e.getMessage());
    }
  }

  private void offer(String name) {
    Optional<Node> old = scheduler.node(name);
    Reading reading = read.get(name);
    Node node = null;
    String fault = reading == null ? "" : reading.fault;
    try {
      Node whole = reading == null || reading.node == null ? null : withSlices(reading.node);
      if (whole != null) {
        scheduler.putNode(whole);
      }
      node = whole;
    } catch (IllegalArgumentException e) {
      fault = String.valueOf(e.getMessage());
    }
    if (fault.isEmpty()) {
      lastFaults.remove(name);
    } else if (!fault.equals(lastFaults.put(name, fault))) {
      LOG.warn("Not using the node {}: {}", name, fault);
      faults.put(requireNonNull(reading).key, fault);
    }
    if (!old.equals(Optional.ofNullable(node))) {
      changed(name, old, node);
    }
  }

  private void changed(String name, Optional<Node> old, @Nullable Node node) {
    if (node == null) {
      scheduler.removeNode(name);
    }
    roster.cancelBindsOn(name);
    if (node == null || !old.map(Node::labels).equals(Optional.of(node.labels()))) {
      fit.relabelled(name, node);
    }
    if (resolver.putNode(name, node)) {
      roster.refreshAll();
    }

    if (node != null && !old.map(Fleet::gpuIds).equals(Optional.of(gpuIds(node)))) {
      roster.recountOn(name);
    }
  }

  private Node withSlices(Node node) {
    List<Device> devices = inventory.on(node.name());
    List<Gpu> gpus = new ArrayList<>(node.gpus());
    devices.forEach(device -> gpus.add(device.toGpu(gpus.size())));
    return devices.isEmpty() ? node : node.toBuilder().gpus(gpus).build();
  }

  private static List<String> gpuIds(Node node) {
    return node.gpus().stream().map(Gpu::id).toList();
  }
}

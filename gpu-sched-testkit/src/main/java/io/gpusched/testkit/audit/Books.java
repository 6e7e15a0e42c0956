package io.gpusched.testkit.audit;

import static java.util.Objects.requireNonNull;

import io.gpusched.cluster.Node;
import io.gpusched.cluster.Topology;
import io.gpusched.placement.ClusterSnapshot;
import io.gpusched.placement.Window;
import io.gpusched.queue.QueueSpec;
import io.gpusched.queue.QueueTree;
import io.gpusched.resource.Resources;
import io.gpusched.workload.Allocation;
import io.gpusched.workload.AllocationId;
import io.gpusched.workload.Assignment;
import io.gpusched.workload.Reservation;
import io.gpusched.workload.Workload;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Collectors;

/** Who holds what, as far as can be told from the calls to a scheduler and its decisions. */
public final class Books {
  private final Map<String, Node> nodes = new LinkedHashMap<>();

  private final Map<AllocationId, Allocation> allocations = new LinkedHashMap<>();
  private final Map<AllocationId, Holding> holdings = new HashMap<>();
  private final Map<String, Set<AllocationId>> byNode = new HashMap<>();
  private final Map<String, Set<AllocationId>> byWorkload = new HashMap<>();
  private final Set<AllocationId> stopping = new LinkedHashSet<>();
  private final Set<AllocationId> inexact = new HashSet<>();
  private final Map<String, Resources> usageByPath = new HashMap<>();
  private final Map<String, Promise> promises = new LinkedHashMap<>();
  private final Set<String> formerVictims = new HashSet<>();
  final Map<String, Window> windows = new HashMap<>();
  private final Topology topology;
  private QueueTree queues;

  /** Opens the books at the state of a snapshot. */
  public Books(ClusterSnapshot snapshot) {
    topology = snapshot.topology();
    queues = snapshot.queues();
    snapshot.windows().forEach(window -> windows.put(window.id(), window));
    snapshot.nodes().forEach(this::putNode);
    snapshot.allocations().forEach(this::put);
    snapshot.reservations().forEach(this::reserve);
  }

  /** Returns the nodes by name, oldest first. */
  public Map<String, Node> nodes() {
    return Collections.unmodifiableMap(nodes);
  }

  /** Returns the cluster's levels. */
  public Topology topology() {
    return topology;
  }

  /** Returns the queues. */
  public QueueTree queues() {
    return queues;
  }

  /** Returns what runs or is stopping, oldest first. */
  public Map<AllocationId, Allocation> allocations() {
    return Collections.unmodifiableMap(allocations);
  }

  /** Returns the allocations that were told to stop. */
  public Set<AllocationId> stopping() {
    return Collections.unmodifiableSet(stopping);
  }

  /** Returns the reservations by owner, oldest first. */
  public Map<String, Promise> promises() {
    return Collections.unmodifiableMap(promises);
  }

  /** Returns what a live allocation holds. */
  public Holding holding(AllocationId id) {
    return requireNonNull(holdings.get(id));
  }

  /** Returns what a workload would hold in these places. */
  public Holding holding(Workload workload, List<Assignment> assignments) {
    return Holding.of(workload, assignments, nodes);
  }

  /** Returns what the allocations in a queue and below it are charged. */
  public Resources usage(String path) {
    return usageByPath.getOrDefault(path, Resources.none());
  }

  /** Returns whether every charge is known exactly. */
  public boolean isExact() {
    return inexact.isEmpty();
  }

  /** Returns whether a workload was preempted or displaced, and has not finished since. */
  public boolean wasPreempted(Workload workload) {
    return workload.wasPreemptedBefore() || formerVictims.contains(workload.id());
  }

  /** Returns the paths of the queues that hold a workload, from the root down. */
  public List<String> queuesOf(Workload workload) {
    List<String> paths = prefixes(workload.queue());
    if (queues.isAutomatic()) {
      return List.of(QueueTree.ROOT, workload.queue());
    }
    paths.removeIf(path -> !queues.asMap().containsKey(path));
    if (!queue(paths.get(paths.size() - 1)).children().isEmpty()
        && !paths.contains(workload.queue())) {
      paths.add(workload.queue()); // Its leaf is gone, so it counts as one with no settings.
    }
    return paths;
  }

  /** Returns a queue's settings. A leaf of an automatic tree has the defaults. */
  public QueueSpec queue(String path) {
    QueueSpec spec = queues.asMap().get(path);
    return spec == null ? QueueSpec.of("automatic") : spec;
  }

  /** Returns a setting of the nearest queue around a workload that has it, or else zero. */
  public Duration inherited(Workload workload, Function<QueueSpec, Optional<Duration>> setting) {
    Duration value = Duration.ZERO;
    for (String path : queuesOf(workload)) {
      value = setting.apply(queue(path)).orElse(value);
    }
    return value;
  }

  /** Returns when a live allocation's time limit ends it. */
  Optional<Instant> limitOf(AllocationId id) {
    Allocation allocation = requireNonNull(allocations.get(id));
    return allocation.workload().timeLimit().map(allocation.startedAt()::plus);
  }

  Set<AllocationId> onNode(String node) {
    return byNode.getOrDefault(node, Set.of());
  }

  boolean isAllocated(String workloadId) {
    return byWorkload.containsKey(workloadId);
  }

  boolean isOnlyAttempt(Allocation allocation) {
    return Set.of(allocation.id()).equals(byWorkload.get(allocation.workload().id()));
  }

  void setQueues(QueueTree queues) {
    this.queues = queues;
    List.copyOf(allocations.values()).forEach(this::put);
  }

  private boolean countsByDevice() {
    return queues.asMap().values().stream()
        .flatMap(queue -> queue.resourceNames().stream())
        .anyMatch(Books::isByDevice);
  }

  private static boolean isOnKnownDevices(Allocation allocation) {
    return allocation.assignments().stream().noneMatch(place -> place.gpuIdsByClaim().isEmpty());
  }

  /** Returns whether a resource counts GPUs by model or by memory. */
  static boolean isByDevice(String name) {
    return name.equals(Resources.GPU_MEMORY) || name.startsWith(Resources.GPU_MODEL_PREFIX);
  }

  void putNode(Node node) {
    nodes.put(node.name(), node);
    recharge(node.name());
  }

  void removeNode(String name) {
    nodes.remove(name);
    recharge(name);
  }

  private void recharge(String node) {
    List.copyOf(onNode(node)).forEach(id -> put(requireNonNull(allocations.get(id))));
    promises.replaceAll(
        (owner, old) ->
            new Promise(
                old.reservation(),
                holding(old.holding().workload(), old.holding().assignments()),
                old.waitsFor(),
                old.waitsForReplicas()));
  }

  /** Adds an allocation, or replaces the one that has its id. */
  void put(Allocation allocation) {
    AllocationId id = allocation.id();
    if (allocations.put(id, allocation) != null) {
      unbook(id);
    }
    Holding holding = holding(allocation.workload(), allocation.assignments());
    holdings.put(id, holding);
    holding.nodes().forEach(n -> byNode.computeIfAbsent(n, k -> new LinkedHashSet<>()).add(id));
    byWorkload.computeIfAbsent(allocation.workload().id(), k -> new HashSet<>()).add(id);
    for (String path : prefixes(allocation.workload().queue())) {
      usageByPath.put(path, usage(path).plus(holding.fullCharge()));
    }
    if (allocation.isStopping()) {
      stopping.add(id);
    }
    if (allocation.workload().isElastic()) {
      Set<ReplicaId> held = ReplicaId.of(allocation, any -> true).collect(Collectors.toSet());
      promises
          .values()
          .forEach(
              promise ->
                  promise
                      .waitsForReplicas()
                      .removeIf(
                          replica -> replica.allocation().equals(id) && !held.contains(replica)));
    }
    if (!holding.exact() || (!isOnKnownDevices(allocation) && countsByDevice())) {
      inexact.add(id);
    }
  }

  /** Gives an edited workload to all that its id holds. */
  void edit(Workload edited) {
    for (AllocationId id : List.copyOf(byWorkload.getOrDefault(edited.id(), Set.of()))) {
      put(requireNonNull(allocations.get(id)).toBuilder().workload(edited).build());
    }
    promises.computeIfPresent(
        edited.id(),
        (owner, old) ->
            new Promise(
                old.reservation(),
                holding(edited, old.holding().assignments()),
                old.waitsFor(),
                old.waitsForReplicas()));
  }

  void remove(AllocationId id) {
    allocations.remove(id);
    unbook(id);
    for (Promise promise : promises.values()) {
      promise.waitsFor().remove(id);
      promise.waitsForReplicas().removeIf(replica -> replica.allocation().equals(id));
    }
  }

  private void unbook(AllocationId id) {
    Holding holding = requireNonNull(holdings.remove(id));
    holding.nodes().forEach(node -> unlist(byNode, node, id));
    unlist(byWorkload, holding.workload().id(), id);
    for (String path : prefixes(holding.workload().queue())) {
      usageByPath.put(path, usage(path).minus(holding.fullCharge()));
    }
    stopping.remove(id);
    inexact.remove(id);
  }

  private static void unlist(Map<String, Set<AllocationId>> index, String key, AllocationId id) {
    index.computeIfPresent(key, (k, ids) -> ids.remove(id) && ids.isEmpty() ? null : ids);
  }

  void reserve(Reservation reservation) {
    promises.put(reservation.workload().id(), promise(reservation));
  }

  /** A reservation by preemption waits only for the stopping replicas of work that runs on. */
  Promise promise(Reservation reservation) {
    Set<AllocationId> waitsFor = new LinkedHashSet<>();
    Set<ReplicaId> replicas = new HashSet<>();
    for (AllocationId id : reservation.waitsFor()) {
      Allocation awaited = allocations.get(id);
      if (reservation.isByWaiting()
          || awaited == null
          || awaited.isStopping()
          || awaited.stoppingReplicas().isEmpty()) {
        waitsFor.add(id);
      } else {
        ReplicaId.stoppingIn(awaited).forEach(replicas::add);
      }
    }
    return new Promise(
        reservation,
        holding(reservation.workload(), reservation.assignments()),
        waitsFor,
        replicas);
  }

  void unreserve(String owner) {
    promises.remove(owner);
  }

  void rememberVictim(String workloadId) {
    formerVictims.add(workloadId);
  }

  void forgetVictim(String workloadId) {
    formerVictims.remove(workloadId);
  }

  private static List<String> prefixes(String path) {
    List<String> paths = new ArrayList<>(List.of(QueueTree.ROOT));
    for (int dot = path.indexOf('.'); dot >= 0; dot = path.indexOf('.', dot + 1)) {
      paths.add(path.substring(0, dot));
    }
    if (!path.equals(QueueTree.ROOT)) {
      paths.add(path);
    }
    return paths;
  }
}

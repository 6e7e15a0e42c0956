package io.gpusched.placement;

import static java.util.Objects.requireNonNull;

import io.gpusched.check.Checks;
import io.gpusched.cluster.Node;
import io.gpusched.cluster.Topology;
import io.gpusched.collection.KeyedList;
import io.gpusched.queue.QueueTree;
import io.gpusched.workload.Allocation;
import io.gpusched.workload.AllocationId;
import io.gpusched.workload.Reservation;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A cluster at one instant: its nodes, queues, allocations and reservations. Immutable.
 *
 * <p>Queues are optional, and so are the device ids in assignments. Usage above capacity is legal,
 * and so is an allocation on a node that is not listed.
 *
 * <p>To follow a changing cluster, derive each snapshot from an earlier one with the {@code with}
 * and {@code without} methods and {@link #at}. These take microseconds on any cluster, and a
 * planner that has seen the earlier snapshot reads only what differs.
 */
public final class ClusterSnapshot {
  private final Instant time;
  private final Topology topology;
  private final List<Window> windows;
  private final KeyedList<Node> nodes;
  private final QueueTree queues;
  private final KeyedList<Allocation> allocations;
  private final List<Reservation> reservations;

  private ClusterSnapshot(
      Instant time,
      Topology topology,
      List<Window> windows,
      KeyedList<Node> nodes,
      QueueTree queues,
      KeyedList<Allocation> allocations,
      List<Reservation> reservations) {
    this.time = time;
    this.topology = topology;
    this.windows = windows;
    this.nodes = nodes;
    this.queues = queues;
    this.allocations = allocations;
    this.reservations = reservations;
  }

  /** Returns a builder of an empty cluster at {@code time}, from which lost work is measured. */
  public static Builder builder(Instant time) {
    return new Builder().time(time);
  }

  /** Returns a builder that starts from this snapshot. */
  public Builder toBuilder() {
    return builder(time)
        .topology(topology)
        .windows(windows)
        .nodes(nodes)
        .queues(queues)
        .allocations(allocations)
        .reservations(reservations);
  }

  /** Returns the instant that the snapshot describes. */
  public Instant time() {
    return time;
  }

  /** Returns the levels of the cluster's network. By default it has none. */
  public Topology topology() {
    return topology;
  }

  /** Returns what is set aside. A window of some GPUs binds where it says that they are. */
  public List<Window> windows() {
    return windows;
  }

  /** Returns the nodes. Ties between them go to the earlier. */
  public List<Node> nodes() {
    return nodes;
  }

  /** Returns the queues. */
  public QueueTree queues() {
    return queues;
  }

  /** Returns what runs or is stopping. */
  public List<Allocation> allocations() {
    return allocations;
  }

  /** Returns the reservations, oldest first. */
  public List<Reservation> reservations() {
    return reservations;
  }

  /**
   * Returns the state for the next workload, so that two never claim the same room: the plan's
   * victims and shrunk replicas are stopping, the reservations that it displaces or replaces are
   * gone, and its allocation or reservation is added.
   *
   * @param plan a plan that was made on this snapshot
   */
  public ClusterSnapshot with(Plan plan) {
    if (!plan.isFeasible()) {
      return this;
    }
    KeyedList<Allocation> next = allocations;
    for (Allocation victim : plan.victims()) {
      Allocation listed = next.find(victim.id()).orElse(null);
      next = listed == null ? next : next.with(listed.toBuilder().stoppingSince(time).build());
    }
    for (Allocation shrunk : plan.shrunk()) {
      next = next.with(shrunk);
    }
    Allocation start = plan.allocation().orElse(null);
    if (start != null) {
      // A repair adds to an allocation that is listed.
      if (next.find(start.id()).filter(listed -> !isPartOf(listed, start)).isPresent()) {
        throw Checks.listedTwice("allocation", start.id());
      }
      next = next.with(start);
    }
    Set<String> ended = new HashSet<>(Set.of(plan.workload().id()));
    plan.displaced().forEach(reservation -> ended.add(reservation.workload().id()));
    Stream<Reservation> kept =
        reservations.stream().filter(old -> !ended.contains(old.workload().id()));
    return new ClusterSnapshot(
        time,
        topology,
        windows,
        nodes,
        queues,
        next,
        Stream.of(kept, plan.reservation().stream(), plan.moves().stream())
            .flatMap(each -> each)
            .toList());
  }

  private static boolean isPartOf(Allocation part, Allocation whole) {
    return part.assignments().size() < whole.assignments().size()
        && new HashSet<>(whole.assignments()).containsAll(part.assignments());
  }

  /** Returns the state with a node added, or put in place of the one of its name. */
  public ClusterSnapshot withNode(Node node) {
    return new ClusterSnapshot(
        time, topology, windows, nodes.with(node), queues, allocations, reservations);
  }

  /**
   * Returns the state with an allocation added, or put in place of the one with its id. If it is
   * added, a reservation of its workload is gone, since the workload no longer waits.
   */
  public ClusterSnapshot withAllocation(Allocation allocation) {
    // Work that ran already may be waiting for a repair, or to be moved.
    boolean starts = allocations.find(allocation.id()).isEmpty();
    ClusterSnapshot rest = starts ? withoutReservation(allocation.workload().id()) : this;
    return new ClusterSnapshot(
        time, topology, windows, nodes, queues, allocations.with(allocation), rest.reservations);
  }

  /** Returns the state once an allocation has been released. An unknown id changes nothing. */
  public ClusterSnapshot without(AllocationId released) {
    return new ClusterSnapshot(
        time,
        topology,
        windows,
        nodes,
        queues,
        allocations.without(released),
        reservations.stream().map(old -> noLongerWaitingFor(released, old)).toList());
  }

  /** Returns the state without a node. What is booked on it stays listed. */
  public ClusterSnapshot withoutNode(String name) {
    return new ClusterSnapshot(
        time, topology, windows, nodes.without(name), queues, allocations, reservations);
  }

  /** Returns the state without a workload's reservation, as when it is withdrawn. */
  public ClusterSnapshot withoutReservation(String workloadId) {
    return new ClusterSnapshot(
        time,
        topology,
        windows,
        nodes,
        queues,
        allocations,
        reservations.stream().filter(old -> !old.workload().id().equals(workloadId)).toList());
  }

  /** Returns the same cluster at another time. */
  public ClusterSnapshot at(Instant time) {
    return new ClusterSnapshot(
        Checks.instant("time", time), topology, windows, nodes, queues, allocations, reservations);
  }

  private static Reservation noLongerWaitingFor(AllocationId released, Reservation reservation) {
    List<AllocationId> rest = new ArrayList<>(reservation.waitsFor());
    return rest.removeIf(released::equals)
        ? reservation.toBuilder().waitsFor(rest).build()
        : reservation;
  }

  private List<Object> fields() {
    return List.of(time, topology, windows, nodes, queues, allocations, reservations);
  }

  @Override
  public boolean equals(@Nullable Object other) {
    return other instanceof ClusterSnapshot that && fields().equals(that.fields());
  }

  @Override
  public int hashCode() {
    return fields().hashCode();
  }

  @Override
  public String toString() {
    return "ClusterSnapshot[%s, %d nodes, %d allocations, %d reservations]"
        .formatted(time, nodes.size(), allocations.size(), reservations.size());
  }

  /** Builds a {@link ClusterSnapshot}. Not thread-safe. */
  public static final class Builder {
    private Instant time = Instant.EPOCH;
    private Topology topology = Topology.none();
    private List<Window> windows = List.of();
    private List<Node> nodes = new ArrayList<>();
    private QueueTree queues = QueueTree.automatic();
    private List<Allocation> allocations = new ArrayList<>();
    private List<Reservation> reservations = new ArrayList<>();

    private Builder() {}

    /** Sets {@link ClusterSnapshot#time()}. */
    public Builder time(Instant time) {
      this.time = Checks.instant("time", time);
      return this;
    }

    /** Sets {@link ClusterSnapshot#topology()}. */
    public Builder topology(Topology topology) {
      this.topology = requireNonNull(topology, "topology");
      return this;
    }

    /** Replaces the windows. */
    public Builder windows(Collection<Window> windows) {
      this.windows = List.copyOf(windows);
      return this;
    }

    /** Adds a node. */
    public Builder node(Node node) {
      nodes.add(requireNonNull(node, "node"));
      return this;
    }

    /** Replaces the nodes. */
    public Builder nodes(Collection<Node> nodes) {
      this.nodes = new ArrayList<>(nodes);
      return this;
    }

    /** Sets the queues. The default is {@link QueueTree#automatic()}. */
    public Builder queues(QueueTree queues) {
      this.queues = requireNonNull(queues, "queues");
      return this;
    }

    /** Adds an allocation. */
    public Builder allocation(Allocation allocation) {
      allocations.add(requireNonNull(allocation, "allocation"));
      return this;
    }

    /** Replaces the allocations. */
    public Builder allocations(Collection<Allocation> allocations) {
      this.allocations = new ArrayList<>(allocations);
      return this;
    }

    /** Adds a reservation. */
    public Builder reservation(Reservation reservation) {
      reservations.add(requireNonNull(reservation, "reservation"));
      return this;
    }

    /** Replaces the reservations. */
    public Builder reservations(Collection<Reservation> reservations) {
      this.reservations = new ArrayList<>(reservations);
      return this;
    }

    /**
     * Returns the snapshot.
     *
     * @throws IllegalArgumentException if a node, an allocation or a reservation is listed twice
     */
    public ClusterSnapshot build() {
      Set<String> owners = new HashSet<>();
      for (Reservation reservation : reservations) {
        if (!owners.add(reservation.workload().id())) {
          throw Checks.listedTwice("reservation for", reservation.workload().id());
        }
      }
      return new ClusterSnapshot(
          time,
          topology,
          windows,
          KeyedList.of("node", nodes, Node::name),
          queues,
          KeyedList.of("allocation", allocations, Allocation::id),
          List.copyOf(reservations));
    }
  }
}

package io.gpusched.placement;

import static java.util.Objects.requireNonNull;

import io.gpusched.check.Checks;
import io.gpusched.cluster.Node;
import io.gpusched.queue.QueueTree;
import io.gpusched.workload.Allocation;
import io.gpusched.workload.AllocationId;
import io.gpusched.workload.Reservation;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * A cluster at one instant: its nodes, queues, allocations and reservations. Immutable.
 *
 * <p>Queues are optional, and so are the device ids in assignments. Usage above capacity is legal,
 * and so is an allocation on a node that is not listed.
 */
public final class ClusterSnapshot {
  private final Instant time;
  private final List<Node> nodes;
  private final QueueTree queues;
  private final List<Allocation> allocations;
  private final List<Reservation> reservations;

  private ClusterSnapshot(Builder builder) {
    time = builder.time;
    nodes = distinct("node", builder.nodes, Node::name);
    queues = builder.queues;
    allocations = distinct("allocation", builder.allocations, Allocation::id);
    reservations = distinct("reservation for", builder.reservations, r -> r.workload().id());
  }

  /** Creates the successor of a snapshot, from lists that are known to have no duplicates. */
  private ClusterSnapshot(
      ClusterSnapshot before, List<Allocation> allocations, List<Reservation> reservations) {
    time = before.time;
    nodes = before.nodes;
    queues = before.queues;
    this.allocations = Collections.unmodifiableList(allocations);
    this.reservations = Collections.unmodifiableList(reservations);
  }

  private static IllegalArgumentException listedTwice(String kind, Object key) {
    return new IllegalArgumentException(kind + " " + key + " is listed twice");
  }

  private static <T> List<T> distinct(String kind, List<T> items, Function<T, Object> key) {
    Set<Object> seen = new HashSet<>();
    for (T item : items) {
      if (!seen.add(key.apply(item))) {
        throw listedTwice(kind, key.apply(item));
      }
    }
    return List.copyOf(items);
  }

  /** Returns a builder of an empty cluster at {@code time}, from which lost work is measured. */
  public static Builder builder(Instant time) {
    return new Builder().time(time);
  }

  /** Returns a builder that starts from this snapshot. */
  public Builder toBuilder() {
    return builder(time)
        .nodes(nodes)
        .queues(queues)
        .allocations(allocations)
        .reservations(reservations);
  }

  /** Returns the instant that the snapshot describes. */
  public Instant time() {
    return time;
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
   * Returns the state for the next asker, so that two never claim the same room: the plan's victims
   * are stopping, the reservations that it displaces or replaces are gone, and its allocation or
   * reservation is added.
   *
   * @param plan a plan that was made on this snapshot
   */
  public ClusterSnapshot with(Plan plan) {
    if (!plan.isFeasible()) {
      return this;
    }
    Set<AllocationId> victims = new HashSet<>();
    plan.victims().forEach(victim -> victims.add(victim.id()));
    Set<String> unreserved = new HashSet<>(Set.of(plan.workload().id()));
    plan.displaced().forEach(reservation -> unreserved.add(reservation.workload().id()));

    List<Allocation> nextAllocations = new ArrayList<>(allocations);
    if (!victims.isEmpty()) {
      nextAllocations.replaceAll(
          old -> victims.contains(old.id()) ? old.toBuilder().stoppingSince(time).build() : old);
    }
    Allocation start = plan.allocation().orElse(null);
    if (start != null) {
      if (allocations.stream().anyMatch(old -> old.id().equals(start.id()))) {
        throw listedTwice("allocation", start.id());
      }
      nextAllocations.add(start);
    }
    List<Reservation> nextReservations = new ArrayList<>(reservations);
    nextReservations.removeIf(old -> unreserved.contains(old.workload().id()));
    plan.reservation().ifPresent(nextReservations::add);
    return new ClusterSnapshot(this, nextAllocations, nextReservations);
  }

  /** Returns the state once an allocation has been released. An unknown id changes nothing. */
  public ClusterSnapshot without(AllocationId released) {
    Builder next = toBuilder();
    next.allocations.removeIf(allocation -> allocation.id().equals(released));
    next.reservations.replaceAll(
        old ->
            old.toBuilder()
                .waitsFor(old.waitsFor().stream().filter(id -> !id.equals(released)).toList())
                .build());
    return next.build();
  }

  private List<Object> fields() {
    return List.of(time, nodes, queues, allocations, reservations);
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
      return new ClusterSnapshot(this);
    }
  }
}

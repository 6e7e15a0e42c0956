package io.gpusched.workload;

import static java.util.Objects.requireNonNull;

import io.gpusched.check.Checks;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * One start of a workload, and the room that it holds until it is released. Immutable.
 *
 * <p>A host builds these itself to restore a scheduler, or to describe its cluster to the planner.
 */
public final class Allocation {
  private final AllocationId id;
  private final Workload workload;
  private final List<Assignment> assignments;
  private final Instant startedAt;
  private final Optional<Instant> checkpointedAt;
  private final Optional<Instant> stoppingSince;
  private final Map<Integer, Instant> stoppingReplicas;
  private final boolean provisional;
  private final int earlierPreemptions;

  private Allocation(Builder builder) {
    id = builder.id;
    workload = builder.workload;
    assignments = Assignment.checked(workload, builder.assignments);
    startedAt = builder.startedAt;
    checkpointedAt = builder.checkpointedAt;
    stoppingSince = builder.stoppingSince;
    provisional = builder.provisional;
    earlierPreemptions = builder.earlierPreemptions;
    stoppingReplicas =
        builder.stoppingReplicas.isEmpty() ? Map.of() : assignedOf(builder.stoppingReplicas);
  }

  private Map<Integer, Instant> assignedOf(Map<Integer, Instant> stopping) {
    Map<Integer, Instant> assigned = new TreeMap<>();
    for (Assignment assignment : assignments) {
      int replica = assignment.replica();
      Instant since = stopping.get(replica);
      if (since != null) {
        if (workload.needs(replica)) {
          throw new IllegalArgumentException(
              "replica %d of workload %s is within its minimum, and cannot stop alone"
                  .formatted(replica, workload.id()));
        }
        assigned.put(replica, Checks.instant("stoppingReplicas", since));
      }
    }
    return Collections.unmodifiableMap(assigned);
  }

  /**
   * Returns a running allocation that has the workload's id and every replica on one node, with the
   * devices left open. It is all that a host with simple jobs needs to describe them to the
   * planner.
   */
  public static Allocation of(Workload workload, String node, Instant startedAt) {
    return builder(AllocationId.of(workload.id()), workload, startedAt)
        .assignments(
            IntStream.range(0, workload.replicas().size())
                .mapToObj(replica -> Assignment.of(replica, node))
                .toList())
        .build();
  }

  /** Returns a builder of a running allocation. Give it at least one assignment. */
  public static Builder builder(AllocationId id, Workload workload, Instant startedAt) {
    return new Builder(id, workload, startedAt);
  }

  /** Returns a builder that starts from this allocation. */
  public Builder toBuilder() {
    Builder builder = builder(id, workload, startedAt).assignments(assignments);
    builder.checkpointedAt = checkpointedAt;
    builder.stoppingSince = stoppingSince;
    builder.stoppingReplicas = stoppingReplicas;
    builder.provisional = provisional;
    builder.earlierPreemptions = earlierPreemptions;
    return builder;
  }

  /** Returns the id of this start. */
  public AllocationId id() {
    return id;
  }

  /** Returns the workload. */
  public Workload workload() {
    return workload;
  }

  /** Returns where each replica is, by replica number. Released replicas are left out. */
  public List<Assignment> assignments() {
    return assignments;
  }

  /** Returns when it started. */
  public Instant startedAt() {
    return startedAt;
  }

  /** Returns when it last saved its work, if it has. */
  public Optional<Instant> checkpointedAt() {
    return checkpointedAt;
  }

  /** Returns when it was told to stop, if it was. Its room stays busy until it is released. */
  public Optional<Instant> stoppingSince() {
    return stoppingSince;
  }

  /** Returns whether it was told to stop. */
  public boolean isStopping() {
    return stoppingSince.isPresent();
  }

  /**
   * Returns the replicas of an elastic workload that were told to stop while the rest runs on, each
   * with when. They stay among the {@link #assignments()} until they are released.
   */
  public Map<Integer, Instant> stoppingReplicas() {
    return stoppingReplicas;
  }

  /**
   * Returns whether it started in room that is reserved for another workload. It is preempted,
   * whatever its priority, if it still runs there when that workload can start.
   */
  public boolean isProvisional() {
    return provisional;
  }

  /**
   * Returns how often its workload was preempted before this start, which counts against taking it
   * again.
   */
  public int earlierPreemptions() {
    return earlierPreemptions;
  }

  private List<Object> fields() {
    return List.of(
        id,
        workload,
        assignments,
        startedAt,
        checkpointedAt,
        stoppingSince,
        stoppingReplicas,
        provisional,
        earlierPreemptions);
  }

  @Override
  public boolean equals(@Nullable Object other) {
    return this == other || (other instanceof Allocation that && fields().equals(that.fields()));
  }

  @Override
  public int hashCode() {
    return id.hashCode();
  }

  @Override
  public String toString() {
    String stopping =
        isStopping()
            ? ", stopping"
            : stoppingReplicas().isEmpty()
                ? ""
                : ", stopping replicas " + stoppingReplicas().keySet();
    return "Allocation[" + id + " on " + assignments + stopping + "]";
  }

  /** Builds an {@link Allocation}. Not thread-safe. */
  public static final class Builder {
    private final AllocationId id;
    private Workload workload;
    private final Instant startedAt;
    private List<Assignment> assignments = new ArrayList<>();
    private Optional<Instant> checkpointedAt = Optional.empty();
    private Optional<Instant> stoppingSince = Optional.empty();

    private Map<Integer, Instant> stoppingReplicas = Map.of();
    private boolean provisional;
    private int earlierPreemptions;

    private Builder(AllocationId id, Workload workload, Instant startedAt) {
      this.id = requireNonNull(id, "id");
      this.workload = requireNonNull(workload, "workload");
      this.startedAt = Checks.instant("startedAt", startedAt);
    }

    /** Sets {@link Allocation#workload()}, as after an edit. */
    public Builder workload(Workload workload) {
      this.workload = requireNonNull(workload, "workload");
      return this;
    }

    /** Adds one replica's assignment. */
    public Builder assignment(Assignment assignment) {
      assignments.add(requireNonNull(assignment, "assignment"));
      return this;
    }

    /** Replaces the assignments. */
    public Builder assignments(List<Assignment> assignments) {
      this.assignments = new ArrayList<>(assignments);
      return this;
    }

    /** Sets {@link Allocation#checkpointedAt()}. */
    public Builder checkpointedAt(Instant time) {
      checkpointedAt = Optional.of(Checks.instant("checkpointedAt", time));
      return this;
    }

    /** Sets {@link Allocation#stoppingSince()}. */
    public Builder stoppingSince(Instant time) {
      stoppingSince = Optional.of(Checks.instant("stoppingSince", time));
      return this;
    }

    /** Sets {@link Allocation#stoppingReplicas()}. Any that are not assigned are ignored. */
    public Builder stoppingReplicas(Map<Integer, Instant> since) {
      stoppingReplicas = Map.copyOf(since);
      return this;
    }

    /** Sets {@link Allocation#isProvisional()}. */
    public Builder provisional(boolean provisional) {
      this.provisional = provisional;
      return this;
    }

    /** Sets {@link Allocation#earlierPreemptions()}. */
    public Builder earlierPreemptions(int count) {
      earlierPreemptions = Checks.range("earlierPreemptions", count, 0, Integer.MAX_VALUE);
      return this;
    }

    /** Clears {@link Allocation#stoppingSince()}. */
    public Builder running() {
      stoppingSince = Optional.empty();
      return this;
    }

    /**
     * Returns the allocation.
     *
     * @throws IllegalArgumentException if the assignments do not match the replicas and their
     *     claims
     */
    public Allocation build() {
      return new Allocation(this);
    }
  }
}

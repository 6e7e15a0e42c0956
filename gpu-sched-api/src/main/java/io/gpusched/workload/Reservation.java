package io.gpusched.workload;

import static java.util.Objects.requireNonNull;

import io.gpusched.check.Checks;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * Room that is kept for a waiting workload while the work in it leaves: exact devices, node
 * resources and quota. Immutable.
 */
public final class Reservation {
  private final Workload workload;
  private final List<Assignment> assignments;
  private final List<AllocationId> waitsFor;
  private final List<AllocationId> provisional;
  private final boolean byWaiting;
  private final Optional<Instant> dueAt;

  private Reservation(Builder builder) {
    workload = builder.workload;
    assignments = Assignment.checked(workload, builder.assignments);
    waitsFor = builder.waitsFor;
    provisional = builder.provisional;
    byWaiting = builder.byWaiting;
    dueAt = builder.dueAt;
  }

  /** Returns a builder of a reservation made by preemption. Give it the replicas' assignments. */
  public static Builder builder(Workload workload) {
    return new Builder(workload);
  }

  /** Returns a builder that starts from this reservation. */
  public Builder toBuilder() {
    Builder builder =
        builder(workload)
            .assignments(assignments)
            .waitsFor(waitsFor)
            .provisional(provisional)
            .byWaiting(byWaiting);
    builder.dueAt = dueAt;
    return builder;
  }

  /** Returns the owner. */
  public Workload workload() {
    return workload;
  }

  /**
   * Returns where each replica will go, by replica number: those of the minimum, or those that a
   * repair replaces.
   */
  public List<Assignment> assignments() {
    return assignments;
  }

  /**
   * Returns the allocations that must be released before the owner can start here. Of one that only
   * shrinks, that is its stopping replicas.
   */
  public List<AllocationId> waitsFor() {
    return waitsFor;
  }

  /** Returns those of them that run here provisionally, and that the owner may preempt. */
  public List<AllocationId> provisional() {
    return provisional;
  }

  /** Returns true if it was earned by waiting and has no victims, false if made by preemption. */
  public boolean isByWaiting() {
    return byWaiting;
  }

  /**
   * Returns when the room will be free, if it was made by waiting for work that has time limits.
   */
  public Optional<Instant> dueAt() {
    return dueAt;
  }

  private List<Object> fields() {
    return List.of(workload, assignments, waitsFor, provisional, byWaiting, dueAt);
  }

  @Override
  public boolean equals(@Nullable Object other) {
    return this == other || (other instanceof Reservation that && fields().equals(that.fields()));
  }

  @Override
  public int hashCode() {
    return fields().hashCode();
  }

  @Override
  public String toString() {
    return "Reservation[" + workload.id() + " on " + assignments + " after " + waitsFor + "]";
  }

  /** Builds a {@link Reservation}. Not thread-safe. */
  public static final class Builder {
    private final Workload workload;
    private List<Assignment> assignments = List.of();
    private List<AllocationId> waitsFor = List.of();
    private List<AllocationId> provisional = List.of();
    private boolean byWaiting;
    private Optional<Instant> dueAt = Optional.empty();

    private Builder(Workload workload) {
      this.workload = requireNonNull(workload, "workload");
    }

    /** Sets {@link Reservation#assignments()}. */
    public Builder assignments(List<Assignment> assignments) {
      this.assignments = List.copyOf(assignments);
      return this;
    }

    /** Sets {@link Reservation#waitsFor()}. */
    public Builder waitsFor(List<AllocationId> allocations) {
      waitsFor = List.copyOf(allocations);
      return this;
    }

    /** Sets {@link Reservation#provisional()}. Any that it does not wait for are ignored. */
    public Builder provisional(List<AllocationId> allocations) {
      provisional = List.copyOf(allocations);
      return this;
    }

    /** Sets {@link Reservation#isByWaiting()}. */
    public Builder byWaiting(boolean byWaiting) {
      this.byWaiting = byWaiting;
      return this;
    }

    /**
     * Sets {@link Reservation#dueAt()}, for the record. A planner does not read it, but works it
     * out from the time limits of the work that is waited for.
     */
    public Builder dueAt(Instant time) {
      dueAt = Optional.of(Checks.instant("dueAt", time));
      return this;
    }

    /**
     * Returns the reservation.
     *
     * @throws IllegalArgumentException if the assignments do not match the replicas and their
     *     claims
     */
    public Reservation build() {
      return new Reservation(this);
    }
  }
}

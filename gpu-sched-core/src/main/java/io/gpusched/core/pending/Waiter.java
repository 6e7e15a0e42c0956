package io.gpusched.core.pending;

import io.gpusched.core.ledger.AllocationState;
import io.gpusched.core.ledger.Demand;
import io.gpusched.workload.Workload;
import java.time.Instant;
import java.util.Comparator;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A pending workload, and what the scheduler remembers of its wait. */
public final class Waiter {
  /** The order within a queue: higher priority, then earlier submission. */
  public static final Comparator<Waiter> IN_LINE =
      (one, other) ->
          one.priority != other.priority
              ? Integer.compare(other.priority, one.priority)
              : Long.compare(one.serial, other.serial);

  public final Demand demand;
  public final Instant since;
  final long serial;
  private final int priority;

  public boolean preemptedBefore;
  public boolean preemptionForbidden;

  /** When its back-off after a failed launch ends. */
  public Instant notBefore = Instant.MIN;

  /** How often its reservations have lapsed, and the work that the last one waited for. */
  public int lapses;

  public List<AllocationState> lapsedOn = List.of();

  /** Whether a policy, filter or hook threw at its last attempt. */
  public boolean hookFailed;

  /** Whether it is to be tried whatever has happened. It is then in no equivalence class. */
  boolean active;

  @Nullable Line line;
  @Nullable EquivalenceClass blockedIn;
  Timers.@Nullable Timer timer;

  public Waiter(Demand demand, long serial, Instant since) {
    this.demand = demand;
    this.serial = serial;
    this.since = since;
    priority = demand.workload().priority();
  }

  public Workload workload() {
    return demand.workload();
  }

  public String id() {
    return workload().id();
  }
}

package io.gpusched.core.pending;

import com.google.common.collect.Comparators;
import io.gpusched.core.ledger.AllocationState;
import io.gpusched.core.ledger.Demand;
import io.gpusched.core.ledger.ReservationState;
import io.gpusched.core.ledger.Seniority;
import io.gpusched.workload.Workload;
import java.time.Duration;
import java.time.Instant;
import java.util.Comparator;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** A pending workload, and what the scheduler remembers of its wait. */
public final class Waiter {
  /** The order within a line: higher priority, then earlier submission. */
  public static final Comparator<Waiter> IN_LINE =
      (one, other) ->
          one.priority != other.priority
              ? Integer.compare(other.priority, one.priority)
              : Long.compare(one.serial, other.serial);

  public final Demand demand;

  /** When it began to wait this time. Its {@link Seniority} goes back to its first submission. */
  public final Instant since;

  final long serial;
  private final int priority;
  private Duration preferenceWait;

  public boolean preemptedBefore;
  public boolean preemptionForbidden;

  /** When its back-off after a failed launch ends. */
  public Instant notBefore = Instant.MIN;

  /** How often its reservations have stalled, and the work that they waited for in vain. */
  public int stalls;

  public Set<AllocationState> stalledOn = Set.of();

  /**
   * Whether it found no room that does not depend on that work, and none of that has ended since.
   */
  public boolean stuck;

  /** The last reservation that it made for its share, which may have ended. */
  public @Nullable ReservationState reservedForShare;

  /** Whether it was backing off from borrowing at its last attempt. */
  public boolean backsOff;

  /** Whether a policy, filter or hook threw at its last attempt. */
  public boolean hookFailed;

  /** Whether it is in line to inherit a reservation that was made for a share. */
  public boolean isHeir;

  /** Whether the host holds it. It is then in no line. Change it only while it is not queued. */
  public boolean isHeld;

  /** Whether it is to be tried whatever has happened. It is then in no equivalence class. */
  boolean active;

  @Nullable Line line;
  @Nullable EquivalenceClass blockedIn;
  Timers.@Nullable Timer timer;
  HeadsOfLine.@Nullable Head leads;

  public Waiter(Demand demand, Instant since) {
    this.demand = demand;
    serial = demand.seniority().serial();
    this.since = since;
    priority = demand.workload().priority();
    preferenceWait =
        demand.isAnchored() ? Duration.ZERO : workload().constraints().preferenceWait();
    if (!preferenceWait.isZero()) {
      demand.insistOn(workload().constraints().preferLabel().orElseThrow());
    }
  }

  /** Returns until when it requires the level that it prefers. */
  public Instant preferenceEnd() {
    return since.plus(preferenceWait);
  }

  /**
   * Ends that requirement if its time is over, and returns whether it just did. It does not come
   * back if the clock does, since room in several domains may have been reserved by then.
   */
  public boolean followPreference(Instant now) {
    boolean ends = demand.insistedLevel() != null && !now.isBefore(preferenceEnd());
    if (ends) {
      demand.insistOn(null);
    }
    return ends;
  }

  /** Returns for how long it preempts no one. Nobody is stopped for the sake of a preference. */
  public Duration preemptionDelay() {
    return Comparators.max(demand.leaf().preemptionDelay(), preferenceWait);
  }

  /** Ends its wait for one domain, as for moved work, whose room has been chosen. */
  public void waivePreference() {
    preferenceWait = Duration.ZERO;
    demand.insistOn(null);
  }

  public boolean hasWaivedPreference() {
    return !demand.isAnchored()
        && !preferenceWait.equals(workload().constraints().preferenceWait());
  }

  /** Returns how long it has waited this time. */
  public Duration waitedUntil(Instant now) {
    return now.isAfter(since) ? Duration.between(since, now) : Duration.ZERO;
  }

  public Workload workload() {
    return demand.workload();
  }

  public String id() {
    return workload().id();
  }
}

package io.gpusched.core.ledger;

import static java.util.Objects.requireNonNull;

import com.google.common.math.LongMath;
import io.gpusched.resource.Limits;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Whom a set of accounts belongs to: a queue, one user in a queue, or the work of a queue that
 * cannot be preempted.
 */
public abstract sealed class Scope permits QueueState, UserState, NonPreemptibleUse {
  private static final long UNLIMITED = -1;

  /** By resource id, and empty if it has no max at all. */
  private final long[] max;

  /** Its accounts that have a max. */
  final List<Account> limited;

  /** Running and stopping work. Lifting an allocation takes it out. */
  private final Tally used = new Tally();

  /**
   * Running work but for surplus, and reservations made by preemption. Lifting does not change it.
   */
  private final Tally settled = new Tally();

  /** What is settled, and surplus too. */
  private final Tally active = new Tally();

  /** Null if it has no max. */
  private final @Nullable ReservedQuota reserved;

  Scope(Limits limits, ResourceIds ids) {
    Map<String, Long> bounds = limits.asMap();
    limited = bounds.isEmpty() ? List.of() : new ArrayList<>();
    int length = 0;
    for (String name : bounds.keySet()) {
      limited.add(new Account(this, ids.id(name)));
      length = Math.max(length, ids.id(name) + 1);
    }
    max = new long[length];
    Arrays.fill(max, UNLIMITED);
    bounds.forEach((name, amount) -> max[ids.id(name)] = amount);
    reserved = bounds.isEmpty() ? null : new ReservedQuota(this);
  }

  /** Returns the queue that it is, or is in. */
  public abstract QueueState queue();

  /** Returns whether a workload's charge counts against these accounts. */
  public abstract boolean includes(Demand demand);

  public Tally used() {
    return used;
  }

  public Tally settled() {
    return settled;
  }

  public Tally active() {
    return active;
  }

  boolean hasReservations() {
    return reserved != null && !reserved.isEmpty();
  }

  boolean hasMax(int id) {
    return id < max.length && max[id] != UNLIMITED;
  }

  long max(int id) {
    return hasMax(id) ? max[id] : Long.MAX_VALUE;
  }

  /** Returns how much more of a resource it may be charged. It may be below 0. */
  long headroom(int id) {
    return !hasMax(id)
        ? Long.MAX_VALUE - Math.max(used.get(id), active.get(id))
        : LongMath.saturatedSubtract(
            max[id] - used.get(id), requireNonNull(reserved).get(id, max.length));
  }

  /** Charges a holding if {@code sign} is 1, and undoes that if it is -1. */
  void charge(Holding holding, int sign) {
    if (holding.isSettled()) {
      settled.add(holding.charge(), sign);
    }
    if (holding.isSettled() || holding.isSurplus()) {
      active.add(holding.charge(), sign);
    }
    if (reserved != null && holding instanceof ReservationState reservation) {
      if (sign > 0) {
        reserved.add(reservation);
      } else {
        reserved.remove(reservation);
      }
    }
    count(holding, sign);
  }

  /** Starts to count a holding against the maxima if {@code sign} is 1, and stops if it is -1. */
  void count(Holding holding, int sign) {
    if (holding instanceof AllocationState allocation) {
      used.add(holding.charge(), sign);
      for (int i = 0; reserved != null && i < allocation.awaitedBy().size(); i++) {
        reserved.changed(allocation.awaitedBy().get(i));
      }
    } else {
      reservationChanged((ReservationState) holding);
    }
  }

  /** Has it work out again what a reservation keeps of its max. */
  void reservationChanged(ReservationState reservation) {
    if (reserved != null) {
      reserved.changed(reservation);
    }
  }
}

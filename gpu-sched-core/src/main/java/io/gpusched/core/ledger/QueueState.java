package io.gpusched.core.ledger;

import static java.util.Objects.requireNonNull;

import com.google.common.math.LongMath;
import io.gpusched.queue.QueueSpec;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** A queue and what is charged to it, including the queues below. */
public final class QueueState {
  private static final long UNLIMITED = -1;

  private final String path;
  private final @Nullable QueueState parent;
  private final int depth;
  private final QueueSpec spec;
  private final long[] guarantee;
  private final boolean guaranteed;

  /** By resource id, and empty if the queue has no max at all. */
  private final long[] max;

  private final Quota quota;
  private final Duration preemptionDelay;
  private final Duration minRuntime;

  /** Running and stopping work. Lifting an allocation takes it out. */
  private final Tally used = new Tally();

  /** Running work and reservations made by preemption. Lifting does not change it. */
  private final Tally settled = new Tally();

  /** Null if the queue has no max. */
  private final @Nullable ReservedQuota reserved;

  /** Whether new work may be submitted here. */
  final boolean open;

  int holdings;
  private int holdingsWithoutGpus;

  /** Whether the index of room takes it to be past its guarantee. */
  boolean knownToBorrow;

  QueueState(
      String path, @Nullable QueueState parent, QueueSpec spec, boolean open, ResourceIds ids) {
    this.path = path;
    this.parent = parent;
    this.spec = spec;
    this.open = open;
    depth = parent == null ? 0 : parent.depth + 1;
    guarantee = ids.vector(spec.guaranteed());
    guaranteed = !spec.guaranteed().isEmpty();
    Map<String, Long> limits = spec.max().asMap();
    List<Account> own = new ArrayList<>();
    int length = 0;
    for (String name : limits.keySet()) {
      own.add(new Account(this, ids.id(name)));
      length = Math.max(length, ids.id(name) + 1);
    }
    max = new long[length];
    Arrays.fill(max, UNLIMITED);
    limits.forEach((name, amount) -> max[ids.id(name)] = amount);
    reserved = limits.isEmpty() ? null : new ReservedQuota(this);
    quota = parent == null ? new Quota(this, own) : parent.quota.below(own);
    preemptionDelay =
        spec.preemptionDelay().orElse(parent == null ? Duration.ZERO : parent.preemptionDelay);
    minRuntime = spec.minRuntime().orElse(parent == null ? Duration.ZERO : parent.minRuntime);
  }

  public String path() {
    return path;
  }

  public @Nullable QueueState parent() {
    return parent;
  }

  public QueueSpec spec() {
    return spec;
  }

  public Quota quota() {
    return quota;
  }

  public Duration preemptionDelay() {
    return preemptionDelay;
  }

  public Duration minRuntime() {
    return minRuntime;
  }

  public boolean hasGuarantee() {
    return guaranteed;
  }

  /** Returns whether this queue or one above it has a guarantee. */
  public boolean isUnderGuarantee() {
    return guaranteed || (parent != null && parent.isUnderGuarantee());
  }

  /** Returns the guarantee by resource id. Callers must not change it. */
  public long[] guarantee() {
    return guarantee;
  }

  public Tally used() {
    return used;
  }

  public Tally settled() {
    return settled;
  }

  /** Returns whether {@code other} is this queue or lies below it. */
  public boolean contains(QueueState other) {
    QueueState queue = other;
    while (queue.depth > depth) {
      queue = requireNonNull(queue.parent);
    }
    return equals(queue);
  }

  /** Returns whether it has passed its guarantee since the last search for room to reclaim. */
  public boolean hasBegunToBorrow() {
    return !knownToBorrow && borrows();
  }

  /** Returns whether all that is charged to this leaf itself uses GPUs. */
  public boolean hasOnlyGpuWork() {
    return holdingsWithoutGpus == 0;
  }

  /** Returns whether it is past its guarantee in any resource. */
  public boolean borrows() {
    for (int id = 0; guaranteed && id < guarantee.length; id++) {
      if (guarantee[id] > 0 && settled.get(id) > guarantee[id]) {
        return true;
      }
    }
    return false;
  }

  boolean hasReservations() {
    return reserved != null && !reserved.isEmpty();
  }

  boolean hasMax(int id) {
    return id < max.length && max[id] != UNLIMITED;
  }

  /** Returns how much more of a resource its own max allows. It may be below 0. */
  long headroom(int id) {
    return !hasMax(id)
        ? Long.MAX_VALUE - Math.max(used.get(id), settled.get(id))
        : LongMath.saturatedSubtract(
            max[id] - used.get(id), requireNonNull(reserved).get(id, max.length));
  }

  /**
   * Charges a holding to this queue and those above if {@code sign} is 1, and undoes that if -1.
   */
  void charge(Holding holding, int sign) {
    holdings += sign;
    holdingsWithoutGpus += holding.charge()[ResourceIds.GPU] == 0 ? sign : 0;
    for (QueueState queue = this; queue != null; queue = queue.parent) {
      if (holding.isSettled()) {
        queue.settled.add(holding.charge(), sign);
      }
      if (queue.reserved != null && holding instanceof ReservationState reservation) {
        if (sign > 0) {
          queue.reserved.add(reservation);
        } else {
          queue.reserved.remove(reservation);
        }
      }
    }
    count(holding, sign);
  }

  /** Starts to count a holding against the maxima if {@code sign} is 1, and stops if it is -1. */
  void count(Holding holding, int sign) {
    if (holding instanceof AllocationState allocation) {
      for (QueueState queue = this; queue != null; queue = queue.parent) {
        queue.used.add(holding.charge(), sign);
      }
      for (int i = 0; i < allocation.awaitedBy().size(); i++) {
        reservationChanged(allocation.awaitedBy().get(i));
      }
    } else {
      reservationChanged((ReservationState) holding);
    }
  }

  /** Has this queue and those above work out again what a reservation keeps of their max. */
  void reservationChanged(ReservationState reservation) {
    for (QueueState queue = this; queue != null; queue = queue.parent) {
      if (queue.reserved != null) {
        queue.reserved.changed(reservation);
      }
    }
  }
}

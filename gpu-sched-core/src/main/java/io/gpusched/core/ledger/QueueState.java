package io.gpusched.core.ledger;

import static java.util.Objects.requireNonNull;

import com.google.common.math.LongMath;
import io.gpusched.queue.QueueSpec;
import java.time.Duration;
import java.util.Arrays;
import java.util.LinkedHashSet;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** A queue and what is charged to it, including the queues below. */
public final class QueueState {
  private static final long UNLIMITED = -1;

  private final String path;
  private final @Nullable QueueState parent;
  private final int depth;
  private final QueueSpec spec;
  private final long[] guarantee;
  private final long[] max;
  private final boolean limited;
  private final Duration preemptionDelay;
  private final Duration minRuntime;

  /** Running and stopping work. Lifting a grant takes it out. */
  private final Tally used = new Tally();

  /** Running work and reservations made by preemption. Lifting does not change it. */
  private final Tally settled = new Tally();

  private final Set<Reserve> reserves = new LinkedHashSet<>();
  private long @Nullable [] held;

  /** Whether new work may be submitted here. */
  final boolean open;

  /** Whether it was dropped from its table, so that those who kept it must look it up again. */
  boolean retired;

  int holdings;

  QueueState(
      String path, @Nullable QueueState parent, QueueSpec spec, boolean open, ResourceIds ids) {
    this.path = path;
    this.parent = parent;
    this.spec = spec;
    this.open = open;
    depth = parent == null ? 0 : parent.depth + 1;
    guarantee = ids.vector(spec.guaranteed());
    max = ids.vector(spec.max().asMap(), UNLIMITED);
    limited = !spec.max().asMap().isEmpty();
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

  public Duration preemptionDelay() {
    return preemptionDelay;
  }

  public Duration minRuntime() {
    return minRuntime;
  }

  public boolean hasGuarantee() {
    return !spec.guaranteed().isEmpty();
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

  /** Returns the lowest queue from here up whose maximum a new charge would pass, if any. */
  public @Nullable QueueState limiting(long[] charge) {
    for (QueueState queue = this; queue != null; queue = queue.parent) {
      if (queue.limited || queue.parent == null) {
        for (int id = 0; id < charge.length; id++) {
          if (queue.excess(charge, id) > 0) {
            return queue;
          }
        }
      }
    }
    return null;
  }

  /** Returns by how much a new charge would pass this queue's own maximum in one resource. */
  public long excess(long[] charge, int id) {
    if (charge[id] == 0) {
      return 0;
    }
    if (id >= max.length || max[id] == UNLIMITED) {
      // The totals themselves must stay within 64 bits.
      return Math.max(0, charge[id] - (Long.MAX_VALUE - Math.max(used.get(id), settled.get(id))));
    }
    long room = LongMath.saturatedSubtract(max[id] - used.get(id), held()[id]);
    return Math.max(0, LongMath.saturatedSubtract(charge[id], room));
  }

  /**
   * Charges a holding to this queue and those above if {@code sign} is 1, and undoes that if -1.
   */
  void charge(Holding holding, int sign) {
    holdings += sign;
    for (QueueState queue = this; queue != null; queue = queue.parent) {
      if (holding.isSettled()) {
        queue.settled.add(holding.charge(), sign);
      }
      if (queue.limited && holding instanceof Reserve reserve) {
        if (sign > 0) {
          queue.reserves.add(reserve);
        } else {
          queue.reserves.remove(reserve);
        }
      }
    }
    count(holding, sign);
  }

  /** Starts to count a holding against the maxima if {@code sign} is 1, and stops if it is -1. */
  void count(Holding holding, int sign) {
    if (holding instanceof Grant grant) {
      for (QueueState queue = this; queue != null; queue = queue.parent) {
        queue.used.add(holding.charge(), sign);
      }
      if (grant.waiters().isEmpty()) {
        return;
      }
    }
    forgetHeld();
  }

  /** Has this queue and those above work out again what is kept for reservations. */
  void forgetHeld() {
    for (QueueState queue = this; queue != null; queue = queue.parent) {
      queue.held = null;
    }
  }

  private long[] held() {
    if (held == null) {
      Map<Holding, long[]> loads = new TreeMap<>(Holding.OLDEST_FIRST);
      for (Reserve reserve : reserves) {
        if (!reserve.isLifted()) {
          loads.put(reserve, Arrays.copyOf(reserve.charge(), max.length));
          for (Grant grant : reserve.awaited) {
            if (!grant.isLifted() && contains(grant.demand().leaf())) {
              loads.put(grant, Arrays.copyOf(grant.charge(), max.length));
            }
          }
        }
      }
      held = HeldRoom.of(loads, max.length);
    }
    return held;
  }
}

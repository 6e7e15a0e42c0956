package io.gpusched.core.preemption;

import io.gpusched.core.ledger.Holding;
import io.gpusched.core.ledger.NodeState;
import io.gpusched.core.ledger.QueueState;
import io.gpusched.core.ledger.ResourceIds;
import io.gpusched.core.ledger.Room;
import io.gpusched.core.ledger.Tally;
import java.time.Duration;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/**
 * The least that a workload needs, and the most that it may take. Needs can be merged, and what
 * cannot serve the merged need cannot serve any of those in it.
 *
 * @param replica the room for one replica
 * @param replicas how many such replicas must fit at once
 * @param charge the least charge to its queue, by resource id
 * @param priority its priority, or {@link #NO_VICTIMS}
 * @param timeLimit the shortest time limit, which decides where it may backfill
 * @param mayBeProvisional whether it may start provisionally in reserved room
 */
@SuppressWarnings("ArrayRecordComponent") // Charges are shared, and never changed.
public record Need(
    Room replica,
    int replicas,
    long[] charge,
    long priority,
    @Nullable Duration timeLimit,
    boolean mayBeProvisional) {
  /** The priority of a workload that may take only room that needs no victim. */
  public static final long NO_VICTIMS = Holding.NO_VICTIM + 2;

  /**
   * The priority of one that has its victims, and may not even wait for room that is being vacated.
   */
  static final long FREE_ROOM_ONLY = Holding.NO_VICTIM + 1;

  /** What no workload needs less than. */
  public static final Need LEAST =
      new Need(Room.NONE, 0, new long[ResourceIds.GPU + 1], Holding.NEVER, Duration.ZERO, true);

  /** Returns this for a workload whose own reservation may make up any room and quota it lacks. */
  public Need besideReservation() {
    return new Need(
        replica, 0, new long[ResourceIds.GPU + 1], priority, timeLimit, mayBeProvisional);
  }

  public boolean isBesideReservation() {
    return replicas == 0;
  }

  /** Returns whether it could ever reclaim a guarantee or a fair share, from this leaf. */
  public boolean mayReclaimIn(QueueState leaf) {
    return priority > NO_VICTIMS && leaf.mayReclaim();
  }

  /** Returns false if the index of room shows at a glance that a node has none for a replica. */
  public boolean mayFitOn(NodeState node, QueueState leaf) {
    return node.roomBelow(priority, mayReclaimIn(leaf)).holds(replica);
  }

  public Need merge(Need other) {
    if (isEasierThan(other) || other.isEasierThan(this)) {
      return isEasierThan(other) ? this : other;
    }
    long[] least = new long[Math.min(charge.length, other.charge.length)];
    Arrays.setAll(least, id -> Math.min(charge[id], other.charge[id]));
    return new Need(
        replica.min(other.replica),
        Math.min(replicas, other.replicas),
        least,
        Math.max(priority, other.priority),
        endsNoLaterThan(other) ? timeLimit : other.timeLimit,
        mayBeProvisional || other.mayBeProvisional);
  }

  private boolean isEasierThan(Need other) {
    for (int id = 0; id < charge.length; id++) {
      if (charge[id] > Tally.get(other.charge, id)) {
        return false;
      }
    }
    return replicas <= other.replicas
        && priority >= other.priority
        && endsNoLaterThan(other)
        && (mayBeProvisional || !other.mayBeProvisional)
        && other.replica.holds(replica);
  }

  private boolean endsNoLaterThan(Need other) {
    return other.timeLimit == null
        || (timeLimit != null && timeLimit.compareTo(other.timeLimit) <= 0);
  }
}

package io.gpusched.core.preemption;

import io.gpusched.core.ledger.Demand;
import io.gpusched.core.ledger.Room;
import io.gpusched.placement.Reason;
import java.time.Instant;
import org.jspecify.annotations.Nullable;

/**
 * A workload that looks for room which others have.
 *
 * @param barred why it may take no victims, or null if it may. Room that is being vacated is open
 *     to it either way
 * @param mayBeProvisional whether it may start in reserved room, to be preempted for the owner
 */
public record Preemptor(
    Demand demand,
    Instant now,
    @Nullable Reason barred,
    boolean preemptedBefore,
    boolean mayBeProvisional) {
  /**
   * A workload that has been preempted this often does not start provisionally, reclaim a fair
   * share or move. So none of these can make preemptions go on for ever.
   */
  private static final int MANY_PREEMPTIONS = 3;

  public static boolean wasPreemptedOften(Demand demand) {
    return demand.seniority().preemptions() >= MANY_PREEMPTIONS;
  }

  /** Returns it with a reason to take no victims. */
  public Preemptor barredBy(Reason reason) {
    return new Preemptor(demand, now, reason, preemptedBefore, mayBeProvisional);
  }

  /** Returns it as it is once it has victims: it takes no more, and reserves no other room. */
  public Preemptor awaitingVictims() {
    return barredBy(Reason.AWAITING_RELEASE);
  }

  Preemptor as(Demand variant) {
    return new Preemptor(variant, now, barred, preemptedBefore, mayBeProvisional);
  }

  /** Returns what it needs, counting only some of its replicas. */
  public Need need(Room replica, int replicas) {
    return new Need(
        replica,
        replicas,
        demand.leastCharge(),
        barred == null
            ? demand.workload().priority()
            : barred.equals(Reason.AWAITING_RELEASE) ? Need.FREE_ROOM_ONLY : Need.NO_VICTIMS,
        demand.workload().timeLimit().orElse(null),
        mayBeProvisional);
  }
}

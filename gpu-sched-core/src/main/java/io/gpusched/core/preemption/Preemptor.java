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
 */
public record Preemptor(
    Demand demand, Instant now, @Nullable Reason barred, boolean preemptedBefore) {
  /** Returns it as it is once it has victims: it takes no more, and reserves no other room. */
  public Preemptor awaitingVictims() {
    return new Preemptor(demand, now, Reason.AWAITING_RELEASE, preemptedBefore);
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
        demand.workload().timeLimit().orElse(null));
  }
}

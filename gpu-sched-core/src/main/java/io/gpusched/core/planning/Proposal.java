package io.gpusched.core.planning;

import io.gpusched.core.ledger.Booking;
import io.gpusched.core.ledger.Reserve;
import io.gpusched.core.preemption.Clearing;
import io.gpusched.core.preemption.Findings;
import io.gpusched.core.preemption.Impasse;
import io.gpusched.placement.Reason;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** What the planner would do for one workload. Nothing is committed yet. */
public sealed interface Proposal {
  /**
   * Start now.
   *
   * @param borrowed the reservations whose room it backfills
   */
  record Start(List<Booking> bookings, boolean fromReservation, List<Reserve> borrowed)
      implements Proposal {}

  /**
   * Take the room of others: at once if they are only reservations, and otherwise once they leave.
   */
  record Clear(Clearing clearing) implements Proposal {}

  /** Go on waiting for the work in its reservation. */
  record Keep(Reserve reserve) implements Proposal {}

  /**
   * Do nothing.
   *
   * @param whyNoVictims null if victims were not considered
   * @param cutShort whether the search for free room ran out of budget
   * @param impasse what can spare the next search, or null
   */
  record Wait(
      @Nullable Reason whyNoVictims, boolean cutShort, Findings findings, @Nullable Impasse impasse)
      implements Proposal {}
}

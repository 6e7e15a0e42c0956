package io.gpusched.core.scheduler;

import io.gpusched.core.ledger.Grant;
import io.gpusched.core.ledger.Reserve;
import io.gpusched.placement.Reason;
import io.gpusched.scheduler.Decision;
import io.gpusched.workload.Reservation;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * The starts of the round in progress. The host has not heard of them, so one that is chosen as a
 * victim is taken back, and nothing is launched only to be stopped.
 *
 * <p>The round's decisions must still add up without it. If none rests on the start, it leaves no
 * trace. Otherwise it goes on record as a reservation of the same room that was then displaced.
 */
final class FreshStarts {
  /** Clearing a map takes as long as it was ever large, so one larger than this is dropped. */
  private static final int MOST_CLEARED = 8;

  private record Start(Waiter waiter, Decisions.Allocated decision, long era) {}

  private final Outbox outbox;
  private Map<Grant, Start> starts = new HashMap<>();

  /** Counts the decisions that rest on all the starts before them. */
  private long era;

  FreshStarts(Outbox outbox) {
    this.outbox = outbox;
  }

  void add(Grant grant, Waiter waiter, Decisions.Allocated decision) {
    starts.put(grant, new Start(waiter, decision, era));
  }

  /** Records a decision that rests on the starts so far, such as a preemption. */
  void restOnAll() {
    era++;
  }

  /** Records a reservation that names the work it waits for, which the host must then hear of. */
  void restOn(Reserve reserve) {
    era++;
    reserve.awaited().forEach(starts::remove);
  }

  /**
   * Takes a start out of the decisions if it can be. The caller releases its room.
   *
   * @return the waiter, or null if the workload has to be told to stop
   */
  @Nullable Waiter takeBack(Grant grant) {
    Start start = starts.remove(grant);
    if (start == null) {
      return null;
    }
    Decisions.Allocated decision = start.decision();
    Instant now = decision.time();
    Decision.Unreserved ended = outbox.endedBy(decision);
    Reservation held = ended == null ? null : ended.reservation();
    if (held == null && start.era() == era) {
      outbox.replace(decision, List.of());
      return start.waiter();
    }
    if (decision.isBackfill()) {
      return null; // Its room is reserved already.
    }
    List<Decision> record = new ArrayList<>();
    if (held == null || held.isByWaiting() || !decision.isFromReservation()) {
      if (held != null) {
        record.add(new Decisions.Unreserved(now, held, Reason.REPLACED));
      }
      held = Reserve.describe(grant.bookings(), List.of(), false);
      record.add(new Decisions.Reserved(now, held));
    }
    outbox.replace(decision, record);
    outbox.add(new Decisions.Unreserved(now, held, Reason.DISPLACED));
    return start.waiter();
  }

  /** Ends the round. */
  void clear() {
    if (starts.size() > MOST_CLEARED) {
      starts = new HashMap<>();
    } else {
      starts.clear();
    }
  }
}

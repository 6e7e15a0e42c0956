package io.gpusched.core.scheduler;

import io.gpusched.core.ledger.AllocationState;
import io.gpusched.core.ledger.Step;
import io.gpusched.decision.Decisions;
import io.gpusched.placement.Reason;
import io.gpusched.scheduler.Decision;
import io.gpusched.scheduler.Scheduler;
import io.gpusched.workload.Reservation;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The decisions that the host has not been given yet. */
final class Outbox {
  private static final Logger LOG = LoggerFactory.getLogger(Scheduler.class);

  private final List<Decision> decisions = new ArrayList<>();

  /**
   * Where the starts of elastic workloads are among the decisions. Growth in the same round becomes
   * part of such a start, unless its room may have come free in between.
   */
  private final Map<AllocationState, Integer> starts = new HashMap<>();

  void add(Decision decision) {
    decisions.add(decision);
  }

  /**
   * Adds the decisions for the steps of a transaction.
   *
   * <p>A start that was taken back is never announced. It is left out, unless a decision in between
   * rests on it: say that B preempts because A has just taken the last free GPU, and C then takes
   * A's. Without A, B's victim would look needless, so A shows as a reservation that C displaces.
   */
  void add(List<Step> steps, Instant now) {
    Map<AllocationState, Boolean> takenBack = takenBack(steps);
    Map<AllocationState, Reservation> shownAs = takenBack.isEmpty() ? Map.of() : new HashMap<>();
    starts.clear();
    for (int i = 0; i < steps.size(); i++) {
      Step step = steps.get(i);
      if (!starts.isEmpty() && mayFreeRoom(steps, i)) {
        starts.clear();
      }
      if (step instanceof Step.Allocate start && !takenBack.containsKey(start.state())) {
        if (start.allocation().workload().isElastic()) {
          starts.put(start.state(), decisions.size());
        }
        add(new Decisions.Allocated(start.allocation(), start.fromReservation(), start.backfill()));
      } else if (step instanceof Step.Allocate start
          && takenBack.getOrDefault(start.state(), false)) {
        Reservation own = endedByStartAt(i, steps);
        i += own == null ? 0 : 1;
        shownAs.put(start.state(), showAsReservation(start, own, now));
      } else if (step instanceof Step.TakeBack victim && shownAs.containsKey(victim.state())) {
        add(new Decisions.Unreserved(now, shownAs.get(victim.state()), Reason.DISPLACED));
      } else if (step instanceof Step.Preempt stop) {
        add(new Decisions.Preempted(now, stop.victim(), stop.preemptor(), stop.isMove()));
      } else if (step instanceof Step.Shrink shrink) {
        add(new Decisions.Shrunk(now, shrink.allocation(), shrink.leaving(), shrink.preemptor()));
      } else if (step instanceof Step.Grow growth) {
        Integer start = growth.isRepair() ? null : starts.remove(growth.base());
        if (start != null && decisions.get(start) instanceof Decision.Allocated own) {
          decisions.set(
              start,
              new Decisions.Allocated(
                  growth.allocation(), own.isFromReservation(), own.isBackfill()));
        } else {
          add(new Decisions.Grown(now, growth.allocation(), growth.added(), growth.isRepair()));
        }
      } else if (step instanceof Step.Reserve made) {
        add(new Decisions.Reserved(now, made.reservation()));
      } else if (step instanceof Step.Cancel end) {
        add(new Decisions.Unreserved(now, end.reservation(), end.reason()));
      }
    }
  }

  private static boolean mayFreeRoom(List<Step> steps, int at) {
    if (steps.get(at) instanceof Step.Allocate start) {
      return !start.fromReservation() && endedByStartAt(at, steps) != null;
    }
    if (steps.get(at) instanceof Step.Grow growth) {
      return growth.isRepair();
    }
    return !(steps.get(at) instanceof Step.Cancel end && end.reason().equals(Reason.STARTED));
  }

  List<Decision> undelivered() {
    return List.copyOf(decisions);
  }

  List<Decision> drain() {
    List<Decision> drained =
        decisions.size() == 1 ? List.of(decisions.get(0)) : List.copyOf(decisions);
    decisions.clear();
    for (Decision decision : drained) {
      LOG.debug("{}", decision);
    }
    return drained;
  }

  /** Returns the starts that were taken back, each with whether a decision rests on it. */
  private static Map<AllocationState, Boolean> takenBack(List<Step> steps) {
    if (steps.size() < 2 || steps.stream().noneMatch(Step.TakeBack.class::isInstance)) {
      return Map.of();
    }
    Map<AllocationState, Boolean> takenBack = new HashMap<>();
    Set<AllocationState> unneeded = new HashSet<>();
    boolean tookRoom = false;
    for (int i = 0; i < steps.size(); i++) {
      Step step = steps.get(i);
      if (step instanceof Step.TakeBack victim) {
        boolean needed = !unneeded.contains(victim.state());
        takenBack.put(victim.state(), needed);
        tookRoom |= needed;
      } else if (step instanceof Step.Cancel end) {
        tookRoom |= end.reason().equals(Reason.DISPLACED);
      } else if (step instanceof Step.Preempt || step instanceof Step.Shrink) {
        tookRoom = true;
      } else if (tookRoom
          || step instanceof Step.Grow
          || (step instanceof Step.Reserve made && made.reservation().isByWaiting())) {
        unneeded = new HashSet<>();
        tookRoom = false;
      } else if (step instanceof Step.Allocate start && endedByStartAt(i, steps) == null) {
        unneeded.add(start.state());
      }
    }
    return takenBack;
  }

  private static @Nullable Reservation endedByStartAt(int start, List<Step> steps) {
    return start + 1 < steps.size()
            && steps.get(start + 1) instanceof Step.Cancel end
            && end.reason().equals(Reason.STARTED)
        ? end.reservation()
        : null;
  }

  private Reservation showAsReservation(
      Step.Allocate start, @Nullable Reservation own, Instant now) {
    if (own != null && start.fromReservation() && !own.isByWaiting()) {
      return own;
    }
    if (own != null) {
      add(new Decisions.Unreserved(now, own, Reason.REPLACED));
    }
    Reservation room =
        Reservation.builder(start.allocation().workload())
            .assignments(start.allocation().assignments())
            .build();
    add(new Decisions.Reserved(now, room));
    return room;
  }
}

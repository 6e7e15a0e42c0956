package io.gpusched.core.scheduler;

import io.gpusched.core.ledger.AllocationState;
import io.gpusched.core.ledger.Demand;
import io.gpusched.core.ledger.ReservationState;
import io.gpusched.core.pending.Precedence;
import io.gpusched.core.pending.Waiter;
import io.gpusched.core.planning.Diagnosis;
import io.gpusched.core.planning.Preview;
import io.gpusched.core.preemption.Blocker;
import io.gpusched.placement.Explanation;
import io.gpusched.placement.Plan;
import io.gpusched.placement.Reason;
import io.gpusched.workload.Workload;
import java.time.Instant;
import java.util.EnumSet;

/** Answers the host's questions, and changes nothing. */
final class Questions {
  private final SchedulerState state;
  private final Preview preview;

  Questions(SchedulerState state) {
    this.state = state;
    preview = new Preview(state.planner, state.emptyCluster);
  }

  Explanation explain(String workloadId, Instant now) {
    Waiter waiter = state.pending.get(workloadId);
    AllocationState allocation = state.ledger.allocations().latestOf(workloadId);
    Waiter repair = state.repairs.get(workloadId);
    if (repair != null && waiter == null) {
      return Diagnosis.of(
          Reason.ALLOCATED,
          "The rest of %s runs. %s".formatted(workloadId, explainRepair(repair, now)));
    }
    if (waiter == null) {
      return allocation == null
          ? Diagnosis.of(Reason.UNKNOWN_WORKLOAD, "No workload with this id waits or runs.")
          : Diagnosis.of(
              Reason.ALLOCATED, allocation.isStopping() ? "It is stopping." : "It runs.");
    }
    if (waiter.isHeld) {
      return Diagnosis.of(Reason.HELD, "It is held.");
    }
    if (!waiter.demand.hasQueue()) {
      return Diagnosis.unknownQueue(waiter.workload());
    }
    if (now.isBefore(waiter.notBefore)) {
      return Diagnosis.of(
          Reason.BACKING_OFF,
          "Its launch failed, and it is tried again at " + waiter.notBefore + ".");
    }
    if (allocation != null) {
      return Diagnosis.of(
          Reason.AWAITING_RELEASE,
          "It waits for the release of its own attempt " + allocation.value().id() + ".");
    }
    Instant backoffEnd = BorrowingBackoff.end(waiter, now);
    if (backoffEnd != null
        && state.ledger.reservationOf(workloadId) == null
        && BorrowingBackoff.holds(waiter.demand, state.ledger, new Blocker())) {
      return Diagnosis.of(
          Reason.BACKING_OFF,
          "Its GPUs were reclaimed %d times. Until %s it starts only within the guarantee of queue %s, or while half of all GPUs are free."
              .formatted(
                  waiter.demand.seniority().reclaims(), backoffEnd, waiter.workload().queue()));
    }
    try {
      Explanation why = preview.explain(state.settings.preemptor(waiter, now));
      ReservationState own = state.ledger.reservationOf(workloadId);
      boolean waitsItsTurn = own == null ? why.reason().equals(Reason.NO_ROOM) : own.mayGiveWay();
      if (waiter.demand.insistedLevel() != null) {
        why =
            Diagnosis.adding(
                why,
                "It waits for one %s until %s."
                    .formatted(waiter.demand.insistedLevel(), waiter.preferenceEnd()));
      }
      if (waiter.workload().constraints().requiresSameNuma()) {
        why = Diagnosis.adding(why, "Only GPUs that are known to be on one NUMA node count.");
      }
      Instant pauseEnd = state.pauses.endFor(waiter.demand);
      if (own == null && waitsItsTurn && now.isBefore(pauseEnd)) {
        why =
            Diagnosis.adding(
                why,
                "Its queue or user has lately reserved room beyond its share, and does not again until "
                    + pauseEnd
                    + ".");
      }
      Precedence others = waitsItsTurn ? state.pending.precedenceOver(waiter, now) : null;
      return others == null ? why : Diagnosis.adding(why, others.describe());
    } catch (RuntimeException e) {
      return Diagnosis.of(Reason.HOOK_FAILED, "A policy, filter or hook threw " + e + ".");
    }
  }

  private String explainRepair(Waiter repair, Instant now) {
    try {
      return preview.explain(state.settings.preemptor(repair, now)).message();
    } catch (RuntimeException e) {
      return "A policy, filter or hook threw " + e + ".";
    }
  }

  Plan preview(Workload workload, Instant now) {
    state.planner.placer().topology().check(workload);
    try (Demand demand = state.ledger.demands().open(workload)) {
      Waiter known = state.pending.get(workload.id());
      demand.setSeniority(
          known == null ? state.history.seniorityOf(workload, now) : known.demand.seniority());
      Waiter waiter = new Waiter(demand, known == null ? now : known.since);
      waiter.followPreference(now);
      waiter.preemptedBefore =
          known == null ? state.history.wasPreempted(workload) : known.preemptedBefore;
      waiter.preemptionForbidden = known != null && known.preemptionForbidden;
      return preview.plan(
          state.settings.preemptor(waiter, now),
          EnumSet.allOf(Preview.Means.class),
          new WaitingWork(state, workload.id()));
    }
  }
}

package io.gpusched.core.scheduler;

import io.gpusched.core.ledger.Demand;
import io.gpusched.core.ledger.Grant;
import io.gpusched.core.planning.Diagnosis;
import io.gpusched.core.planning.Explainer;
import io.gpusched.core.planning.Outcome;
import io.gpusched.core.planning.Planner;
import io.gpusched.core.preemption.Asker;
import io.gpusched.placement.Explanation;
import io.gpusched.placement.Plan;
import io.gpusched.placement.Reason;
import io.gpusched.workload.Workload;
import java.time.Instant;

/** Answers the host's questions about what would happen, and changes nothing. */
record Inquiries(
    Planner planner, Explainer explainer, Timing timing, WaitingRoom waiting, History history) {
  Explanation explain(String workloadId, Instant now) {
    Waiter waiter = waiting.get(workloadId);
    if (waiter == null) {
      Grant grant = planner.ledger().latestGrantOf(workloadId);
      return grant == null
          ? Diagnosis.of(Reason.UNKNOWN_WORKLOAD, "No workload with this id waits or runs.")
          : Diagnosis.of(Reason.ALLOCATED, grant.isStopping() ? "It is stopping." : "It runs.");
    }
    if (!waiter.demand.hasQueue()) {
      return Diagnosis.unknownQueue(waiter.workload());
    }
    if (now.isBefore(waiter.notBefore)) {
      return Diagnosis.of(
          Reason.BACKING_OFF,
          "Its launch failed, and it is tried again at " + waiter.notBefore + ".");
    }
    try {
      return explainer.explain(waiter.demand, planner.propose(asker(waiter.demand, now)));
    } catch (RuntimeException e) {
      return Diagnosis.of(Reason.HOOK_FAILED, "A policy, filter or hook threw " + e + ".");
    }
  }

  Plan preview(Workload workload, Instant now) {
    Demand demand = planner.ledger().demand(workload);
    if (!demand.hasQueue()) {
      return Outcome.refusal(workload, Diagnosis.unknownQueue(workload));
    }
    Asker asker = asker(demand, now);
    return explainer.plan(asker, planner.propose(asker));
  }

  private Asker asker(Demand demand, Instant now) {
    Waiter waiter = waiting.get(demand.workload().id());
    return waiter == null
        ? timing.asker(demand, now, history.wasPreempted(demand.workload()), now)
        : timing.asker(demand, waiter.since, waiter.preemptedBefore, now);
  }
}

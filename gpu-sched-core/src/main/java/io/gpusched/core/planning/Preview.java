package io.gpusched.core.planning;

import static java.util.Objects.requireNonNull;

import io.gpusched.core.ledger.Demand;
import io.gpusched.core.ledger.Ledger;
import io.gpusched.core.ledger.ReservationState;
import io.gpusched.core.ledger.Step;
import io.gpusched.core.ledger.Transaction;
import io.gpusched.core.preemption.Blocker;
import io.gpusched.core.preemption.Preemptor;
import io.gpusched.placement.Explanation;
import io.gpusched.placement.Plan;
import io.gpusched.placement.Reason;
import io.gpusched.workload.Workload;
import java.util.List;
import java.util.Set;

/** Says what would be done for a workload, by doing it and rolling it back. */
public final class Preview {
  private static final Set<Reason> ACCOUNTS =
      Set.of(Reason.QUEUE_LIMIT, Reason.USER_LIMIT, Reason.GUARANTEED_TO_OTHERS);

  private final Planner planner;
  private final Ledger ledger;
  private final Explainer explainer;

  public Preview(Planner planner, EmptyCluster emptyCluster) {
    this.planner = planner;
    ledger = planner.ledger();
    explainer = new Explainer(planner, emptyCluster);
  }

  /**
   * Returns the plan that a workload would get.
   *
   * @param freeRoomOnly whether to try only the room that can be had at once, at no one's cost
   */
  public Plan plan(Preemptor preemptor, boolean freeRoomOnly) {
    Demand demand = preemptor.demand();
    Workload workload = demand.workload();
    if (!demand.hasQueue()) {
      return Outcome.refusal(workload, Diagnosis.unknownQueue(workload));
    }
    Blocker blocker = new Blocker();
    List<Step> steps = stepsFor(preemptor, freeRoomOnly, blocker);
    if (!steps.isEmpty()) {
      return Outcome.of(workload, steps, ledger.allocations());
    }
    if (!freeRoomOnly && planner.hasPreempted(demand, preemptor.now())) {
      return Outcome.of(
          workload,
          List.of(new Step.Reserve(requireNonNull(planner.reservationOf(demand)).value())),
          ledger.allocations());
    }
    return Outcome.refusal(workload, explainer.refusal(preemptor, blocker, !freeRoomOnly));
  }

  /** Returns why a waiting workload has not started. */
  public Explanation explain(Preemptor preemptor) {
    Blocker blocker = new Blocker();
    if (!stepsFor(preemptor, false, blocker).isEmpty()) {
      return Diagnosis.of(Reason.READY, "It can be served in the next round of scheduling.");
    }
    ReservationState own = planner.reservationOf(preemptor.demand());
    if (own == null) {
      return explainer.refusal(preemptor, blocker, true);
    }
    Explanation awaiting = Explainer.awaiting(own);
    if (!own.isByWaiting() || preemptor.demand().quota().isEmpty()) {
      return awaiting;
    }
    try (Transaction.Trial trial = planner.without(own)) {
      Explanation refusal = explainer.refusal(preemptor, blocker, false);
      return ACCOUNTS.contains(refusal.reason())
          ? Diagnosis.adding(refusal, awaiting.message())
          : awaiting;
    }
  }

  private List<Step> stepsFor(Preemptor preemptor, boolean freeRoomOnly, Blocker blocker) {
    try (Transaction.Trial trial = ledger.transaction().begin()) {
      if (!planner.allocate(preemptor, blocker)
          && !freeRoomOnly
          && !planner.preempt(preemptor, blocker)) {
        planner.borrow(preemptor, blocker);
      }
      return List.copyOf(ledger.transaction().steps());
    }
  }
}

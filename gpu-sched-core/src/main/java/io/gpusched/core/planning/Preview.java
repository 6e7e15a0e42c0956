package io.gpusched.core.planning;

import static java.util.Objects.requireNonNull;

import com.google.common.collect.ImmutableList;
import com.google.common.collect.Iterables;
import com.google.common.collect.Lists;
import io.gpusched.core.ledger.AllocationState;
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
import java.util.function.BooleanSupplier;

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

  /** The ways to serve a workload that are tried if there is no free room. */
  public enum Means {
    VICTIMS,
    MOVES
  }

  /** Returns the plan that a workload would get. */
  public Plan plan(Preemptor preemptor, Set<Means> means, Growth.Backlog backlog) {
    boolean freeRoomOnly = means.isEmpty();
    Demand demand = preemptor.demand();
    Workload workload = demand.workload();
    if (!demand.hasQueue()) {
      return Outcome.refusal(workload, Diagnosis.unknownQueue(workload));
    }
    Blocker blocker = new Blocker();
    List<Step> steps = stepsFor(preemptor, means, backlog, blocker);
    if (!steps.isEmpty()) {
      return Outcome.of(workload, steps, ledger.allocations());
    }
    if (!freeRoomOnly && planner.hasPreempted(demand, preemptor.now())) {
      return Outcome.of(
          workload,
          List.of(new Step.Reserve(requireNonNull(planner.reservationOf(demand)).value())),
          ledger.allocations());
    }
    return Outcome.refusal(
        workload, explainer.refusal(preemptor, blocker, means.contains(Means.VICTIMS)));
  }

  /** Returns why a waiting workload has not started. */
  public Explanation explain(Preemptor preemptor) {
    Blocker blocker = new Blocker();
    if (!stepsFor(preemptor, Set.of(Means.VICTIMS), Growth.Backlog.NONE, blocker).isEmpty()) {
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

  private List<Step> stepsFor(
      Preemptor preemptor, Set<Means> means, Growth.Backlog backlog, Blocker blocker) {

    try (Transaction.Trial trial = ledger.transaction().begin()) {
      boolean served =
          planner.allocate(preemptor, blocker)
              || (means.contains(Means.VICTIMS)
                  && (planner.preempt(preemptor, blocker) || planner.borrow(preemptor, blocker)))
              || (means.contains(Means.MOVES) && planner.consolidate(preemptor, new Blocker()));
      if (served && preemptor.demand().workload().isElastic()) {
        List<AllocationState> started =
            Lists.transform(
                ImmutableList.copyOf(
                    Iterables.filter(ledger.transaction().steps(), Step.Allocate.class)),
                Step.Allocate::state);
        new Growth(planner.placer(), backlog).run(started, BooleanSupplier::getAsBoolean);
      }
      return List.copyOf(ledger.transaction().steps());
    }
  }
}

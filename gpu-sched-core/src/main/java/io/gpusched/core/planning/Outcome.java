package io.gpusched.core.planning;

import io.gpusched.core.ledger.AllocationIndex;
import io.gpusched.core.ledger.Step;
import io.gpusched.placement.Explanation;
import io.gpusched.placement.Plan;
import io.gpusched.placement.Reason;
import io.gpusched.workload.Allocation;
import io.gpusched.workload.AllocationId;
import io.gpusched.workload.Assignment;
import io.gpusched.workload.Reservation;
import io.gpusched.workload.Workload;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/** A plan. */
record Outcome(
    Workload workload,
    Optional<Allocation> allocation,
    Optional<Reservation> reservation,
    List<Allocation> victims,
    List<Allocation> shrunk,
    List<Reservation> moves,
    List<Reservation> displaced,
    Optional<Explanation> whyNot)
    implements Plan {

  /** Returns the plan to do nothing. */
  static Plan refusal(Workload workload, Explanation why) {
    return new Outcome(
        workload,
        Optional.empty(),
        Optional.empty(),
        List.of(),
        List.of(),
        List.of(),
        List.of(),
        Optional.of(why));
  }

  /** Returns the plan that some steps would carry out. */
  static Plan of(Workload workload, List<Step> steps, AllocationIndex live) {
    Allocation allocation = null;
    Reservation reservation = null;
    List<Allocation> victims = new ArrayList<>();
    List<Allocation> shrunk = new ArrayList<>();
    List<Reservation> moves = new ArrayList<>();
    List<Reservation> displaced = new ArrayList<>();
    for (Step step : steps) {
      if (step instanceof Step.Allocate start) {
        allocation = withPlanId(start.allocation(), live);
      } else if (step instanceof Step.Grow growth) {
        allocation =
            growth.isRepair() ? growth.allocation() : withPlanId(growth.allocation(), live);
      } else if (step instanceof Step.Shrink shrink) {
        shrunk.add(shrink.allocation());
      } else if (step instanceof Step.Reserve made && reservation != null) {
        moves.add(made.reservation());
      } else if (step instanceof Step.Reserve made) {
        reservation = made.reservation();
      } else if (step instanceof Step.Preempt stop) {
        victims.add(stop.victim().toBuilder().running().build());
      } else if (step instanceof Step.Cancel end && end.reason().equals(Reason.DISPLACED)) {
        displaced.add(end.reservation());
      }
    }
    return new Outcome(
        workload,
        Optional.ofNullable(allocation),
        Optional.ofNullable(reservation),
        List.copyOf(victims),
        List.copyOf(shrunk),
        List.copyOf(moves),
        List.copyOf(displaced),
        Optional.empty());
  }

  private static Allocation withPlanId(Allocation start, AllocationIndex live) {
    Workload workload = start.workload();
    AllocationId id = AllocationId.of(workload.id());
    for (int attempt = 2; live.get(id) != null; attempt++) {
      id = AllocationId.of(workload.id() + "#" + attempt);
    }
    return Allocation.builder(id, workload, start.startedAt())
        .assignments(start.assignments())
        .provisional(start.isProvisional())
        .earlierPreemptions(start.earlierPreemptions())
        .build();
  }

  @Override
  public List<Assignment> assignments() {
    return allocation
        .map(Allocation::assignments)
        .or(() -> reservation.map(Reservation::assignments))
        .orElse(List.of());
  }

  @Override
  public String toString() {
    String what =
        whyNot
            .map(Explanation::message)
            .orElseGet(() -> (allocation.isPresent() ? "start on " : "reserve ") + assignments());
    return "Plan["
        + workload.id()
        + ": "
        + what
        + (victims.isEmpty() ? "" : ", stop " + victims.stream().map(Allocation::id).toList())
        + "]";
  }
}

package io.gpusched.core.planning;

import io.gpusched.core.ledger.Booking;
import io.gpusched.core.ledger.Grant;
import io.gpusched.core.ledger.Ledger;
import io.gpusched.core.ledger.Reserve;
import io.gpusched.core.preemption.Clearing;
import io.gpusched.placement.Explanation;
import io.gpusched.placement.Plan;
import io.gpusched.workload.Allocation;
import io.gpusched.workload.AllocationId;
import io.gpusched.workload.Assignment;
import io.gpusched.workload.Reservation;
import io.gpusched.workload.Workload;
import java.time.Instant;
import java.util.List;
import java.util.Optional;

/** A plan. */
public record Outcome(
    Workload workload,
    Optional<Allocation> allocation,
    Optional<Reservation> reservation,
    List<Allocation> victims,
    List<Reservation> displaced,
    Optional<Explanation> whyNot)
    implements Plan {

  /** Returns the plan to do nothing. */
  public static Plan refusal(Workload workload, Explanation why) {
    return new Outcome(
        workload, Optional.empty(), Optional.empty(), List.of(), List.of(), Optional.of(why));
  }

  static Plan keeping(Reservation reservation) {
    return new Outcome(
        reservation.workload(),
        Optional.empty(),
        Optional.of(reservation),
        List.of(),
        List.of(),
        Optional.empty());
  }

  static Plan of(Clearing clearing, Instant now, Ledger ledger) {
    Workload workload = clearing.bookings().get(0).demand().workload();
    List<Reservation> displaced = clearing.displaced().stream().map(Reserve::describe).toList();
    if (clearing.grants().isEmpty()) {
      AllocationId id = AllocationId.of(workload.id());
      for (int attempt = 2; ledger.grant(id) != null; attempt++) {
        id = AllocationId.of(workload.id() + "#" + attempt);
      }
      Allocation allocation =
          Allocation.builder(id, workload, now)
              .assignments(Booking.assignments(clearing.bookings()))
              .build();
      return new Outcome(
          workload,
          Optional.of(allocation),
          Optional.empty(),
          List.of(),
          displaced,
          Optional.empty());
    }
    return new Outcome(
        workload,
        Optional.empty(),
        Optional.of(Reserve.describe(clearing.bookings(), clearing.grants(), false)),
        clearing.victims().stream().map(Grant::allocation).toList(),
        displaced,
        Optional.empty());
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

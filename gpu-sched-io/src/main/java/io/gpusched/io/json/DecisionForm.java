package io.gpusched.io.json;

import com.fasterxml.jackson.annotation.JsonSubTypes;
import com.fasterxml.jackson.annotation.JsonTypeInfo;
import io.gpusched.check.Checks;
import io.gpusched.decision.Decisions;
import io.gpusched.placement.Reason;
import io.gpusched.scheduler.Decision;
import io.gpusched.workload.Allocation;
import io.gpusched.workload.Assignment;
import io.gpusched.workload.Reservation;
import io.gpusched.workload.Workload;
import java.time.Instant;
import java.util.List;

/** The JSON form of a {@link Decision}, whose field {@code kind} says which other fields it has. */
final class DecisionForm {
  @JsonTypeInfo(use = JsonTypeInfo.Id.NAME, property = "kind")
  @JsonSubTypes({
    @JsonSubTypes.Type(value = Allocated.class, name = "allocated"),
    @JsonSubTypes.Type(value = Preempted.class, name = "preempted"),
    @JsonSubTypes.Type(value = Grown.class, name = "grown"),
    @JsonSubTypes.Type(value = Shrunk.class, name = "shrunk"),
    @JsonSubTypes.Type(value = RepairFailed.class, name = "repair-failed"),
    @JsonSubTypes.Type(value = Reserved.class, name = "reserved"),
    @JsonSubTypes.Type(value = Unreserved.class, name = "unreserved"),
    @JsonSubTypes.Type(value = Lost.class, name = "lost")
  })
  interface Kind {
    Decision value();
  }

  private DecisionForm() {}

  static Kind of(Decision decision) {
    Instant time = decision.time();
    if (decision instanceof Decision.Allocated start) {
      return new Allocated(start.allocation(), start.isFromReservation(), start.isBackfill());
    } else if (decision instanceof Decision.Preempted stop) {
      return new Preempted(time, stop.allocation(), stop.preemptor(), stop.isMove());
    } else if (decision instanceof Decision.Grown growth) {
      return new Grown(time, growth.allocation(), growth.added(), growth.isRepair());
    } else if (decision instanceof Decision.Shrunk shrink) {
      return new Shrunk(time, shrink.allocation(), shrink.leaving(), shrink.preemptor());
    } else if (decision instanceof Decision.RepairFailed failure) {
      return new RepairFailed(time, failure.allocation());
    } else if (decision instanceof Decision.Reserved made) {
      return new Reserved(time, made.reservation());
    } else if (decision instanceof Decision.Unreserved end) {
      return new Unreserved(time, end.reservation(), end.reason().toString());
    }
    Decision.Lost loss = (Decision.Lost) decision;
    return new Lost(time, loss.allocation(), loss.node(), loss.gpuIds());
  }

  record Allocated(Allocation allocation, boolean fromReservation, boolean backfill)
      implements Kind {
    @Override
    public Decision value() {
      return new Decisions.Allocated(allocation, fromReservation, backfill);
    }
  }

  record Preempted(Instant time, Allocation allocation, Workload preemptor, boolean move)
      implements Kind {
    @Override
    public Decision value() {
      return new Decisions.Preempted(time, allocation, preemptor, move);
    }
  }

  record Grown(Instant time, Allocation allocation, List<Assignment> added, boolean repair)
      implements Kind {
    @Override
    public Decision value() {
      return new Decisions.Grown(time, allocation, List.copyOf(added), repair);
    }
  }

  record Shrunk(Instant time, Allocation allocation, List<Assignment> leaving, Workload preemptor)
      implements Kind {
    @Override
    public Decision value() {
      return new Decisions.Shrunk(time, allocation, List.copyOf(leaving), preemptor);
    }
  }

  record RepairFailed(Instant time, Allocation allocation) implements Kind {
    @Override
    public Decision value() {
      return new Decisions.RepairFailed(time, allocation);
    }
  }

  record Reserved(Instant time, Reservation reservation) implements Kind {
    @Override
    public Decision value() {
      return new Decisions.Reserved(time, reservation);
    }
  }

  record Unreserved(Instant time, Reservation reservation, String reason) implements Kind {
    @Override
    public Decision value() {
      return new Decisions.Unreserved(
          time,
          reservation,
          Reason.ofCode(reason)
              .orElseThrow(
                  () ->
                      Checks.invalid("reason", "one that this release has", Checks.quote(reason))));
    }
  }

  record Lost(Instant time, Allocation allocation, String node, List<String> gpuIds)
      implements Kind {
    @Override
    public Decision value() {
      return new Decisions.Lost(time, allocation, node, List.copyOf(gpuIds));
    }
  }
}

package io.gpusched.decision;

import io.gpusched.placement.Reason;
import io.gpusched.scheduler.Decision;
import io.gpusched.scheduler.DecisionListener;
import io.gpusched.workload.Allocation;
import io.gpusched.workload.Assignment;
import io.gpusched.workload.Reservation;
import io.gpusched.workload.Workload;
import java.time.Instant;
import java.util.List;

/** The kinds of decision. */
public final class Decisions {
  private Decisions() {}

  public record Allocated(Allocation allocation, boolean isFromReservation, boolean isBackfill)
      implements Decision.Allocated {
    @Override
    public Workload workload() {
      return allocation.workload();
    }

    @Override
    public Instant time() {
      return allocation.startedAt();
    }

    @Override
    public void accept(DecisionListener listener) {
      listener.onAllocated(this);
    }

    @Override
    public String toString() {
      return "allocated "
          + workload().id()
          + " on "
          + allocation.assignments()
          + (isFromReservation ? " from its reservation" : isBackfill ? " as backfill" : "");
    }
  }

  public record Preempted(Instant time, Allocation allocation, Workload preemptor, boolean isMove)
      implements Decision.Preempted {
    @Override
    public Workload workload() {
      return allocation.workload();
    }

    @Override
    public void accept(DecisionListener listener) {
      listener.onPreempted(this);
    }

    @Override
    public String toString() {
      return (isMove ? "moved " : "preempted ") + workload().id() + " for " + preemptor.id();
    }
  }

  public record Reserved(Instant time, Reservation reservation) implements Decision.Reserved {
    @Override
    public Workload workload() {
      return reservation.workload();
    }

    @Override
    public void accept(DecisionListener listener) {
      listener.onReserved(this);
    }

    @Override
    public String toString() {
      return "reserved "
          + reservation.assignments()
          + " for "
          + workload().id()
          + (reservation.isByWaiting() ? " by waiting" : "");
    }
  }

  public record Unreserved(Instant time, Reservation reservation, Reason reason)
      implements Decision.Unreserved {
    @Override
    public Workload workload() {
      return reservation.workload();
    }

    @Override
    public void accept(DecisionListener listener) {
      listener.onUnreserved(this);
    }

    @Override
    public String toString() {
      return "unreserved " + workload().id() + ": " + reason;
    }
  }

  public record Lost(Instant time, Allocation allocation, String node, List<String> gpuIds)
      implements Decision.Lost {
    @Override
    public Workload workload() {
      return allocation.workload();
    }

    @Override
    public void accept(DecisionListener listener) {
      listener.onLost(this);
    }

    @Override
    public String toString() {
      return workload().id() + " lost " + node + (gpuIds.isEmpty() ? "" : gpuIds);
    }
  }

  public record Grown(Instant time, Allocation allocation, List<Assignment> added, boolean isRepair)
      implements Decision.Grown {
    @Override
    public Workload workload() {
      return allocation.workload();
    }

    @Override
    public void accept(DecisionListener listener) {
      listener.onGrown(this);
    }

    @Override
    public String toString() {
      return (isRepair ? "repaired " : "grew ") + workload().id() + " on " + added;
    }
  }

  public record Shrunk(
      Instant time, Allocation allocation, List<Assignment> leaving, Workload preemptor)
      implements Decision.Shrunk {
    @Override
    public Workload workload() {
      return allocation.workload();
    }

    @Override
    public void accept(DecisionListener listener) {
      listener.onShrunk(this);
    }

    @Override
    public String toString() {
      return "shrank " + workload().id() + " by " + leaving + " for " + preemptor.id();
    }
  }

  public record RepairFailed(Instant time, Allocation allocation) implements Decision.RepairFailed {
    @Override
    public Workload workload() {
      return allocation.workload();
    }

    @Override
    public void accept(DecisionListener listener) {
      listener.onRepairFailed(this);
    }

    @Override
    public String toString() {
      return "could not repair " + workload().id();
    }
  }
}

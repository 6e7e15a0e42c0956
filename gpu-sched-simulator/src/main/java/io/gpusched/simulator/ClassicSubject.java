package io.gpusched.simulator;

import io.gpusched.core.baseline.ClassicScheduler;
import io.gpusched.placement.Explanation;
import io.gpusched.scheduler.Decision;
import io.gpusched.scheduler.DecisionListener;
import io.gpusched.workload.Allocation;
import io.gpusched.workload.AllocationId;
import io.gpusched.workload.Workload;
import java.time.Instant;
import java.time.InstantSource;
import java.util.List;

/** A baseline. */
record ClassicSubject(ClassicScheduler scheduler, InstantSource clock) implements Subject {
  private record Started(Allocation allocation, boolean isBackfill) implements Decision.Allocated {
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
    public boolean isFromReservation() {
      return false;
    }
  }

  @Override
  public void submit(Workload workload) {
    // These schedulers know nothing of elastic work, so it runs at its full size.
    scheduler.submit(
        workload.isElastic()
            ? workload.toBuilder().replicas(workload.replicas()).build()
            : workload,
        clock.instant());
  }

  @Override
  public List<Decision> schedule() {
    return scheduler.schedule(clock.instant()).stream()
        .<Decision>map(start -> new Started(start.allocation(), start.isBackfill()))
        .toList();
  }

  @Override
  public void release(AllocationId id) {
    scheduler.release(id, clock.instant());
  }

  @Override
  public Explanation explain(Workload workload) {
    throw new UnsupportedOperationException("a baseline has no listener to explain to");
  }
}

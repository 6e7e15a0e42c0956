package io.gpusched.simulator;

import io.gpusched.placement.Explanation;
import io.gpusched.scheduler.Decision;
import io.gpusched.workload.AllocationId;
import io.gpusched.workload.Workload;
import java.time.Instant;
import java.util.List;
import java.util.Optional;

/** What a replay drives: a real scheduler, or a {@link Baseline}. */
interface Subject {
  void submit(Workload workload);

  List<Decision> schedule();

  void release(AllocationId id);

  default void release(AllocationId id, int replica) {
    throw new UnsupportedOperationException("a baseline shrinks nothing");
  }

  Explanation explain(Workload workload);

  default Optional<Instant> nextWakeUp() {
    return Optional.empty();
  }

  default void checkpoint(AllocationId id) {}

  default void withdraw(Workload workload) {
    throw new UnsupportedOperationException("a baseline runs only in time");
  }
}

package io.gpusched.scheduler;

import io.gpusched.workload.Allocation;
import io.gpusched.workload.Workload;
import java.time.Instant;
import java.util.List;

/**
 * All that a scheduler knew at one instant, apart from its settings and hooks. {@code gpu-sched-io}
 * writes and reads it, and {@code Schedulers.Builder} makes a scheduler that goes on from it.
 *
 * <p>Immutable, so any thread may write it out. Only the library implements this interface.
 */
public interface SavedState {
  /** Returns when it was taken. */
  Instant time();

  /** Returns what ran or was stopping. */
  List<Allocation> allocations();

  /** Returns the workloads that waited, oldest first. */
  List<Workload> pending();
}

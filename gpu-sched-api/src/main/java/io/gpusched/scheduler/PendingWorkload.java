package io.gpusched.scheduler;

import io.gpusched.placement.Explanation;
import io.gpusched.placement.Reason;
import io.gpusched.workload.Workload;
import java.time.Duration;
import java.time.Instant;
import java.util.Optional;

/** A workload that waits. Immutable. Only the library implements this interface. */
public interface PendingWorkload {
  /** Returns the workload, with any edits. */
  Workload workload();

  /** Returns when it was first submitted, which gives its age. A victim keeps that. */
  Instant submittedAt();

  /** Returns how long it has waited since it was last submitted. */
  Duration waited();

  /** Returns what blocks it, as {@link Scheduler#explain} does. */
  Explanation why();

  /**
   * Returns when it would start if no more work came, and all work ran to its time limit. It is
   * empty unless the query asked for start times.
   */
  Optional<Instant> estimatedStart();

  /**
   * Returns why a start time was asked for in vain: {@link Reason#NO_TIME_LIMIT}, {@link
   * Reason#TOO_FAR_BACK}, or a cause that no end of other work lifts, such as {@link Reason#HELD}.
   */
  Optional<Reason> whyNoEstimate();
}

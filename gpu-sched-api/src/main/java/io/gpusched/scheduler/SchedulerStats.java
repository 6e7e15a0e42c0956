package io.gpusched.scheduler;

import io.gpusched.cluster.Node;
import io.gpusched.resource.Resources;
import java.time.Duration;

/**
 * Gauges and counters at one instant, for a metrics library to poll. Counters never fall.
 * Immutable. Only the library implements this interface.
 */
public interface SchedulerStats {
  /** Returns the number of nodes. */
  int nodes();

  /** Returns the sum of {@link Node#capacity()} over the nodes. */
  Resources capacity();

  /** Returns what running and stopping allocations are charged. */
  Resources allocated();

  /** Returns the number of workloads that wait, with a reservation or without. */
  int waiting();

  /** Returns the number of allocations that run and were not told to stop. */
  int running();

  /** Returns the number of allocations that were told to stop and are not yet released. */
  int stopping();

  /** Returns the number of reservations. */
  int reservations();

  /** Returns how many submissions were accepted. */
  long submittedTotal();

  /** Returns how many starts were decided. */
  long startedTotal();

  /** Returns the sum of the waits that those starts ended. */
  Duration waitedTotal();

  /** Returns how many of those starts were backfill. */
  long backfilledTotal();

  /** Returns how many victims were told to stop. */
  long preemptedTotal();

  /** Returns how many allocations were released. */
  long releasedTotal();

  /** Returns how many failed launches were reported. */
  long failedLaunchesTotal();
}

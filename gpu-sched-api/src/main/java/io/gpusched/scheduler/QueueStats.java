package io.gpusched.scheduler;

import io.gpusched.resource.Resources;
import java.time.Duration;

/**
 * The gauges of one queue at one instant, including the queues below it. Immutable. Only the
 * library implements this interface.
 */
public interface QueueStats {
  /** Returns the queue's path. */
  String path();

  /** Returns what its running and stopping allocations are charged. */
  Resources allocated();

  /** Returns what its reservations will be charged once they start. */
  Resources reserved();

  /** Returns the number of its workloads that wait. */
  int waiting();

  /** Returns the longest that one of them has waited, leaving out those that are held. */
  Duration longestWait();
}

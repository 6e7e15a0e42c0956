package io.gpusched.scheduler;

/** Receives decisions by kind. Every method does nothing by default, as those added later will. */
public interface DecisionListener {
  /** Called when a workload is to be started. */
  default void onAllocated(Decision.Allocated decision) {}

  /** Called when a workload is to be stopped. */
  default void onPreempted(Decision.Preempted decision) {}

  /** Called when replicas are to be added to a workload that runs. */
  default void onGrown(Decision.Grown decision) {}

  /** Called when some replicas of a workload are to be stopped. */
  default void onShrunk(Decision.Shrunk decision) {}

  /** Called when a workload is to be stopped, because lost replicas were not replaced in time. */
  default void onRepairFailed(Decision.RepairFailed decision) {}

  /** Called when room is reserved. */
  default void onReserved(Decision.Reserved decision) {}

  /** Called when a reservation ends. */
  default void onUnreserved(Decision.Unreserved decision) {}

  /** Called when a workload loses a node or device. */
  default void onLost(Decision.Lost decision) {}

  /**
   * Called by a service in place of decisions that it dropped because this listener fell too far
   * behind. Later decisions follow. A listener that tracks state should read a snapshot now.
   */
  default void onMissed(long count) {}
}

package io.gpusched.core.ledger;

/** A change to a ledger that may let a waiting workload be served, or may upset a reservation. */
public sealed interface Event {
  /** Room on a node is free, is being vacated, or has changed hands. */
  record RoomFreed(NodeState node) implements Event {}

  /** A node was added, changed or removed. Often only its labels have changed. */
  record NodeChanged(NodeState node, boolean labelsOnly) implements Event {}

  /** The accounts that a workload is charged to have less in use, or soon will. */
  record UsageFell(Demand demand) implements Event {}

  /** They have more in use, which may end the protection that a guarantee gave. */
  record UsageRose(Demand demand) implements Event {}

  /** An allocation was told to stop, runs on after all, saved its work, or was released. */
  record AllocationChanged(AllocationState allocation, boolean wasStopping) implements Event {}

  /**
   * A reservation was made, has stalled or has ended, or the work that it waits for has changed.
   */
  record ReservationChanged(ReservationState reservation) implements Event {}

  /** A holding got room or a new charge without a fit test, so it may be in another's way. */
  record Imposed(Holding holding) implements Event {}
}

package io.gpusched.core.scheduler;

import io.gpusched.core.ledger.Demand;
import io.gpusched.core.ledger.Grant;
import io.gpusched.workload.Workload;
import java.time.Instant;
import java.util.Comparator;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A workload that waits, and what the scheduler remembers of its wait. */
final class Waiter {
  /** The order within a queue: higher priority, then earlier submission. */
  static final Comparator<Waiter> IN_LINE =
      (one, other) ->
          one.priority != other.priority
              ? Integer.compare(other.priority, one.priority)
              : Long.compare(one.serial, other.serial);

  final Demand demand;
  final long serial;
  final Instant since;
  private final int priority;

  boolean preemptedBefore;
  boolean mayNotPreempt;

  /** When its back-off ends. */
  Instant notBefore = Instant.MIN;

  /** Whether it still waits. */
  boolean live = true;

  /** Whether it is due to be tried. */
  boolean active;

  /** The others that are stuck as it is, once it has been tried in vain. */
  WaitingRoom.@Nullable Crowd crowd;

  /** Whether a policy or hook threw at its last try. */
  boolean hookFailed;

  /** How often its reservations have lapsed, and the work that the last one waited for. */
  int lapses;

  List<Grant> lapsedOn = List.of();

  /** Whether it can never fit, as of this version of the nodes and queues. */
  boolean neverFits;

  long neverFitsVersion = -1;

  Waiter(Demand demand, long serial, Instant since) {
    this.demand = demand;
    this.serial = serial;
    this.since = since;
    priority = demand.workload().priority();
  }

  Workload workload() {
    return demand.workload();
  }

  String id() {
    return workload().id();
  }
}

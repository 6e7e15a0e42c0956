package io.gpusched.simulator;

import io.gpusched.workload.Allocation;
import io.gpusched.workload.AllocationId;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.PriorityQueue;
import java.util.Queue;
import java.util.Set;

/** Has each running job save its work at a fixed interval from its start. */
final class Checkpoints {
  private record Due(Duration time, long serial, Allocation allocation) {}

  private static final Comparator<Due> BY_TIME =
      Comparator.comparing(Due::time).thenComparingLong(Due::serial);

  private final Duration interval;
  private final Queue<Due> next = new PriorityQueue<>(BY_TIME);
  private final Set<AllocationId> running = new HashSet<>();
  private long starts;

  /** Creates the checkpoints of a run, which has none if the interval is zero. */
  Checkpoints(Duration interval) {
    this.interval = interval;
  }

  void started(Duration now, Allocation allocation) {
    if (!interval.isZero()) {
      running.add(allocation.id());
      next.add(new Due(now.plus(interval), starts++, allocation));
    }
  }

  /** Records that a job has ended or was told to stop, and saves no more. */
  void stopped(Allocation allocation) {
    running.remove(allocation.id());
  }

  /** Returns how much of a run of this length is saved. */
  Duration savedOf(Duration run) {
    return interval.isZero() ? Duration.ZERO : interval.multipliedBy(run.dividedBy(interval));
  }

  /** Reports the latest checkpoint of each job up to a time. No decision is made between those. */
  void catchUp(Duration now, SimulatedHost host) {
    if (next.isEmpty()) {
      return;
    }
    List<Due> latest = new ArrayList<>();
    while (!next.isEmpty() && next.element().time.compareTo(now) <= 0) {
      Due due = next.remove();
      if (running.contains(due.allocation.id())) {
        latest.add(
            new Due(due.time.plus(savedOf(now.minus(due.time))), due.serial, due.allocation));
      }
    }
    latest.sort(BY_TIME);
    for (Due due : latest) {
      host.moveTo(due.time);
      host.checkpoint(due.allocation);
      next.add(new Due(due.time.plus(interval), due.serial, due.allocation));
    }
  }
}

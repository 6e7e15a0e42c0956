package io.gpusched.simulator;

import io.gpusched.request.Request;
import io.gpusched.workload.Allocation;
import io.gpusched.workload.Assignment;
import io.gpusched.workload.Workload;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;

/**
 * One start of a job, and the work that it gets done. Work is measured as time at full size, and is
 * done in proportion to the GPUs of the replicas that run, or to their number if they have none.
 */
final class Attempt {
  /** From some time on, a size and the work that had been done by then. */
  private record Stretch(Duration from, Duration workBefore, long size) {}

  private final long fullSize;
  private final List<Stretch> stretches = new ArrayList<>(1);
  private Allocation allocation;

  Attempt(Duration now, Allocation allocation) {
    this.allocation = allocation;
    Workload workload = allocation.workload();
    fullSize =
        workload.isElastic() ? workload.replicas().stream().mapToLong(Attempt::sizeOf).sum() : 1;
    stretches.add(new Stretch(now, Duration.ZERO, workload.isElastic() ? sizeOf(allocation) : 1));
  }

  /** Returns the allocation after its latest change. */
  Allocation allocation() {
    return allocation;
  }

  Duration start() {
    return stretches.get(0).from;
  }

  /** Takes in a change of replicas. Those that are stopping do no more work. */
  void resize(Duration now, Allocation changed) {
    allocation = changed;
    if (sizeOf(changed) != stretches.get(stretches.size() - 1).size) {
      stretches.add(new Stretch(now, workBy(now), sizeOf(changed)));
    }
  }

  Duration workBy(Duration time) {
    int last = stretches.size() - 1;
    while (stretches.get(last).from.compareTo(time) > 0) {
      last--;
    }
    Stretch stretch = stretches.get(last);
    return stretch.workBefore.plus(scaled(time.minus(stretch.from), stretch.size, fullSize));
  }

  /**
   * Returns when it will have done some work at its present size, and no sooner than its last
   * change.
   */
  Duration timeOf(Duration work) {
    Stretch last = stretches.get(stretches.size() - 1);
    Duration left = work.minus(last.workBefore);
    return left.isNegative() ? last.from : last.from.plus(scaled(left, fullSize, last.size));
  }

  private static Duration scaled(Duration time, long times, long over) {
    return times == over ? time : time.multipliedBy(times).dividedBy(over);
  }

  private static long sizeOf(Allocation allocation) {
    return allocation.assignments().stream()
        .map(Assignment::replica)
        .filter(replica -> !allocation.stoppingReplicas().containsKey(replica))
        .mapToLong(replica -> sizeOf(allocation.workload().replicas().get(replica)))
        .sum();
  }

  private static long sizeOf(Request replica) {
    return Math.max(1, replica.gpuMillis());
  }
}

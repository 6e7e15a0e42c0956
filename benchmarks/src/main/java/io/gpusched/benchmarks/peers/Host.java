package io.gpusched.benchmarks.peers;

import io.gpusched.benchmarks.trace.Machine;
import io.gpusched.core.Schedulers;
import io.gpusched.policy.Policy;
import io.gpusched.scheduler.Decision;
import io.gpusched.scheduler.Scheduler;
import io.gpusched.workload.Allocation;
import io.gpusched.workload.Assignment;
import io.gpusched.workload.Workload;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Drives gpu-sched through its public API, one workload at a time. */
public final class Host {
  private final Scheduler scheduler;

  /** Kept so that the compiler cannot leave out the reading of a decision. */
  private long read;

  /** Starts a scheduler with default settings on these machines. */
  public Host(Policy policy, List<Machine> machines) {
    scheduler = Schedulers.builder().policy(policy).build();
    machines.forEach(machine -> scheduler.putNode(machine.toNode()));
  }

  /** The scheduler that is driven. */
  public Scheduler scheduler() {
    return scheduler;
  }

  /** Submits, schedules and reads the node and devices. What does not start is withdrawn. */
  public @Nullable Allocation offer(Workload workload) {
    scheduler.submit(workload);
    for (Decision decision : scheduler.schedule()) {
      if (decision instanceof Decision.Allocated allocated) {
        Assignment assignment = allocated.allocation().assignments().get(0);
        read += assignment.node().length() + assignment.gpuIds().size();
        return allocated.allocation();
      }
    }
    scheduler.withdraw(workload.id());
    return null;
  }

  @Override
  public String toString() {
    return "Host[" + read + "]";
  }
}

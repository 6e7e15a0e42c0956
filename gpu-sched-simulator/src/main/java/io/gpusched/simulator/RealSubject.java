package io.gpusched.simulator;

import io.gpusched.placement.Explanation;
import io.gpusched.queue.QueueTree;
import io.gpusched.scheduler.Decision;
import io.gpusched.scheduler.Scheduler;
import io.gpusched.trace.ClusterTrace;
import io.gpusched.workload.AllocationId;
import io.gpusched.workload.Workload;
import java.time.Instant;
import java.util.List;
import java.util.Optional;

/** A real scheduler. */
record RealSubject(Scheduler scheduler) implements Subject {
  static Subject of(Scheduler scheduler, ClusterTrace trace) {
    if (!trace.queues().equals(QueueTree.automatic())) {
      scheduler.setQueues(trace.queues());
    }
    trace.nodes().forEach(scheduler::putNode);
    return new RealSubject(scheduler);
  }

  @Override
  public void submit(Workload workload) {
    scheduler.submit(workload);
  }

  @Override
  public List<Decision> schedule() {
    return scheduler.schedule();
  }

  @Override
  public void release(AllocationId id) {
    scheduler.release(id);
  }

  @Override
  public void release(AllocationId id, int replica) {
    scheduler.release(id, replica);
  }

  @Override
  public Explanation explain(Workload workload) {
    return scheduler.explain(workload.id());
  }

  @Override
  public Optional<Instant> nextWakeUp() {
    return scheduler.nextWakeUp();
  }

  @Override
  public void checkpoint(AllocationId id) {
    scheduler.checkpoint(id);
  }

  @Override
  public void withdraw(Workload workload) {
    scheduler.withdraw(workload.id());
  }
}

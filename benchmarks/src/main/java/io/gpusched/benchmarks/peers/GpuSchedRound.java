package io.gpusched.benchmarks.peers;

import io.gpusched.benchmarks.trace.PodTrace;
import io.gpusched.policy.Policy;
import io.gpusched.workload.Workload;
import java.util.List;

/** This library, asked for one decision at a time. It starts with nothing learnt. */
public final class GpuSchedRound implements Round {
  private final Host host;
  private final List<Workload> workloads;

  /** Starts a scheduler on the trace's machines. */
  public GpuSchedRound(Policy policy, PodTrace trace) {
    host = new Host(policy, trace.machines());
    workloads = trace.pods().stream().map(pod -> pod.toWorkload().build()).toList();
  }

  @Override
  public int place() {
    int placed = 0;
    for (Workload workload : workloads) {
      if (host.offer(workload) != null) {
        placed++;
      }
    }
    return placed;
  }

  /** Does as {@link #place}, and returns the nanoseconds that each decision took. */
  public double[] timeEach() {
    double[] nanos = new double[workloads.size()];
    for (int i = 0; i < nanos.length; i++) {
      long start = System.nanoTime();
      host.offer(workloads.get(i));
      nanos[i] = (double) (System.nanoTime() - start);
    }
    return nanos;
  }
}

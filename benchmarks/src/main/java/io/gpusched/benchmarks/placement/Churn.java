package io.gpusched.benchmarks.placement;

import io.gpusched.benchmarks.peers.Host;
import io.gpusched.benchmarks.peers.Round;
import io.gpusched.benchmarks.trace.Pod;
import io.gpusched.benchmarks.trace.PodTrace;
import io.gpusched.policy.Policy;
import io.gpusched.queue.QueueSpec;
import io.gpusched.queue.QueueTree;
import io.gpusched.workload.Allocation;
import io.gpusched.workload.Workload;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import java.util.stream.IntStream;

/**
 * A cluster that stays 90% full while jobs end and start, in 1,000 queues. Before each arrival,
 * random jobs end until under 90% of the GPUs are allocated, and one more ends after a refusal.
 */
final class Churn {
  private static final int DEPARTMENTS = 10;
  private static final int TEAMS = 100;
  private static final int ARRIVALS_A_ROUND = 10_000;

  private final Random random = new Random(1);
  private final PodTrace trace;
  private final Host host;
  private final long capacity;
  private final List<Allocation> running = new ArrayList<>();
  private long allocated;
  private long arrivals;

  Churn(Policy policy, PodTrace trace) {
    this.trace = trace;
    capacity = trace.gpuMillis();
    host = new Host(policy, trace.machines());
    List<QueueSpec> teams = IntStream.range(0, TEAMS).mapToObj(i -> QueueSpec.of("t" + i)).toList();
    host.scheduler()
        .setQueues(
            QueueTree.of(
                IntStream.range(0, DEPARTMENTS)
                    .mapToObj(i -> QueueSpec.builder("d" + i).weight(1 + i).children(teams).build())
                    .toList()));
  }

  /** The next arrivals. Rounds carry on from each other, so the first ones fill the cluster. */
  Round nextRound() {
    List<Workload> workloads = new ArrayList<>();
    for (int i = 0; i < ARRIVALS_A_ROUND; i++) {
      Pod pod = trace.pods().get(random.nextInt(trace.pods().size())).named("job-" + arrivals++);
      String queue = "d" + random.nextInt(DEPARTMENTS) + ".t" + random.nextInt(TEAMS);
      workloads.add(pod.toWorkload().queue(queue).build());
    }
    return () -> offer(workloads);
  }

  double percentFull() {
    return 100.0 * (double) allocated / (double) capacity;
  }

  private int offer(List<Workload> workloads) {
    int placed = 0;
    for (Workload workload : workloads) {
      while (percentFull() >= 90) {
        endOne();
      }
      Allocation allocation = host.offer(workload);
      if (allocation != null) {
        running.add(allocation);
        allocated += workload.gpuMillis();
        placed++;
      } else if (!running.isEmpty()) {
        endOne();
      }
    }
    return placed;
  }

  private void endOne() {
    int last = running.size() - 1;
    Collections.swap(running, random.nextInt(running.size()), last);
    Allocation ended = running.remove(last);
    host.scheduler().release(ended.id());
    allocated -= ended.workload().gpuMillis();
  }
}

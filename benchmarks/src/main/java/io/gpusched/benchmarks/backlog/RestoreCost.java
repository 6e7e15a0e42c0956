package io.gpusched.benchmarks.backlog;

import io.gpusched.benchmarks.Figures;
import io.gpusched.benchmarks.release.Probe;
import io.gpusched.benchmarks.release.Sampling;
import io.gpusched.request.Request;
import io.gpusched.scheduler.Scheduler;
import io.gpusched.workload.Allocation;
import io.gpusched.workload.AllocationId;
import io.gpusched.workload.Assignment;
import io.gpusched.workload.Workload;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.stream.IntStream;

/**
 * Times the restoring of 10,000 and of 100,000 allocations of one GPU, five to a node, while 2,000
 * workloads wait. The other three GPUs of each node are taken from the start, so that no waiter can
 * start in room that has yet to be restored.
 */
record RestoreCost(boolean scheduleAfterEach) implements Probe {
  private static final int WAITERS = 2000;
  private static final int RESTORED_ON_A_NODE = 5;
  private static final Duration SAMPLING_TIME = Duration.ofSeconds(5);

  @Override
  public void measure(Output output) {
    Sampling.compareSizes(output, () -> measure(10_000, output), () -> measure(100_000, output));
  }

  private double measure(int allocations, Output output) {
    double median =
        Figures.median(Sampling.take(() -> timeMillis(allocations), SAMPLING_TIME, 100));
    output.add(
        "Millis" + allocations, String.format(Locale.ROOT, "%,d allocations", allocations), median);
    return median;
  }

  private double timeMillis(int count) {
    Scheduler scheduler = BusyCluster.builder().build();
    List<Allocation> stored = new ArrayList<>();
    for (int node = 0; node < count / RESTORED_ON_A_NODE; node++) {
      scheduler.putNode(BusyCluster.node(node, "first"));
      scheduler.restore(allocation(node, RESTORED_ON_A_NODE, 8));
      for (int gpu = 0; gpu < RESTORED_ON_A_NODE; gpu++) {
        stored.add(allocation(node, gpu, gpu + 1));
      }
    }
    IntStream.range(0, WAITERS).forEach(i -> scheduler.submit(BusyCluster.waiter(i, i)));
    BusyCluster.expectStarts(0, scheduler.schedule());

    long start = BusyCluster.cpuNanos();
    for (Allocation allocation : stored) {
      scheduler.restore(allocation);
      if (scheduleAfterEach) {
        BusyCluster.expectStarts(0, scheduler.schedule());
      }
    }
    BusyCluster.expectStarts(0, scheduler.schedule());
    long nanos = BusyCluster.cpuNanos() - start;

    if (scheduler.stats().running() != count + count / RESTORED_ON_A_NODE) {
      throw new IllegalStateException("allocations were lost: " + scheduler.stats());
    }
    return (double) nanos / 1e6;
  }

  private static Allocation allocation(int node, int fromGpu, int toGpu) {
    String id = "job-" + node + "-" + fromGpu;
    Workload job = BusyCluster.job(id, BusyCluster.PRIORITY, Request.gpus(toGpu - fromGpu));
    List<String> gpus = IntStream.range(fromGpu, toGpu).mapToObj(Integer::toString).toList();
    return Allocation.builder(AllocationId.of(id), job, Instant.EPOCH)
        .assignment(Assignment.of(0, "n" + node, gpus))
        .build();
  }
}

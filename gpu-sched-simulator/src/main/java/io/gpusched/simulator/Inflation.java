package io.gpusched.simulator;

import static java.util.stream.Collectors.toCollection;

import io.gpusched.check.Checks;
import io.gpusched.cluster.Gpu;
import io.gpusched.request.GpuClaim;
import io.gpusched.request.Request;
import io.gpusched.simulator.charge.GpuCharge;
import io.gpusched.trace.ClusterTrace;
import io.gpusched.trace.TraceJob;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Random;
import java.util.Set;

/** Brings a trace's GPU demand to a multiple of its capacity. */
final class Inflation {
  private static final int MAX_JOBS = 5_000_000;

  private final List<TraceJob> jobs;
  private final Gpu typicalGpu;
  private final Random random;
  private final double target;
  private long demand;

  private Inflation(ClusterTrace trace, double ratio, Random random) {
    this.random = random;
    // A recorded wait says nothing about another load, and a renamed job has none.
    jobs =
        trace.jobs().stream()
            .map(job -> job.recordedWait().isEmpty() ? job : renamed(job, job.workload().id()))
            .collect(toCollection(ArrayList::new));
    typicalGpu = medianByMemory(trace);
    target = Math.rint(ratio * GpuCharge.capacityOf(trace));
    demand = jobs.stream().mapToLong(this::demandOf).sum();
  }

  static List<TraceJob> inflate(ClusterTrace trace, double ratio, Random random) {
    if (!(ratio > 0 && Double.isFinite(ratio))) {
      throw Checks.invalid("inflation", "above 0", ratio);
    }
    Inflation inflation = new Inflation(trace, ratio, random);
    Collections.shuffle(inflation.jobs, random);
    if (inflation.demand > inflation.target) {
      inflation.dropJobs();
    } else {
      inflation.appendCopies();
    }
    return inflation.jobs;
  }

  private static Gpu medianByMemory(ClusterTrace trace) {
    return trace.nodes().stream()
        .flatMap(node -> node.gpus().stream())
        .sorted(Comparator.comparingLong(gpu -> gpu.memoryBytes().orElse(0)))
        .skip(trace.gpus() / 2)
        .findFirst()
        .orElseThrow(() -> new IllegalArgumentException("cannot inflate: no node has a GPU"));
  }

  /** The jobs are in random order already, so those at the end are a random choice. */
  private void dropJobs() {
    while (demand > target) {
      demand -= demandOf(jobs.remove(jobs.size() - 1));
    }
  }

  private void appendCopies() {
    int originals = jobs.size();
    if (demand == 0) {
      throw new IllegalArgumentException("cannot inflate: no workload asks for a GPU");
    }
    if (target / demand * originals > Math.max(MAX_JOBS, originals)) {
      throw new IllegalArgumentException(
          "cannot inflate: it would take more than " + MAX_JOBS + " workloads");
    }
    Set<String> ids = new HashSet<>();
    jobs.forEach(job -> ids.add(job.workload().id()));
    int copies = 0;
    for (TraceJob next = draw(originals);
        demand + demandOf(next) <= target;
        next = draw(originals)) {
      String id;
      do {
        id = next.workload().id() + "-copy-" + ++copies;
      } while (ids.contains(id));
      jobs.add(renamed(next, id));
      demand += demandOf(next);
    }
  }

  private static TraceJob renamed(TraceJob job, String id) {
    TraceJob copy =
        TraceJob.of(job.workload().toBuilder().id(id).build()).submittedAt(job.submitTime());
    return job.duration().map(copy::lasting).orElse(copy);
  }

  private TraceJob draw(int originals) {
    return jobs.get(random.nextInt(originals));
  }

  /** A slice that names memory or a slot counts as it would be charged on a typical device. */
  private long demandOf(TraceJob job) {
    long total = 0;
    for (Request request : job.workload().replicas()) {
      long charge = 0;
      for (GpuClaim claim : request.claims()) {
        if (claim.stage() != GpuClaim.Stage.INIT) {
          charge += claim.count() * GpuCharge.millis(claim, typicalGpu);
        }
      }
      total += Math.max(charge, request.gpuMillis());
    }
    return total;
  }
}

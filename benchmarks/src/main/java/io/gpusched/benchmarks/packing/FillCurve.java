package io.gpusched.benchmarks.packing;

import io.gpusched.core.Schedulers;
import io.gpusched.policy.Policy;
import io.gpusched.simulator.Replay;
import io.gpusched.simulator.Traces;
import io.gpusched.trace.ClusterTrace;
import io.gpusched.trace.ReplayListener;
import io.gpusched.workload.Workload;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.stream.LongStream;

/** How much GPU capacity is allocated as demand grows, in a fill. All figures are percentages. */
final class FillCurve {
  static final int FINAL_DEMAND = 130;

  private final double[] allocated = new double[FINAL_DEMAND + 1];
  private final double[] refused = new double[FINAL_DEMAND + 1];

  private FillCurve() {}

  /** The mean of the fills with seeds from 1 to {@code seeds}. */
  static FillCurve mean(ClusterTrace trace, Policy policy, int seeds) {
    List<FillCurve> runs =
        LongStream.rangeClosed(1, seeds)
            .parallel()
            .mapToObj(seed -> run(Traces.inflate(trace, FINAL_DEMAND / 100.0, seed), policy))
            .toList();
    FillCurve mean = new FillCurve();
    for (FillCurve run : runs) {
      for (int demand = 0; demand <= FINAL_DEMAND; demand++) {
        mean.allocated[demand] += run.allocated[demand] / seeds;
        mean.refused[demand] += run.refused[demand] / seeds;
      }
    }
    return mean;
  }

  private static FillCurve run(ClusterTrace trace, Policy policy) {
    FillCurve curve = new FillCurve();
    double capacityMillis = 1000.0 * (double) trace.gpus();
    ReplayListener recorder =
        new ReplayListener() {
          private long askedMillis;

          @Override
          public void onSubmitted(Duration time, Workload workload) {
            askedMillis += workload.gpuMillis();
          }

          @Override
          public void onProgress(Duration time, double allocated, int done) {
            double demand = 100.0 * (double) askedMillis / capacityMillis;
            int from = Math.min(FINAL_DEMAND, (int) Math.ceil(demand));
            Arrays.fill(curve.allocated, from, FINAL_DEMAND + 1, allocated);
            Arrays.fill(curve.refused, from, FINAL_DEMAND + 1, Math.max(0, demand - allocated));
          }
        };
    Replay.of(clock -> Schedulers.builder().clock(clock).policy(policy).build())
        .withListener(recorder)
        .runFill(trace);
    return curve;
  }

  /** What is allocated after the last request that keeps demand within this percentage. */
  double allocatedAt(int demand) {
    return allocated[demand];
  }

  /** What has been refused by then. */
  double refusedBy(int demand) {
    return refused[demand];
  }
}

package io.gpusched.benchmarks.topology;

import com.google.common.math.Stats;
import io.gpusched.cluster.Node;
import io.gpusched.io.csv.NodeFile;
import io.gpusched.io.csv.WorkloadFile;
import io.gpusched.io.yaml.QueueFile;
import io.gpusched.queue.QueueTree;
import io.gpusched.simulator.ReplayStats;
import io.gpusched.trace.ClusterTrace;
import io.gpusched.trace.TraceJob;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Random;
import java.util.function.ToDoubleFunction;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** A trace of a real cluster as one pool with racks, and runs of it that differ a little. */
final class PooledTrace {
  static final int NODES_IN_A_RACK = 8;

  private PooledTrace() {}

  static ClusterTrace read(Path folder) {
    QueueTree queues = QueueFile.read(folder.resolve("pool.yaml"), System.err::println);
    List<Node> nodes = new ArrayList<>();
    for (Node node : NodeFile.read(folder.resolve("nodes.csv"), System.err::println)) {
      nodes.add(node.toBuilder().label("rack", "r" + nodes.size() / NODES_IN_A_RACK).build());
    }
    return ClusterTrace.of(
        nodes,
        queues,
        WorkloadFile.read(folder.resolve("workloads.csv"), queues, System.err::println));
  }

  /**
   * Returns copies with each duration changed at random by up to 3%. One other placement changes
   * who is preempted days later, so a single run cannot tell two settings apart.
   */
  static Stream<ClusterTrace> perturbed(ClusterTrace trace, int runs) {
    return IntStream.range(0, runs).mapToObj(run -> perturbed(trace, new Random(7919L * run + 1)));
  }

  private static ClusterTrace perturbed(ClusterTrace trace, Random random) {
    List<TraceJob> jobs = new ArrayList<>();
    for (TraceJob job : trace.jobs()) {
      double seconds =
          job.duration().orElseThrow().toSeconds() * (0.97 + 0.06 * random.nextDouble());
      jobs.add(job.lasting(Duration.ofSeconds(Math.max(1, Math.round(seconds)))));
    }
    return ClusterTrace.of(trace.nodes(), trace.queues(), jobs);
  }

  /** Returns the mean of a figure, and its standard error if there are several runs. */
  static <R> String mean(List<R> runs, ToDoubleFunction<R> figure) {
    Stats stats = Stats.of(runs.stream().mapToDouble(figure));
    return runs.size() == 1
        ? String.format(Locale.ROOT, "%.2f", stats.mean())
        : String.format(
            Locale.ROOT,
            "%.2f +- %.2f",
            stats.mean(),
            stats.sampleStandardDeviation() / Math.sqrt(runs.size()));
  }

  static double waitMinutes(ReplayStats stats) {
    return (double) stats.meanWait().toMillis() / 60_000;
  }
}

package io.gpusched.io.slurm;

import io.gpusched.request.Request;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/**
 * Finds the jobs that Slurm started on a node that was already full, as it does with OverSubscribe
 * or where memory is not a consumable resource. The replay never does, so they wait longer in it.
 */
final class Overcommitment {
  /** {@code sacct --units} rounds memory. */
  private static final double ROUNDING = 1.01;

  private record Change(Instant time, JobRun run, int sign) {}

  private Overcommitment() {}

  /** Only jobs on one node count, since sacct does not say what a larger one had on each. */
  static void find(Collection<JobRun> runs, SlurmCluster cluster, Remarks remarks) {
    Map<String, List<Change>> byNode = new LinkedHashMap<>();
    for (JobRun run : runs) {
      Duration elapsed = run.elapsed().orElse(Duration.ZERO);
      if (run.shape().hosts().size() == 1 && !elapsed.isZero()) {
        List<Change> changes =
            byNode.computeIfAbsent(run.shape().hosts().get(0), absent -> new ArrayList<>());
        changes.add(new Change(run.start(), run, 1));
        changes.add(new Change(run.start().plus(elapsed), run, -1));
      }
    }
    byNode.forEach(
        (name, changes) -> cluster.node(name).ifPresent(node -> follow(node, changes, remarks)));
  }

  private static void follow(SlurmNode node, List<Change> changes, Remarks remarks) {
    changes.sort(Comparator.comparing(Change::time).thenComparingInt(Change::sign));
    long cpuMillis = 0;
    long memoryBytes = 0;
    long gpuMillis = 0;
    for (Change change : changes) {
      Request request = change.run.shape().replicas().get(0);
      cpuMillis += change.sign * request.resources().cpuMillis();
      memoryBytes += change.sign * request.resources().memoryBytes();
      gpuMillis += change.sign * request.gpuMillis();
      if (change.sign > 0
          && (cpuMillis > 1000 * node.cpus()
              || (double) (memoryBytes >> 20) > ROUNDING * (double) node.memory()
              || gpuMillis > 1000 * node.gres().total(Tres.GPU))) {
        remarks.add(
            "jobs that started on a full node, as with OverSubscribe, and so wait longer in the replay",
            change.run.id());
      }
    }
  }
}

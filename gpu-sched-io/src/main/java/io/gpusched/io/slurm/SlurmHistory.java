package io.gpusched.io.slurm;

import io.gpusched.io.BadInputException;
import io.gpusched.queue.QueueTree;
import io.gpusched.trace.ClusterTrace;
import io.gpusched.trace.TraceJob;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;

/**
 * The jobs that a Slurm cluster ran, as a trace to replay. Accounts become queues, partitions
 * become node labels, and each job keeps the wait that it had. Immutable.
 */
public final class SlurmHistory {
  private final ClusterTrace trace;
  private final Map<String, Integer> skippedRows;

  private SlurmHistory(ClusterTrace trace, Map<String, Integer> skippedRows) {
    this.trace = trace;
    this.skippedRows = skippedRows;
  }

  /**
   * Reads a history.
   *
   * @param jobs the output of {@code sacct --parsable2}
   * @param nodes the output of {@code scontrol show nodes} or of {@code sinfo -N}
   * @param queues a tree with a leaf named as each account, or {@link QueueTree#automatic()}
   * @param warnings hears where the trace differs from what the files say
   * @throws BadInputException naming the file, line, column and cause, and for a missing column the
   *     command that gives it
   */
  public static SlurmHistory read(
      Path jobs, Path nodes, QueueTree queues, Consumer<String> warnings) {
    SacctTable table = new SacctTable(jobs, warnings);
    SlurmCluster cluster = SlurmCluster.read(nodes, warnings);
    SkippedRows skipped = new SkippedRows();
    Remarks remarks = new Remarks();
    JobShapes shapes = new JobShapes(cluster, skipped, remarks);
    JobRuns runs = new JobRuns(new Accounts(queues), shapes, skipped, remarks);
    table.forEachRow(skipped, runs::add);
    List<TraceJob> replayed = runs.jobs(cluster);
    if (replayed.isEmpty()) {
      throw new BadInputException(
          "%s: there is no job to replay%s. Run: %s"
              .formatted(
                  jobs,
                  skipped.asMap().isEmpty() ? "" : ", as all rows are skipped " + skipped.asMap(),
                  SacctTable.COMMAND));
    }
    remarks.report(jobs, warnings);
    ClusterTrace trace =
        ClusterTrace.of(cluster.toNodes(shapes.usedNodes(), warnings), queues, replayed);
    warnIfOneSideLacksGpus(trace, jobs, nodes, warnings);
    return new SlurmHistory(trace, skipped.asMap());
  }

  private static void warnIfOneSideLacksGpus(
      ClusterTrace trace, Path jobs, Path nodes, Consumer<String> warnings) {
    boolean used =
        trace.jobs().stream()
            .flatMap(job -> job.workload().replicaGroups().stream())
            .anyMatch(group -> !group.request().claims().isEmpty());
    if (!used && trace.gpus() > 0) {
      warnings.accept(
          jobs
              + ": no job has a GPU. Slurm records them only if AccountingStorageTRES in slurm.conf lists gres/gpu");
    } else if (used && trace.gpus() == 0) {
      warnings.accept(
          nodes + ": no node has a GRES named gpu, so the jobs that need one are refused");
    }
  }

  /** Returns the nodes, the queues, and the jobs in order of arrival. */
  public ClusterTrace trace() {
    return trace;
  }

  /**
   * Returns how many rows are not replayed, by causes such as {@code job-step} and {@code
   * still-pending}.
   */
  public Map<String, Integer> skippedRows() {
    return skippedRows;
  }
}

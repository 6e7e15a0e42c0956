package io.gpusched.cli.kubernetes;

import io.gpusched.cli.input.BadInputException;
import io.gpusched.cli.input.TextFile;
import io.gpusched.kubernetes.dump.ClusterDump;
import io.gpusched.placement.FitTest;
import io.gpusched.queue.QueueTree;
import io.gpusched.trace.ClusterTrace;
import io.gpusched.trace.TraceJob;
import java.nio.file.Path;
import java.util.List;
import java.util.function.Consumer;

/**
 * The output of {@code kubectl get nodes,pods -A -o yaml} (or json), as a trace in which no pod
 * ends.
 *
 * @param fitTest the pods' host ports and anti-affinity
 */
public record KubernetesDump(ClusterTrace trace, FitTest fitTest) {
  private static final int MAX_MIB = 512;

  /**
   * Reads a file.
   *
   * @throws BadInputException if it is no such output, passes a limit or names an unknown queue
   */
  public static KubernetesDump read(Path file, QueueTree queues, Consumer<String> warnings) {
    String text = TextFile.read(file, MAX_MIB);
    try {
      ClusterDump dump = ClusterDump.read(text, warning -> warnings.accept(file + ": " + warning));
      List<TraceJob> jobs =
          dump.workloads().stream()
              .map(entry -> TraceJob.of(entry.workload()).submittedAt(entry.submit()))
              .toList();
      return new KubernetesDump(ClusterTrace.of(dump.nodes(), queues, jobs), dump.fitTest());
    } catch (IllegalArgumentException e) {
      String cause = String.valueOf(e.getMessage());
      throw new BadInputException(file + (cause.startsWith("line ") ? ", " : ": ") + cause);
    }
  }
}

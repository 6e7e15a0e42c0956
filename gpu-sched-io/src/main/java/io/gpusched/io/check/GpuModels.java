package io.gpusched.io.check;

import static java.util.stream.Collectors.toCollection;

import io.gpusched.check.Spelling;
import io.gpusched.io.text.Names;
import io.gpusched.trace.ClusterTrace;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Consumer;

/** A slip in a model would leave a workload waiting for ever, or a quota binding nothing. */
public final class GpuModels {
  private static final int MAX_WARNINGS = 5;

  private GpuModels() {}

  /**
   * Warns of the models that no node has: those in quotas, and the first few that workloads ask
   * for.
   */
  public static void warnOfUnknown(ClusterTrace trace, Consumer<String> warnings) {
    Set<String> present =
        trace.nodes().stream()
            .flatMap(node -> node.gpus().stream())
            .flatMap(gpu -> gpu.model().stream())
            .collect(toCollection(() -> new TreeSet<>(String.CASE_INSENSITIVE_ORDER)));
    trace
        .queues()
        .warningsFor(trace.nodes().stream().flatMap(node -> node.gpus().stream()).toList())
        .forEach(warnings);
    trace.jobs().stream()
        .flatMap(job -> job.workload().constraints().gpuModels().stream())
        .filter(model -> !present.contains(model))
        .distinct()
        .limit(MAX_WARNINGS)
        .map(
            model ->
                "no node has the GPU model "
                    + Names.quote(model)
                    + (present.isEmpty()
                        ? ""
                        : ". The nearest is " + Names.quote(Spelling.nearest(model, present))))
        .forEach(warnings);
  }
}

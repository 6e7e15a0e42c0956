package io.gpusched.io.check;

import static java.util.stream.Collectors.toCollection;

import io.gpusched.io.text.Names;
import io.gpusched.trace.ClusterTrace;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Consumer;

/** Models are compared exactly, so a slip would leave a workload waiting for ever. */
public final class GpuModels {
  private static final int MAX_WARNINGS = 5;

  private GpuModels() {}

  /** Warns of the first few models that a workload asks for and no node has. */
  public static void warnOfUnknown(ClusterTrace trace, Consumer<String> warnings) {
    Set<String> present =
        trace.nodes().stream()
            .flatMap(node -> node.gpus().stream())
            .flatMap(gpu -> gpu.model().stream())
            .collect(toCollection(TreeSet::new));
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
                        : ". The nearest is " + Names.quote(Names.nearest(model, present))))
        .forEach(warnings);
  }
}

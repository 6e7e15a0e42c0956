package io.gpusched.io.check;

import static java.util.stream.Collectors.toCollection;

import io.gpusched.check.Spelling;
import io.gpusched.cluster.Gpu;
import io.gpusched.io.text.Names;
import io.gpusched.trace.ClusterTrace;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Consumer;
import java.util.stream.Stream;

/** A slip in a model would leave a workload waiting for ever, or a quota binding nothing. */
public final class GpuModels {
  private static final int MAX_WARNINGS = 5;

  private GpuModels() {}

  /**
   * Warns of the models and MIG profiles that no node has: those in quotas, and the first few that
   * workloads ask for.
   */
  public static void warnOfUnknown(ClusterTrace trace, Consumer<String> warnings) {
    List<Gpu> gpus = trace.nodes().stream().flatMap(node -> node.gpus().stream()).toList();
    trace.queues().warningsFor(gpus).forEach(warnings);
    unknown(
            "GPU model",
            trace.jobs().stream().flatMap(job -> job.workload().constraints().gpuModels().stream()),
            gpus.stream().flatMap(gpu -> gpu.model().stream()))
        .forEach(warnings);
    unknown(
            "MIG profile",
            trace.jobs().stream()
                .flatMap(job -> job.workload().replicaGroups().stream())
                .flatMap(group -> group.request().claims().stream())
                .flatMap(claim -> claim.migProfile().stream()),
            gpus.stream().flatMap(gpu -> gpu.migProfile().stream()))
        .forEach(warnings);
  }

  private static Stream<String> unknown(String kind, Stream<String> asked, Stream<String> offered) {
    Set<String> present =
        offered.collect(toCollection(() -> new TreeSet<>(String.CASE_INSENSITIVE_ORDER)));
    return asked
        .filter(name -> !present.contains(name))
        .distinct()
        .limit(MAX_WARNINGS)
        .map(
            name ->
                "no node has the %s %s%s"
                    .formatted(
                        kind,
                        Names.quote(name),
                        present.isEmpty()
                            ? ""
                            : ". The nearest is " + Names.quote(Spelling.nearest(name, present))));
  }
}

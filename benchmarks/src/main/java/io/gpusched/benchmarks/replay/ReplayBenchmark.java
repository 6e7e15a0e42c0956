package io.gpusched.benchmarks.replay;

import io.gpusched.benchmarks.Figures;
import io.gpusched.benchmarks.release.Comparison;
import io.gpusched.benchmarks.release.Comparison.Case;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Parameters;

/** The time that the scheduler takes over the traces of real clusters, and over pinned jobs. */
@Command(name = "benchmarks/run replay", mixinStandardHelpOptions = true)
public final class ReplayBenchmark implements Callable<Integer> {
  @Parameters(
      paramLabel = "DIR",
      arity = "0..1",
      description =
          "Holds a folder for each trace, with nodes.csv, workloads.csv and pool.yaml. Without it,"
              + " only the generated trace is replayed.")
  private @Nullable Path folder;

  @Mixin private Comparison comparison = new Comparison();

  /** Runs the benchmark. */
  public static void main(String[] args) {
    Figures.run(new ReplayBenchmark(), args);
  }

  @Override
  public Integer call() throws IOException, InterruptedException {
    List<Case> cases = new ArrayList<>();
    if (folder != null) {
      TraceFolders.read(folder)
          .forEach(
              (name, pool) -> {
                addWholeAndHalf(
                    cases, name + "Partitioned", "each team on its own nodes", pool.partitioned());
                addWholeAndHalf(cases, name + "Pool", "one pool with guarantees", pool);
              });
    }
    cases.add(
        new Case(
            "pinned",
            "seconds in the scheduler, with a fifth of the jobs pinned to a host",
            new PinnedReplay()));
    comparison.run(cases);
    return 0;
  }

  private static void addWholeAndHalf(
      List<Case> cases, String name, String heading, PlainTrace trace) {
    cases.add(new Case(name, heading, new TraceReplay(trace)));
    cases.add(
        new Case(name + "Half", heading + ", on half the nodes", new TraceReplay(trace.halved())));
  }
}

package io.gpusched.benchmarks.topology;

import static io.gpusched.benchmarks.topology.PooledTrace.mean;
import static io.gpusched.benchmarks.topology.PooledTrace.waitMinutes;
import static java.util.Objects.requireNonNull;

import io.gpusched.benchmarks.Figures;
import io.gpusched.core.Schedulers;
import io.gpusched.simulator.Replay;
import io.gpusched.simulator.ReplayResult;
import io.gpusched.trace.ClusterTrace;
import io.gpusched.trace.TraceJob;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** What moves gain and lose on a real trace, if every job may be moved. */
@Command(name = "benchmarks/run consolidation", mixinStandardHelpOptions = true)
public final class ConsolidationBenchmark implements Callable<Integer> {
  @Parameters(paramLabel = "TRACE", arity = "1..*")
  private List<Path> folders = List.of();

  @Option(names = "--runs", description = "How many runs with changed durations to average.")
  private int runs = 8;

  public static void main(String[] args) {
    Figures.run(new ConsolidationBenchmark(), args);
  }

  @Override
  public Integer call() {
    Replay replay = Replay.of(clock -> Schedulers.builder().clock(clock).build());
    Replay saving = replay.withCheckpoints(Duration.ofMinutes(30));
    for (Path folder : folders) {
      ClusterTrace trace = PooledTrace.read(folder);
      System.out.println(folder.getFileName() + ", as one pool");
      print("no checkpoints, fixed", replay, trace);
      print("no checkpoints, movable", replay, movable(trace));
      print("checkpoints, fixed", saving, trace);
      print("checkpoints, movable", saving, movable(trace));
    }
    return 0;
  }

  private static ClusterTrace movable(ClusterTrace trace) {
    return ClusterTrace.of(
        trace.nodes(),
        trace.queues(),
        trace.jobs().stream()
            .map(
                job ->
                    TraceJob.of(job.workload().toBuilder().movable(true).build())
                        .submittedAt(job.submitTime())
                        .lasting(job.duration().orElseThrow()))
            .toList());
  }

  private void print(String setting, Replay replay, ClusterTrace trace) {
    List<ReplayResult> results = PooledTrace.perturbed(trace, runs).map(replay::runTimed).toList();
    System.out.printf(
        "  %-24s mean wait %s minutes, of large jobs %s; %s%% of GPU time lost%n",
        setting,
        mean(results, result -> waitMinutes(result.total())),
        mean(
            results,
            result ->
                waitMinutes(
                    requireNonNull(
                        result.bySize().get(ReplayResult.LARGE), "the trace has no large job"))),
        mean(
            results,
            result -> 100 * result.total().lostGpuHours() / result.total().usefulGpuHours()));
  }
}

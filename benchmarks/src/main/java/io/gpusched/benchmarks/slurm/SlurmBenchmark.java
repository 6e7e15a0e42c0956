package io.gpusched.benchmarks.slurm;

import io.gpusched.benchmarks.Figures;
import io.gpusched.core.Schedulers;
import io.gpusched.io.slurm.SlurmHistory;
import io.gpusched.queue.QueueTree;
import io.gpusched.scheduler.Decision;
import io.gpusched.simulator.Replay;
import io.gpusched.simulator.ReplayResult;
import io.gpusched.simulator.WaitComparison;
import io.gpusched.trace.ClusterTrace;
import io.gpusched.trace.ReplayListener;
import io.gpusched.workload.Workload;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

/** The time to read and replay a month of Slurm jobs that keep their cluster full. */
@Command(name = "benchmarks/run slurm", mixinStandardHelpOptions = true)
public final class SlurmBenchmark implements Callable<Integer> {
  @Option(names = "--jobs", description = "Default: ${DEFAULT-VALUE}.")
  private int jobs = 100_000;

  /** A real history holds only jobs that did run, so its load cannot be above 1. */
  @Option(names = "--load", description = "Demand over capacity. Default: ${DEFAULT-VALUE}.")
  private double load = 1;

  @Option(names = "--keep", paramLabel = "DIR", description = "Leave jobs.txt and nodes.txt there.")
  private @Nullable Path keep;

  @Option(names = "--json", description = "Print one JSON object.")
  private boolean json;

  /** Averages the backlog and the allocation over the time in which jobs arrive. */
  private static final class Pressure implements ReplayListener {
    private final Duration lastArrival;
    private Duration last = Duration.ZERO;
    private int waiting;
    private int waitingBefore;
    private double percentBefore;
    private double meanWaiting;
    private double meanPercent;

    Pressure(Duration lastArrival) {
      this.lastArrival = lastArrival;
    }

    @Override
    public void onSubmitted(Duration time, Workload workload) {
      waiting++;
    }

    @Override
    public void onDecision(Duration time, Decision decision) {
      waiting -= decision instanceof Decision.Allocated ? 1 : 0;
    }

    @Override
    public void onProgress(Duration time, double gpuAllocationPercent, int done) {
      if (time.compareTo(lastArrival) <= 0) {
        double part = (double) time.minus(last).toMillis() / Math.max(1, lastArrival.toMillis());
        meanWaiting += part * waitingBefore;
        meanPercent += part * percentBefore;
        last = time;
        waitingBefore = waiting;
        percentBefore = gpuAllocationPercent;
      }
    }
  }

  /** Runs the benchmark. */
  public static void main(String[] args) {
    Figures.run(new SlurmBenchmark(), args);
  }

  @Override
  public Integer call() throws IOException {
    Path folder = keep == null ? Files.createTempDirectory("slurm") : Files.createDirectories(keep);
    Path jobFile = folder.resolve("jobs.txt");
    Path nodeFile = folder.resolve("nodes.txt");
    try {
      BusyMonth month = new BusyMonth(jobs, load);
      month.writeJobs(jobFile);
      month.writeNodes(nodeFile);
      measure(jobFile, nodeFile);
    } finally {
      for (Path path : keep == null ? List.of(jobFile, nodeFile, folder) : List.<Path>of()) {
        Files.deleteIfExists(path);
      }
    }
    return 0;
  }

  /** Measures one run without a warm-up, as a user of the command gets it. */
  private void measure(Path jobFile, Path nodeFile) {
    Figures figures = new Figures(json);
    long start = System.nanoTime();
    ClusterTrace trace =
        SlurmHistory.read(jobFile, nodeFile, QueueTree.automatic(), System.err::println).trace();
    long read = System.nanoTime();
    Pressure pressure = new Pressure(trace.jobs().get(trace.jobs().size() - 1).submitTime());
    ReplayResult result =
        Replay.of(clock -> Schedulers.builder().clock(clock).build())
            .withListener(pressure)
            .runTimed(trace);
    WaitComparison waits = WaitComparison.withRecorded(trace, result);
    long end = System.nanoTime();

    figures.heading("A month of Slurm jobs on " + trace.gpus() + " GPUs");
    figures.add("jobs", "jobs replayed to their end", waits.total().jobs());
    figures.add(
        "allocatedPercent", "GPUs allocated during the month, percent", pressure.meanPercent);
    figures.add("backlog", "jobs waiting during the month, on average", pressure.meanWaiting);
    figures.add("readSeconds", "seconds to read", (read - start) / 1e9);
    figures.add("replaySeconds", "seconds to replay", (end - read) / 1e9);
    figures.add("seconds", "seconds in all", (end - start) / 1e9);
    figures.finish();
  }
}

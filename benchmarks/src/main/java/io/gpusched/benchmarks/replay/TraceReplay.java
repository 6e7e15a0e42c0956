package io.gpusched.benchmarks.replay;

import static java.util.Objects.requireNonNull;

import io.gpusched.benchmarks.Figures;
import io.gpusched.benchmarks.release.Probe;
import io.gpusched.benchmarks.release.Sampling;
import io.gpusched.core.Schedulers;
import io.gpusched.scheduler.Decision;
import io.gpusched.testkit.Simulation;
import io.gpusched.testkit.SimulationListener;
import io.gpusched.testkit.SimulationResult;
import io.gpusched.testkit.Trace;
import io.gpusched.workload.Allocation;
import io.gpusched.workload.Workload;
import java.time.Duration;
import java.util.HashMap;
import java.util.Map;

/**
 * Replays a trace on a scheduler with every default: once in a cold JVM, and then until it is warm.
 */
record TraceReplay(PlainTrace plain) implements Probe {
  private static final int JOBS = 25_000;
  private static final Duration SAMPLING_TIME = Duration.ofSeconds(10);

  @Override
  public void measure(Output output) {
    Trace trace = plain.toTrace();
    Counts counts = new Counts(plain);
    SimulationResult cold = simulation().withListener(counts).runTimed(trace);
    output.add("Jobs", "jobs", trace.jobs().size());
    output.add("Finished", "jobs finished", counts.finished);
    output.add(
        "MeanWaitMinutes",
        "mean wait of those, minutes",
        seconds(counts.waited) / 60 / Math.max(1, counts.finished));
    output.add("MostWaiting", "most waiting at once", counts.mostWaiting);
    output.add("Preemptions", "preemptions", cold.total().preemptions());
    double scale = (double) JOBS / trace.jobs().size();
    String label = "seconds in the scheduler for 25,000 jobs, ";
    output.add("ColdSeconds", label + "cold JVM", seconds(cold.schedulingTime()) * scale);
    double[] warm = Sampling.take(() -> schedulingSeconds(trace), SAMPLING_TIME, 100);
    output.add("WarmSeconds", label + "warm JVM", Figures.median(warm) * scale);
  }

  static double schedulingSeconds(Trace trace) {
    return seconds(simulation().runTimed(trace).schedulingTime());
  }

  private static Simulation simulation() {
    return Simulation.of(clock -> Schedulers.builder().clock(clock).build());
  }

  private static double seconds(Duration time) {
    return (double) time.toSeconds() + time.toNanosPart() / 1e9;
  }

  private static final class Counts implements SimulationListener {
    int waiting;
    int mostWaiting;
    int finished;

    /** A job's wait is its end less its submission and its duration, so lost runs count too. */
    Duration waited = Duration.ZERO;

    private final Map<String, Duration> earliestEnds = new HashMap<>();

    Counts(PlainTrace trace) {
      trace.rows().forEach(row -> earliestEnds.put(row.name(), row.submit().plus(row.duration())));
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
    public void onReleased(Duration time, Allocation allocation, boolean hasFinished) {
      if (hasFinished) {
        finished++;
        waited =
            waited.plus(time).minus(requireNonNull(earliestEnds.get(allocation.workload().id())));
      }
    }

    @Override
    public void onProgress(Duration time, double gpuAllocationPercent, int done) {
      mostWaiting = Math.max(mostWaiting, waiting);
    }
  }
}

package io.gpusched.simulator;

import static java.util.Objects.requireNonNull;

import io.gpusched.check.Checks;
import io.gpusched.core.baseline.ClassicScheduler;
import io.gpusched.placement.FitTest;
import io.gpusched.scheduler.Decision;
import io.gpusched.scheduler.Scheduler;
import io.gpusched.trace.ClusterTrace;
import io.gpusched.trace.ReplayListener;
import io.gpusched.trace.TraceJob;
import io.gpusched.workload.Workload;
import java.time.Duration;
import java.time.Instant;
import java.time.InstantSource;
import java.util.Optional;
import java.util.function.Function;

/**
 * Plays the host to a real scheduler: feeds it a {@link ClusterTrace} and carries out its
 * decisions. The scheduler never sees a job before its turn, nor a duration. Its clock starts at
 * {@link Instant#EPOCH}, which is time zero.
 *
 * <p>Immutable. Each run makes a scheduler of its own, so runs may go on side by side.
 */
public final class Replay {
  private static final Duration LONGEST_GRACE = Duration.ofDays(365_250);

  private final Function<InstantSource, Scheduler> schedulers;
  private final Duration grace;

  /** Zero if jobs save nothing. */
  private final Duration checkpointEvery;

  private final ReplayListener listener;

  private Replay(
      Function<InstantSource, Scheduler> schedulers,
      Duration grace,
      Duration checkpointEvery,
      ReplayListener listener) {
    this.checkpointEvery = checkpointEvery;
    this.schedulers = requireNonNull(schedulers, "schedulers");
    this.grace = grace;
    this.listener = requireNonNull(listener, "listener");
  }

  /**
   * Returns a replay with 30 seconds of grace and no listener.
   *
   * @param schedulers makes an empty scheduler that reads the given clock
   */
  public static Replay of(Function<InstantSource, Scheduler> schedulers) {
    return new Replay(schedulers, Duration.ofSeconds(30), Duration.ZERO, new ReplayListener() {});
  }

  /** Returns this replay with victims that take {@code grace} to stop. */
  public Replay withGrace(Duration grace) {
    if (grace.isNegative() || grace.compareTo(LONGEST_GRACE) > 0) {
      throw Checks.invalid("grace", "from zero to 1000 years", grace);
    }
    return new Replay(schedulers, grace, checkpointEvery, listener);
  }

  /**
   * Returns this replay with jobs that save their work each time they have run for {@code
   * interval}.
   */
  public Replay withCheckpoints(Duration interval) {
    return new Replay(
        schedulers,
        grace,
        Checks.positiveDuration("the time between checkpoints", interval),
        listener);
  }

  /** Returns this replay with {@code listener} in place of the one it had. */
  public Replay withListener(ReplayListener listener) {
    return new Replay(schedulers, grace, checkpointEvery, listener);
  }

  /**
   * Runs the trace in time. At each instant come releases, then submissions in the trace's order,
   * then scheduling. The scheduler's own timers are instants too.
   *
   * <p>A job ends at its duration or its time limit. A victim is released after the grace, or at
   * its own end if that is no later. Unless it finished, it arrives again at that instant, to run
   * all that it has not saved. The run ends when nothing more can happen, and what still waits is
   * refused.
   */
  public ReplayResult runTimed(ClusterTrace trace) {
    return new TimedRun(hostFor(trace), trace.jobs(), grace, checkpointEvery).run();
  }

  /**
   * Runs the trace in time under a classic scheduler.
   *
   * @param fitTest rules of placement that the trace itself cannot state, if there are any
   */
  public static ReplayResult runTimed(
      Baseline baseline, ClusterTrace trace, Optional<FitTest> fitTest) {
    ClassicScheduler scheduler =
        new ClassicScheduler(baseline.passing, trace.nodes(), fitTest.orElse(null));
    SimulatedHost host =
        new SimulatedHost(
            clock -> new ClassicSubject(scheduler, clock), trace, new ReplayListener() {});
    return new TimedRun(host, trace.jobs(), Duration.ZERO, Duration.ZERO).run();
  }

  private SimulatedHost hostFor(ClusterTrace trace) {
    return new SimulatedHost(
        clock -> RealSubject.of(schedulers.apply(clock), trace), trace, listener);
  }

  /**
   * Offers each job once, in the trace's order, to see how much fits. A job starts at once or is
   * refused. Nothing ends, waits or is preempted, and the scheduler's clock stands still.
   */
  public ReplayResult runFill(ClusterTrace trace) {
    SimulatedHost host = hostFor(trace);
    Duration time = Duration.ZERO;
    int offered = 0;
    for (TraceJob job : trace.jobs()) {
      time = Duration.ofSeconds(offered++);
      Workload workload = job.workload().toBuilder().mayPreempt(false).build();
      host.submit(time, workload);
      boolean started = false;
      for (Decision decision : host.schedule()) {
        if (decision instanceof Decision.Allocated start) {
          host.started(time, start, true);
          started = true;
        }
      }
      if (!started) {
        host.refuse(time, workload);
        host.withdraw(workload);
      }
      host.progress(time, offered);
    }
    return host.result(time, host.gpuAllocationPercent());
  }
}

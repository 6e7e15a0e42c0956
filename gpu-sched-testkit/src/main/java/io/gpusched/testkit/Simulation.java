package io.gpusched.testkit;

import static java.util.Objects.requireNonNull;

import io.gpusched.scheduler.Decision;
import io.gpusched.scheduler.Scheduler;
import io.gpusched.workload.Workload;
import java.time.Duration;
import java.time.Instant;
import java.time.InstantSource;
import java.util.function.Function;

/**
 * Plays the host to a real scheduler: feeds it a {@link Trace} and carries out its decisions. The
 * scheduler never sees a job before its turn, nor a duration. Its clock starts at {@link
 * Instant#EPOCH}, which is time zero.
 *
 * <p>Immutable. Each run makes a scheduler of its own, so runs may go on side by side.
 */
public final class Simulation {
  private final Function<InstantSource, Scheduler> schedulers;
  private final Duration grace;
  private final SimulationListener listener;

  private Simulation(
      Function<InstantSource, Scheduler> schedulers, Duration grace, SimulationListener listener) {
    this.schedulers = requireNonNull(schedulers, "schedulers");
    this.grace = grace;
    this.listener = requireNonNull(listener, "listener");
  }

  /**
   * Returns a simulation with 30 seconds of grace and no listener.
   *
   * @param schedulers makes an empty scheduler that reads the given clock
   */
  public static Simulation of(Function<InstantSource, Scheduler> schedulers) {
    return new Simulation(schedulers, Duration.ofSeconds(30), new SimulationListener() {});
  }

  /** Returns this simulation with victims that take {@code grace} to stop. */
  public Simulation withGrace(Duration grace) {
    return new Simulation(schedulers, Arguments.duration("grace", grace), listener);
  }

  /** Returns this simulation with {@code listener} in place of the one it had. */
  public Simulation withListener(SimulationListener listener) {
    return new Simulation(schedulers, grace, listener);
  }

  /**
   * Runs the trace in time. At each instant come releases, then submissions in the trace's order,
   * then scheduling. The scheduler's own timers are instants too.
   *
   * <p>A job ends at its duration or its time limit. A victim is released after the grace, or at
   * its own end if that is no later. Unless it finished, it arrives again at that instant, to run
   * its whole duration. The run ends when nothing more can happen, and what still waits is refused.
   */
  public SimulationResult runTimed(Trace trace) {
    return new TimedRun(new SimulatedHost(schedulers, trace, listener), trace.jobs(), grace).run();
  }

  /**
   * Offers each job once, in the trace's order, to see how much fits. A job starts at once or is
   * refused. Nothing ends, waits or is preempted, and the scheduler's clock stands still.
   */
  public SimulationResult runFill(Trace trace) {
    SimulatedHost host = new SimulatedHost(schedulers, trace, listener);
    Duration time = Duration.ZERO;
    int offered = 0;
    for (Job job : trace.jobs()) {
      time = Duration.ofSeconds(offered++);
      Workload workload = job.workload().toBuilder().mayPreempt(false).build();
      host.submit(time, workload);
      boolean started = false;
      for (Decision decision : host.schedule()) {
        if (decision instanceof Decision.Allocated start) {
          host.started(time, start, Duration.ZERO, true);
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

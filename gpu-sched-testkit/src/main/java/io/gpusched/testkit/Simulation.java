package io.gpusched.testkit;

import io.gpusched.core.Schedulers;
import io.gpusched.scheduler.Scheduler;
import io.gpusched.simulator.Replay;
import java.time.Duration;
import java.time.InstantSource;
import java.util.function.Function;

/**
 * A {@link Replay} for tests: it takes the traces that the testkit's arbitraries make, and can hold
 * every decision to the rules. Immutable, and runs may go on side by side.
 */
public final class Simulation {
  private final Replay replay;

  private Simulation(Replay replay) {
    this.replay = replay;
  }

  /**
   * Returns a simulation with 30 seconds of grace and no listener.
   *
   * @param schedulers makes an empty scheduler that reads the given clock
   */
  public static Simulation of(Function<InstantSource, Scheduler> schedulers) {
    return new Simulation(Replay.of(schedulers));
  }

  /**
   * Returns a simulation that runs under the {@link InvariantChecker}, and so throws an {@link
   * AssertionError} when a decision breaks a rule. Each run sets the builder's clock.
   */
  public static Simulation checked(Schedulers.Builder builder) {
    return of(
        clock -> {
          // Runs side by side must not take each other's clock.
          synchronized (builder) {
            return InvariantChecker.wrap(builder.clock(clock).build());
          }
        });
  }

  /** Returns this simulation with victims that take {@code grace} to stop. */
  public Simulation withGrace(Duration grace) {
    return new Simulation(replay.withGrace(grace));
  }

  /** Returns this simulation with {@code listener} in place of the one it had. */
  public Simulation withListener(SimulationListener listener) {
    return new Simulation(replay.withListener(listener));
  }

  /** Runs the trace in time, as {@link Replay#runTimed} does. */
  public SimulationResult runTimed(Trace trace) {
    return new SimulationResult(replay.runTimed(trace.trace));
  }

  /** Offers each job once, as {@link Replay#runFill} does. */
  public SimulationResult runFill(Trace trace) {
    return new SimulationResult(replay.runFill(trace.trace));
  }
}

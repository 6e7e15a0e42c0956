package io.gpusched.simulator.outcome;

import java.util.Locale;

/** How a trace is played. */
public enum Mode {
  /** Workloads arrive, wait, run and end in simulated time. */
  TIMED,
  /** Each workload is offered once, and nothing ends. */
  FILL;

  @Override
  public String toString() {
    return name().toLowerCase(Locale.ROOT);
  }
}

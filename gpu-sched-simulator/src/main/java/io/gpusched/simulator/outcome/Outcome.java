package io.gpusched.simulator.outcome;

import io.gpusched.simulator.Baseline;
import io.gpusched.simulator.ReplayResult;
import io.gpusched.trace.ClusterTrace;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/**
 * All that a replay found.
 *
 * @param source where the trace came from, in words
 * @param devicePolicy the policy for devices in every run, if it was set apart
 * @param runs the chosen policy's, then those it is compared with
 * @param baselines how the classic schedulers fared, if they were compared
 * @param refusals those of the chosen policy
 */
public record Outcome(
    String source,
    ClusterTrace trace,
    Mode mode,
    Optional<String> devicePolicy,
    List<Run> runs,
    Map<Baseline, ReplayResult> baselines,
    Refusals refusals) {
  /** Returns the run of the policy that was asked for, or of the default one. */
  public Run chosen() {
    return runs.get(0);
  }

  /** Returns whether time passed, so that there are waits and preemptions to show. */
  public boolean isTimed() {
    return mode == Mode.TIMED;
  }
}

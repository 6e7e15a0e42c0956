package io.gpusched.simulator.outcome;

import io.gpusched.simulator.Baseline;
import io.gpusched.simulator.ReplayResult;
import io.gpusched.simulator.WaitComparison;
import io.gpusched.trace.ClusterTrace;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/**
 * All that a replay found.
 *
 * @param source where the trace came from, in words
 * @param skippedRows how many rows of its file are not replayed, by cause
 * @param devicePolicy the policy for devices in every run, if it was set apart
 * @param runs the chosen policy's, then those it is compared with
 * @param baselines how the classic schedulers fared, if they were compared
 * @param refusals those of the chosen policy
 */
public record Outcome(
    String source,
    ClusterTrace trace,
    Map<String, Integer> skippedRows,
    Mode mode,
    Optional<String> devicePolicy,
    List<Run> runs,
    Map<Baseline, ReplayResult> baselines,
    Refusals refusals) {
  /** Returns the run of the policy that was asked for, or of the default one. */
  public Run chosen() {
    return runs.get(0);
  }

  /** Returns the result of each policy and then of each baseline, by name. */
  public Map<String, ReplayResult> results() {
    Map<String, ReplayResult> results = new LinkedHashMap<>();
    runs.forEach(run -> results.put(run.policy(), run.result()));
    baselines.forEach((baseline, result) -> results.put(baseline.toString(), result));
    return results;
  }

  /** Returns a result's waits beside the recorded ones, if any job has both. */
  public Optional<WaitComparison> besideRecorded(ReplayResult result) {
    return Optional.of(WaitComparison.withRecorded(trace, result))
        .filter(both -> both.total().jobs() > 0);
  }

  /** Returns whether time passed, so that there are waits and preemptions to show. */
  public boolean isTimed() {
    return mode == Mode.TIMED;
  }
}

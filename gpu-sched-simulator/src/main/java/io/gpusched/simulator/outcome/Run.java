package io.gpusched.simulator.outcome;

import io.gpusched.simulator.Replay;
import io.gpusched.simulator.ReplayResult;
import io.gpusched.trace.ClusterTrace;
import io.gpusched.trace.ReplayListener;
import java.util.ArrayList;
import java.util.List;

/** How one policy fared. */
public record Run(String policy, ReplayResult result, Timeline timeline) {
  /** Replays a trace, and tells each of {@code listeners} what happens. */
  public static Run of(
      String policy, Replay replay, ClusterTrace trace, Mode mode, List<ReplayListener> listeners) {
    Timeline timeline = new Timeline();
    List<ReplayListener> all = new ArrayList<>(listeners);
    all.add(timeline);
    Replay heard = replay.withListener(new Listeners(all, new Explanations(trace.nodes().size())));
    return new Run(
        policy, mode == Mode.FILL ? heard.runFill(trace) : heard.runTimed(trace), timeline);
  }
}

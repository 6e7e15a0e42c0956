package io.gpusched.simulator;

import io.gpusched.trace.ClusterTrace;
import java.util.Random;

/** Makes up traces, and scales their demand. */
public final class Traces {
  private Traces() {}

  /**
   * Returns three made-up days of a busy, mixed cluster that several teams share: gangs, whole
   * GPUs, slices and time limits, in queues with guarantees. Jobs grow in number with the nodes.
   * The same arguments give the same trace, though a later release may change the mix.
   *
   * @param nodes from 1 to 20,000
   */
  public static ClusterTrace generate(int nodes, long seed) {
    return TraceGenerator.generate(nodes, seed);
  }

  /**
   * Returns the trace with its jobs shuffled, and then random copies appended or random jobs
   * dropped, until GPU demand is as near to {@code ratio} times capacity as it gets without passing
   * it. A copy's id is the original's with a suffix. This is the input for {@link Replay#runFill}
   * in published packing results.
   *
   * @throws IllegalArgumentException if {@code ratio} is not above zero, the trace has no GPUs or
   *     asks for none, or more than five million jobs would be needed
   */
  public static ClusterTrace inflate(ClusterTrace trace, double ratio, long seed) {
    return ClusterTrace.of(
        trace.nodes(), trace.queues(), Inflation.inflate(trace, ratio, new Random(seed)));
  }
}

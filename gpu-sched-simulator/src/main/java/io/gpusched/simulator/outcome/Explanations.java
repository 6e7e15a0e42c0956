package io.gpusched.simulator.outcome;

import io.gpusched.placement.Explanation;
import io.gpusched.workload.Workload;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;

/**
 * Keeps the cost of explaining refusals in proportion to the trace. Each explanation looks at every
 * node, so once a budget of such looks is spent, a workload gets the explanation of the last one
 * like it. That is still a cause, since no room is freed between two refusals.
 */
final class Explanations {
  private static final long NODE_BUDGET = 10_000_000;

  private final Map<List<Object>, Explanation> latest = new HashMap<>();
  private long freshLeft;

  Explanations(int nodes) {
    freshLeft = NODE_BUDGET / Math.max(1, nodes);
  }

  Explanation of(Workload workload, Supplier<Explanation> why) {
    List<Object> equivalenceClass =
        List.of(workload.queue(), workload.priority(), workload.replicas(), workload.constraints());
    boolean fresh = freshLeft-- > 0;
    return latest.compute(
        equivalenceClass, (key, last) -> fresh || last == null ? why.get() : last);
  }
}

package io.gpusched.core.preemption;

import com.google.common.collect.Comparators;
import io.gpusched.core.ledger.AllocationState;
import io.gpusched.core.ledger.ResourceIds;
import io.gpusched.preemption.VictimCost;
import io.gpusched.workload.Allocation;
import io.gpusched.workload.Workload;
import java.time.Duration;
import java.time.Instant;

/** A victim as the host's cost function sees it. */
record CostView(Workload asker, AllocationState state, Instant now) implements VictimCost.Context {
  @Override
  public Allocation victim() {
    return state.whole();
  }

  static double gpusOf(AllocationState victim) {
    long millis = victim.charge()[ResourceIds.GPU];
    for (AllocationState extension : victim.extensions()) {
      millis += extension.charge()[ResourceIds.GPU];
    }
    return (double) millis / 1000;
  }

  @Override
  public double lostGpuSeconds() {
    Instant started = state.value().startedAt();
    Duration lost =
        Duration.between(
            Comparators.max(started, state.value().checkpointedAt().orElse(started)), now);
    return lost.isNegative() ? 0 : (lost.toSeconds() + lost.toNanosPart() / 1e9) * gpusOf(state);
  }
}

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
    return state.value();
  }

  @Override
  public double lostGpuSeconds() {
    Instant started = victim().startedAt();
    Duration lost =
        Duration.between(Comparators.max(started, victim().checkpointedAt().orElse(started)), now);
    return lost.isNegative()
        ? 0
        : (lost.toSeconds() + lost.toNanosPart() / 1e9) * state.charge()[ResourceIds.GPU] / 1000;
  }
}

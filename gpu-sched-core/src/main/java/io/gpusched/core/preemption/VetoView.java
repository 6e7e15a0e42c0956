package io.gpusched.core.preemption;

import io.gpusched.core.ledger.AllocationState;
import io.gpusched.core.ledger.Holding;
import io.gpusched.preemption.VictimVeto;
import io.gpusched.workload.Allocation;
import io.gpusched.workload.Workload;
import java.util.Collection;
import java.util.List;

/** A set of victims as the host's veto sees it. */
record VetoView(Workload asker, List<Holding> chosen, Collection<AllocationState> stopping)
    implements VictimVeto.Context {
  @Override
  public List<Allocation> victims() {
    return chosen.stream()
        .filter(AllocationState.class::isInstance)
        .map(holding -> ((AllocationState) holding).value())
        .toList();
  }

  @Override
  public List<Allocation> alreadyStopping() {
    return stopping.stream().map(AllocationState::value).toList();
  }
}

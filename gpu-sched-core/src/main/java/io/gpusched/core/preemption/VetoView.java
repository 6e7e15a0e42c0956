package io.gpusched.core.preemption;

import com.google.common.collect.ImmutableList;
import com.google.common.collect.Iterables;
import com.google.common.collect.Multimaps;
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
    return views(ImmutableList.copyOf(Iterables.filter(chosen, AllocationState.class)));
  }

  @Override
  public List<Allocation> alreadyStopping() {
    return views(stopping);
  }

  /** Each allocation comes once: whole, or with just those of its replicas that are meant. */
  private static List<Allocation> views(Collection<AllocationState> parts) {
    return Multimaps.index(parts, AllocationState::base).asMap().entrySet().stream()
        .map(
            ofOne ->
                ofOne.getValue().contains(ofOne.getKey())
                    ? ofOne.getKey().whole()
                    : ofOne.getValue().iterator().next().value().toBuilder()
                        .assignments(
                            ofOne.getValue().stream()
                                .flatMap(part -> part.value().assignments().stream())
                                .toList())
                        .build())
        .toList();
  }
}

package io.gpusched.core.scheduler;

import io.gpusched.placement.FitTest;
import io.gpusched.preemption.VictimVeto;
import io.gpusched.workload.Allocation;
import io.gpusched.workload.Workload;
import java.util.HashSet;
import java.util.List;
import java.util.Set;

/**
 * A fit test and a veto of the kinds that Kubernetes needs, which read the labels of workloads. A
 * port may be used once on a node, a budget lets one of its workloads stop at a time, and the host
 * can ban workloads from nodes and from preempting.
 */
final class Hooks implements FitTest, VictimVeto {
  final Set<String> banned = new HashSet<>();
  private final boolean givesKeys;

  Hooks(boolean givesKeys) {
    this.givesKeys = givesKeys;
  }

  @Override
  public boolean fits(FitTest.Context context) {
    Workload workload = context.workload();
    return !(banned.contains(workload.id()) && context.node().name().endsWith("1"))
        && !(usesPort(workload)
            && context.neighbors().stream()
                .map(FitTest.Neighbor::workload)
                .anyMatch(this::usesPort));
  }

  private boolean usesPort(Workload workload) {
    return workload.labels().containsKey("port") || banned.contains(workload.id());
  }

  @Override
  public boolean vetoes(VictimVeto.Context context) {
    long victims = context.victims().stream().filter(this::isInBudget).count();
    long stopping = context.alreadyStopping().stream().filter(this::isInBudget).count();
    return banned.contains(context.asker().id()) || (victims > 0 && victims + stopping > 1);
  }

  private boolean isInBudget(Allocation allocation) {
    Workload workload = allocation.workload();
    return (workload.labels().containsKey("budget") || banned.contains(workload.id()))
        && allocation.checkpointedAt().isEmpty();
  }

  @Override
  public Object equivalenceKey(Workload workload) {
    return givesKeys ? List.of(workload.labels(), banned.contains(workload.id())) : workload.id();
  }
}

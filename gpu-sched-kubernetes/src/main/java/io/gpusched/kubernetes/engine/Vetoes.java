package io.gpusched.kubernetes.engine;

import io.gpusched.kubernetes.model.AffinityTerm;
import io.gpusched.kubernetes.model.Budget;
import io.gpusched.kubernetes.model.PodView;
import io.gpusched.preemption.VictimVeto;
import io.gpusched.workload.Allocation;
import io.gpusched.workload.Workload;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Refuses victims that a disruption budget protects, and those that the preemptor must be near. */
final class Vetoes implements VictimVeto {
  private final Function<Workload, Booking> bookings;
  private final Map<String, Budget> budgets = new HashMap<>();

  Vetoes(Function<Workload, Booking> bookings) {
    this.bookings = bookings;
  }

  /** Adds, replaces or, given null, removes a budget, and returns whether that is a change. */
  boolean update(String name, @Nullable Budget budget) {
    return !Objects.equals(
        budget == null ? budgets.remove(name) : budgets.put(name, budget), budget);
  }

  boolean hasBudgets() {
    return !budgets.isEmpty();
  }

  @Override
  public boolean vetoes(Context context) {
    List<AffinityTerm> near =
        bookings.apply(context.asker()).wanted.stream()
            .flatMap(
                pod ->
                    pod.needs.podRules().near().stream()
                        .filter(term -> !term.pods().picks(pod.needs.presence())))
            .distinct()
            .toList();
    if (near.isEmpty() && budgets.isEmpty()) {
      return false;
    }
    List<PodView> victims = pods(context.victims());
    return victims.stream()
            .anyMatch(
                victim ->
                    near.stream().anyMatch(term -> term.pods().picks(victim.demand().presence())))
        || Budget.refuse(budgets.values(), victims, pods(context.alreadyStopping()));
  }

  /** The fit test's key already tells apart the preemptors whose affinity differs. */
  @Override
  public Object equivalenceKey(Workload preemptor) {
    return "";
  }

  private List<PodView> pods(List<Allocation> allocations) {
    return allocations.stream()
        .flatMap(
            allocation ->
                bookings.apply(allocation.workload()).membersOf(allocation.assignments()).stream())
        .filter(member -> member.isPod() && !member.hasEnded() && member.booking != null)
        .map(pod -> pod.view)
        .toList();
  }
}

package io.gpusched.kubernetes.model;

import static java.util.Objects.requireNonNullElse;

import io.fabric8.kubernetes.api.model.policy.v1.PodDisruptionBudget;
import io.fabric8.kubernetes.api.model.policy.v1.PodDisruptionBudgetSpec;
import io.fabric8.kubernetes.api.model.policy.v1.PodDisruptionBudgetStatus;
import java.util.Collection;
import java.util.List;
import java.util.Set;

/**
 * A disruption budget, which foretells what the Eviction API will answer.
 *
 * @param allowed how many more evictions it admits
 * @param sparesUnready whether a pod that is not ready may go without counting
 * @param disrupted the pods that it has already counted
 */
public record Budget(PodSelector pods, int allowed, boolean sparesUnready, Set<String> disrupted) {
  /** Reads a budget. One whose status is out of date admits nothing. */
  public static Budget of(PodDisruptionBudget budget) {
    PodDisruptionBudgetSpec spec =
        requireNonNullElse(budget.getSpec(), new PodDisruptionBudgetSpec());
    PodDisruptionBudgetStatus status =
        requireNonNullElse(budget.getStatus(), new PodDisruptionBudgetStatus());
    boolean current =
        requireNonNullElse(status.getObservedGeneration(), 0L)
            >= requireNonNullElse(budget.getMetadata().getGeneration(), 0L);
    int desired = requireNonNullElse(status.getDesiredHealthy(), 0);
    return new Budget(
        PodSelector.of(budget.getMetadata().getNamespace(), spec.getSelector()),
        current ? requireNonNullElse(status.getDisruptionsAllowed(), 0) : 0,
        "AlwaysAllow".equals(spec.getUnhealthyPodEvictionPolicy())
            || (desired > 0 && requireNonNullElse(status.getCurrentHealthy(), 0) >= desired),
        Set.copyOf(status.getDisruptedPods().keySet()));
  }

  /**
   * Returns whether evicting all the victims would be refused.
   *
   * @param underWay the pods whose eviction was decided earlier
   */
  public static boolean refuse(
      Collection<Budget> budgets, List<PodView> victims, List<PodView> underWay) {
    for (PodView victim : victims) {
      // The Eviction API gives up on a pod that two budgets cover.
      if (budgets.stream().filter(budget -> budget.covers(victim)).count() > 1) {
        return true;
      }
    }
    for (Budget budget : budgets) {
      long cost = budget.cost(victims);
      if (cost > 0 && cost + budget.cost(underWay) > budget.allowed) {
        return true;
      }
    }
    return false;
  }

  /** Returns whether every budget treats a pod the same in these two states. */
  public static boolean countsAlike(PodState one, PodState other) {
    return one.ready() == other.ready()
        && one.terminating() == other.terminating()
        && one.phase().equals(other.phase());
  }

  private boolean covers(PodView pod) {
    return !pod.state().terminating()
        && !pod.state().phase().equals("Pending")
        && pods.picks(pod.demand().presence());
  }

  private long cost(List<PodView> evicted) {
    return evicted.stream()
        .filter(pod -> covers(pod) && !disrupted.contains(pod.key().name()))
        .filter(pod -> pod.state().ready() || !sparesUnready)
        .count();
  }
}

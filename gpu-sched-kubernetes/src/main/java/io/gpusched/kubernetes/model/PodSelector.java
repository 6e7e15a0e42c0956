package io.gpusched.kubernetes.model;

import io.fabric8.kubernetes.api.model.LabelSelector;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Picks pods by namespace and labels.
 *
 * @param namespaces where it looks, or null for everywhere
 * @param requirements what the labels must meet, or null to pick nothing
 */
public record PodSelector(
    @Nullable Set<String> namespaces, @Nullable List<Requirement> requirements) {

  static PodSelector of(@Nullable Set<String> namespaces, @Nullable LabelSelector selector) {
    if (selector == null) {
      return new PodSelector(namespaces, null);
    }
    List<Requirement> all = new ArrayList<>(Requirement.equalTo(selector.getMatchLabels()));
    selector
        .getMatchExpressions()
        .forEach(e -> all.add(new Requirement(e.getKey(), e.getOperator(), e.getValues())));
    return new PodSelector(namespaces, all);
  }

  /** Returns whether it picks this pod. */
  public boolean picks(Presence pod) {
    return requirements != null
        && (namespaces == null || namespaces.contains(pod.namespace()))
        && Requirement.allHold(requirements, pod.labels());
  }
}

package io.gpusched.kubernetes.model;

import io.fabric8.kubernetes.api.model.LabelSelector;
import io.gpusched.kubernetes.objects.Json;
import io.gpusched.kubernetes.objects.Kind;
import io.gpusched.kubernetes.objects.Lookup;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Picks pods by namespace and labels.
 *
 * @param ofNamespaces what the labels of further namespaces must meet, or null for no others. Until
 *     it is {@linkplain #resolved resolved}, all are taken to meet it
 * @param requirements what the pods' labels must meet, or null to pick nothing
 */
public record PodSelector(
    Set<String> namespaces,
    @Nullable List<Requirement> ofNamespaces,
    @Nullable List<Requirement> requirements) {
  static PodSelector of(String namespace, @Nullable LabelSelector selector) {
    return new PodSelector(Set.of(namespace), null, Requirement.of(selector));
  }

  /** Returns it with the namespaces that it selects by their labels named. */
  PodSelector resolved(Lookup objects) {
    List<Requirement> wanted = ofNamespaces;
    if (wanted == null || wanted.isEmpty() || !objects.whyUnknown(Kind.NAMESPACE).isEmpty()) {
      return this;
    }
    Set<String> all = new HashSet<>(namespaces);
    objects.all(Kind.NAMESPACE).stream()
        .filter(namespace -> Requirement.allHold(wanted, Json.labels(namespace)))
        .forEach(namespace -> all.add(Json.name(namespace)));
    return new PodSelector(all, null, requirements);
  }

  /** Returns whether it picks this pod. */
  public boolean picks(Presence pod) {
    return requirements != null
        && (ofNamespaces != null || namespaces.contains(pod.namespace()))
        && Requirement.allHold(requirements, pod.labels());
  }
}

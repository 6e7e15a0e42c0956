package io.gpusched.kubernetes.model;

import static com.google.common.base.Strings.nullToEmpty;

import io.fabric8.kubernetes.api.model.PodAffinityTerm;
import io.gpusched.kubernetes.objects.Lookup;
import java.util.Set;

/** Some pods, and the label whose value says which nodes are near them. */
public record AffinityTerm(PodSelector pods, String topologyKey) {
  static final String HOSTNAME = "kubernetes.io/hostname";

  static AffinityTerm of(String namespace, PodAffinityTerm term) {
    boolean own = term.getNamespaces().isEmpty() && term.getNamespaceSelector() == null;
    return new AffinityTerm(
        new PodSelector(
            own ? Set.of(namespace) : Set.copyOf(term.getNamespaces()),
            Requirement.of(term.getNamespaceSelector()),
            Requirement.of(term.getLabelSelector())),
        nullToEmpty(term.getTopologyKey()));
  }

  /** Returns whether it reaches past the pod's own node, as one by zone does. */
  public boolean isWide() {
    return !topologyKey.equals(HOSTNAME);
  }

  AffinityTerm resolved(Lookup objects) {
    return new AffinityTerm(pods.resolved(objects), topologyKey);
  }
}

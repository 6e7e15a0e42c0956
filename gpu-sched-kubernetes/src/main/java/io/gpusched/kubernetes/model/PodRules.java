package io.gpusched.kubernetes.model;

import static com.google.common.base.Strings.nullToEmpty;
import static java.util.Objects.requireNonNullElse;

import com.google.common.collect.Maps;
import io.fabric8.kubernetes.api.model.Affinity;
import io.fabric8.kubernetes.api.model.NodeAffinity;
import io.fabric8.kubernetes.api.model.PodAffinity;
import io.fabric8.kubernetes.api.model.PodAntiAffinity;
import io.fabric8.kubernetes.api.model.PodSpec;
import io.fabric8.kubernetes.api.model.TopologySpreadConstraint;
import io.fabric8.kubernetes.api.model.WeightedPodAffinityTerm;
import io.gpusched.kubernetes.objects.Lookup;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;

/**
 * What a pod asks of the pods around it, other than anti-affinity, and what it only prefers.
 *
 * @param near its required affinity
 */
public record PodRules(
    List<AffinityTerm> near,
    List<Spread> spreads,
    List<PodPreference> podPreferences,
    List<NodePreference> nodePreferences) {
  /**
   * A topology spread constraint.
   *
   * @param nodes the nodes that count
   */
  public record Spread(
      PodSelector pods,
      String topologyKey,
      int maxSkew,
      int minDomains,
      boolean required,
      NodeRules nodes) {}

  /** Preferred affinity, or anti-affinity if the weight is below 0. */
  public record PodPreference(AffinityTerm term, int weight) {}

  /** Preferred node affinity. */
  public record NodePreference(List<Requirement> term, int weight) {}

  public static final PodRules NONE = new PodRules(List.of(), List.of(), List.of(), List.of());

  static PodRules of(Presence pod, PodSpec spec, NodeRules own) {
    if (spec.getAffinity() == null && spec.getTopologySpreadConstraints().isEmpty()) {
      return NONE;
    }
    Affinity affinity = requireNonNullElse(spec.getAffinity(), new Affinity());
    PodAffinity near = requireNonNullElse(affinity.getPodAffinity(), new PodAffinity());
    PodAntiAffinity away = requireNonNullElse(affinity.getPodAntiAffinity(), new PodAntiAffinity());
    return new PodRules(
        near.getRequiredDuringSchedulingIgnoredDuringExecution().stream()
            .map(term -> AffinityTerm.of(pod.namespace(), term))
            .toList(),
        spec.getTopologySpreadConstraints().stream()
            .map(spread -> spread(pod, spread, spec, own))
            .toList(),
        Stream.concat(
                preferences(pod, near.getPreferredDuringSchedulingIgnoredDuringExecution(), 1),
                preferences(pod, away.getPreferredDuringSchedulingIgnoredDuringExecution(), -1))
            .toList(),
        requireNonNullElse(affinity.getNodeAffinity(), new NodeAffinity())
            .getPreferredDuringSchedulingIgnoredDuringExecution()
            .stream()
            .filter(term -> term.getPreference() != null)
            .map(
                term ->
                    new NodePreference(
                        NodeRules.requirements(term.getPreference()),
                        requireNonNullElse(term.getWeight(), 0)))
            .toList());
  }

  private static Stream<PodPreference> preferences(
      Presence pod, List<WeightedPodAffinityTerm> terms, int sign) {
    return terms.stream()
        .filter(term -> term.getPodAffinityTerm() != null)
        .map(
            term ->
                new PodPreference(
                    AffinityTerm.of(pod.namespace(), term.getPodAffinityTerm()),
                    sign * requireNonNullElse(term.getWeight(), 0)));
  }

  private static Spread spread(
      Presence pod, TopologySpreadConstraint spread, PodSpec spec, NodeRules own) {
    List<Requirement> labels = Requirement.of(spread.getLabelSelector());
    if (labels != null) {
      labels.addAll(
          Requirement.equalTo(Maps.filterKeys(pod.labels(), spread.getMatchLabelKeys()::contains)));
    }
    // A node counts only if it has the keys of all constraints that are as binding as this one.
    NodeRules nodes =
        new NodeRules(
                "Ignore".equals(spread.getNodeAffinityPolicy()) ? List.of() : own.selectors(),
                "Honor".equals(spread.getNodeTaintsPolicy())
                    ? own.tolerances()
                    : NodeRules.ANY.tolerances())
            .and(
                spec.getTopologySpreadConstraints().stream()
                    .filter(other -> isRequired(other) == isRequired(spread))
                    .map(
                        other ->
                            new Requirement(
                                nullToEmpty(other.getTopologyKey()), "Exists", List.of()))
                    .toList());
    return new Spread(
        new PodSelector(Set.of(pod.namespace()), null, labels),
        nullToEmpty(spread.getTopologyKey()),
        requireNonNullElse(spread.getMaxSkew(), 1),
        requireNonNullElse(spread.getMinDomains(), 1),
        isRequired(spread),
        nodes);
  }

  private static boolean isRequired(TopologySpreadConstraint spread) {
    return !"ScheduleAnyway".equals(spread.getWhenUnsatisfiable());
  }

  /** Returns them with the namespaces of their terms named. */
  public PodRules resolved(Lookup objects) {
    return near.isEmpty() && podPreferences.isEmpty()
        ? this
        : new PodRules(
            near.stream().map(term -> term.resolved(objects)).toList(),
            spreads,
            podPreferences.stream()
                .map(wish -> new PodPreference(wish.term.resolved(objects), wish.weight))
                .toList(),
            nodePreferences);
  }

  /** Returns the pods whose coming or going can change where it may go. */
  public Stream<PodSelector> dependsOn() {
    return Stream.concat(
        near.stream().map(AffinityTerm::pods),
        spreads.stream().filter(Spread::required).map(Spread::pods));
  }
}

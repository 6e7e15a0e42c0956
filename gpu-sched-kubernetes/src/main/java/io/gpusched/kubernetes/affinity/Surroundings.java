package io.gpusched.kubernetes.affinity;

import com.google.common.collect.HashMultiset;
import com.google.common.collect.Multiset;
import com.google.common.collect.SetMultimap;
import io.gpusched.cluster.Node;
import io.gpusched.kubernetes.model.AffinityTerm;
import io.gpusched.kubernetes.model.NodeRules;
import io.gpusched.kubernetes.model.PodRules;
import io.gpusched.kubernetes.model.Presence;
import io.gpusched.kubernetes.model.Requirement;
import java.util.List;

/**
 * The pods of a cluster as one pod would find them from one node, judged by kube-scheduler's rules.
 *
 * @param recent the pods that are being placed in this round, and are not in the counts yet
 */
public record Surroundings(PodCounts counts, List<Other> recent, Node node) {
  /** What a taint of the effect PreferNoSchedule weighs: as much as the strongest preference. */
  private static final int SOFT_TAINT = 100;

  /** A pod that is being placed. A sibling is one of the same gang. */
  public record Other(Presence presence, PodRules rules, Node node, boolean isSibling) {}

  /**
   * Returns whether a pod's affinity, spread and anti-affinity beyond the node, and that of others,
   * let it in.
   *
   * @param gang the pods that start with it, itself among them
   */
  public boolean admit(Presence pod, PodRules rules, List<Presence> gang) {
    return isFarEnough(pod)
        && isNearEnough(rules.near(), gang)
        && staysWithSiblings(pod, rules)
        && rules.spreads().stream()
            .noneMatch(spread -> spread.required() && skew(spread, pod) > spread.maxSkew());
  }

  /** Returns the weight of the preferences that the node fails. */
  public double penalty(Presence pod, PodRules rules, NodeRules own) {
    double penalty = SOFT_TAINT * own.softTaintsOn(node);
    for (PodRules.NodePreference wish : rules.nodePreferences()) {
      penalty += Requirement.allHold(wish.term(), node.labels()) ? 0 : wish.weight();
    }
    for (PodRules.PodPreference wish : rules.podPreferences()) {
      int near = countNear(node, List.of(wish.term()), wish.term().topologyKey());
      penalty += wish.weight() < 0 ? -(double) wish.weight() * near : near > 0 ? 0 : wish.weight();
    }
    for (PodRules.Spread spread : rules.spreads()) {
      penalty +=
          spread.required()
              ? 0
              : Math.max(0, skew(spread, pod) - (spread.pods().picks(pod) ? 1 : 0));
    }
    return penalty;
  }

  private boolean isFarEnough(Presence pod) {
    SetMultimap<String, String> forbidden = counts.forbiddenTo(pod);
    return forbidden.keySet().stream()
            .noneMatch(key -> forbidden.containsEntry(key, node.labels().get(key)))
        && pod.avoids().stream()
            .noneMatch(
                term -> term.isWide() && countNear(node, List.of(term), term.topologyKey()) > 0)
        && recent.stream()
            .noneMatch(
                other ->
                    other.presence.avoids().stream()
                        .anyMatch(
                            term ->
                                term.pods().picks(pod)
                                    && share(node, other.node, term.topologyKey())));
  }

  /**
   * The first of some pods that want to be near each other may go anywhere, or none could start.
   */
  private boolean isNearEnough(List<AffinityTerm> terms, List<Presence> gang) {
    if (isMet(terms, node)) {
      return true;
    }
    PodCounts.Query query = query(terms);
    return terms.stream()
            .map(AffinityTerm::topologyKey)
            .allMatch(
                key ->
                    node.labels().containsKey(key)
                        && counts.count(query, key, NodeRules.ANY).isEmpty()
                        && recent.stream()
                            .noneMatch(
                                other ->
                                    other.node.labels().containsKey(key)
                                        && query.picks(other.presence)))
        && gang.stream().anyMatch(query::picks);
  }

  /**
   * A sibling that was placed before the one that it wants to be near is joined by that one, and by
   * its like.
   */
  private boolean staysWithSiblings(Presence pod, PodRules rules) {
    for (Other other : recent) {
      List<AffinityTerm> terms = other.rules.near();
      if (other.isSibling
          && !terms.stream().allMatch(term -> share(node, other.node, term.topologyKey()))
          && (terms.equals(rules.near()) || query(terms).picks(pod))
          && !isMet(terms, other.node)) {
        return false;
      }
    }
    return true;
  }

  /** One pod must be picked by all the terms to count for any. */
  private boolean isMet(List<AffinityTerm> terms, Node place) {
    return terms.stream().allMatch(term -> countNear(place, terms, term.topologyKey()) > 0);
  }

  private int countNear(Node place, List<AffinityTerm> terms, String key) {
    PodCounts.Query query = query(terms);
    return counts.count(query, key, NodeRules.ANY).count(place.labels().get(key))
        + (int)
            recent.stream()
                .filter(other -> share(place, other.node, key) && query.picks(other.presence))
                .count();
  }

  /** Returns how many more pods the node's domain would have than the emptiest one. */
  private int skew(PodRules.Spread spread, Presence pod) {
    String key = spread.topologyKey();
    if (!node.labels().containsKey(key)) {
      return Integer.MAX_VALUE;
    }
    Multiset<String> pods = HashMultiset.create();
    // An empty selector picks every pod, but Kubernetes counts none for it here.
    if (!List.<Requirement>of().equals(spread.pods().requirements())) {
      pods.addAll(
          counts.count(new PodCounts.Query(List.of(spread.pods()), false), key, spread.nodes()));
      recent.stream()
          .filter(other -> spread.pods().picks(other.presence) && spread.nodes().test(other.node))
          .forEach(other -> pods.add(other.node.labels().get(key)));
    }
    int domains = counts.domains(key, spread.nodes()).size();
    int least =
        domains < spread.minDomains() || pods.elementSet().size() < domains
            ? 0
            : pods.entrySet().stream().mapToInt(Multiset.Entry::getCount).min().orElse(0);
    return pods.count(node.labels().get(key)) + (spread.pods().picks(pod) ? 1 : 0) - least;
  }

  private static PodCounts.Query query(List<AffinityTerm> terms) {
    return new PodCounts.Query(terms.stream().map(AffinityTerm::pods).toList(), true);
  }

  private static boolean share(Node one, Node other, String key) {
    String value = one.labels().get(key);
    return value != null && value.equals(other.labels().get(key));
  }
}

package io.gpusched.kubernetes.affinity;

import com.google.common.cache.CacheBuilder;
import com.google.common.collect.HashMultimap;
import com.google.common.collect.HashMultiset;
import com.google.common.collect.ImmutableMultiset;
import com.google.common.collect.ImmutableSetMultimap;
import com.google.common.collect.Multiset;
import com.google.common.collect.SetMultimap;
import io.gpusched.cluster.Node;
import io.gpusched.kubernetes.model.AffinityTerm;
import io.gpusched.kubernetes.model.NodeRules;
import io.gpusched.kubernetes.model.PodSelector;
import io.gpusched.kubernetes.model.Presence;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.BiConsumer;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * Counts the placed pods that a selector picks, by domain. A count is made when it is first asked
 * for, and kept up from then on. Not thread-safe.
 */
public final class PodCounts {
  private static final int MOST_QUERIES = 5000;

  /** A pod and its node. */
  public record Placed(Presence presence, String node, boolean terminating) {}

  /** The pods that all of some selectors pick. Topology spread leaves out those that are ending. */
  record Query(List<PodSelector> selectors, boolean withTerminating) {
    boolean picks(Presence pod) {
      return selectors.stream().allMatch(selector -> selector.picks(pod));
    }

    boolean picks(Placed pod) {
      return (withTerminating || !pod.terminating) && picks(pod.presence);
    }
  }

  private record Count(Query query, String key, NodeRules nodes) {}

  private record Domains(String key, NodeRules nodes) {}

  private final Map<String, Node> nodes = new HashMap<>();
  private final Map<String, Placed> pods = new HashMap<>();
  private final Map<Query, Multiset<String>> byNode =
      CacheBuilder.newBuilder()
          .maximumSize(MOST_QUERIES)
          .expireAfterAccess(Duration.ofMinutes(10))
          .<Query, Multiset<String>>build()
          .asMap();

  /** The nodes of the pods that have each term of anti-affinity which reaches past a node. */
  private final Map<AffinityTerm, Multiset<String>> avoiding = new HashMap<>();

  // These three are worked out from the above, and dropped when those change.
  private final Map<Count, Multiset<String>> counts = new HashMap<>();
  private final Map<Presence, SetMultimap<String, String>> forbidden = new HashMap<>();
  private final Map<Domains, Set<String>> domains = new HashMap<>();

  /** Adds, replaces or, given null, removes a node. */
  public void putNode(String name, @Nullable Node node) {
    nodes.compute(name, (key, old) -> node);
    domains.clear();
    counts.clear();
    forbidden.clear();
  }

  /**
   * Adds, replaces or, given null, removes a pod. Returns the pod as it was and is, if it has
   * changed.
   */
  public List<Presence> putPod(String uid, @Nullable Placed pod) {
    Placed old = pod == null ? pods.remove(uid) : pods.put(uid, pod);
    if (Objects.equals(old, pod)) {
      return List.of();
    }
    counts.clear();
    forbidden.clear();
    List<Presence> changed = new ArrayList<>();
    if (old != null) {
      changed.add(count(old, Multiset::remove));
    }
    if (pod != null) {
      changed.add(count(pod, Multiset::add));
    }
    return changed;
  }

  /** Returns whether any pod has anti-affinity that reaches past its node. */
  public boolean hasAvoiders() {
    return !avoiding.isEmpty();
  }

  /** Returns the pods on a node whose anti-affinity may reach past it. */
  public List<Presence> avoidersOn(String node) {
    return avoiding.values().stream().noneMatch(where -> where.contains(node))
        ? List.of()
        : pods.values().stream()
            .filter(pod -> pod.node.equals(node))
            .map(Placed::presence)
            .toList();
  }

  private Presence count(Placed pod, BiConsumer<Multiset<String>, String> change) {
    byNode.forEach(
        (query, where) -> {
          if (query.picks(pod)) {
            change.accept(where, pod.node);
          }
        });
    for (AffinityTerm term : pod.presence.avoids()) {
      if (term.isWide()) {
        change.accept(avoiding.computeIfAbsent(term, absent -> HashMultiset.create()), pod.node);
        avoiding.remove(term, ImmutableMultiset.of());
      }
    }
    return pod.presence;
  }

  /**
   * Returns how many pods a query picks, by the value of a label, on the nodes that pass some
   * rules.
   */
  Multiset<String> count(Query query, String key, NodeRules rules) {
    return counts.computeIfAbsent(
        new Count(query, key, rules),
        absent -> byDomain(byNode.computeIfAbsent(query, this::find), key, rules));
  }

  /** Returns the values that a label has on the nodes that pass some rules. */
  Set<String> domains(String key, NodeRules rules) {
    return domains.computeIfAbsent(
        new Domains(key, rules),
        absent -> byDomain(HashMultiset.create(nodes.keySet()), key, rules).elementSet());
  }

  /** Returns the values of each label from which the anti-affinity of placed pods keeps a pod. */
  SetMultimap<String, String> forbiddenTo(Presence pod) {
    if (avoiding.isEmpty()) {
      return ImmutableSetMultimap.of();
    }
    return forbidden.computeIfAbsent(
        pod,
        absent -> {
          SetMultimap<String, String> values = HashMultimap.create();
          avoiding.forEach(
              (term, where) -> {
                if (term.pods().picks(pod)) {
                  values.putAll(
                      term.topologyKey(),
                      byDomain(where, term.topologyKey(), NodeRules.ANY).elementSet());
                }
              });
          return values;
        });
  }

  private Multiset<String> find(Query query) {
    return pods.values().stream()
        .filter(query::picks)
        .map(Placed::node)
        .collect(Collectors.toCollection(HashMultiset::create));
  }

  private Multiset<String> byDomain(Multiset<String> where, String key, NodeRules rules) {
    Multiset<String> values = HashMultiset.create();
    where.forEachEntry(
        (name, count) -> {
          Node node = nodes.get(name);
          if (node != null && node.labels().containsKey(key) && rules.test(node)) {
            values.add(node.labels().get(key), count);
          }
        });
    return values;
  }
}

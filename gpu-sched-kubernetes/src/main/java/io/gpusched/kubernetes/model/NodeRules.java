package io.gpusched.kubernetes.model;

import static com.google.common.base.Strings.nullToEmpty;

import io.fabric8.kubernetes.api.model.Affinity;
import io.fabric8.kubernetes.api.model.NodeAffinity;
import io.fabric8.kubernetes.api.model.NodeSelector;
import io.fabric8.kubernetes.api.model.NodeSelectorTerm;
import io.fabric8.kubernetes.api.model.PodSpec;
import io.fabric8.kubernetes.api.model.Toleration;
import io.gpusched.cluster.Node;
import java.util.List;
import java.util.Optional;
import java.util.function.Predicate;
import java.util.stream.Stream;

/**
 * The nodes that a pod may use, whatever else runs on them. Equal rules are equal filters, so the
 * scheduler can treat their pods alike.
 *
 * @param selectors each must hold, and does if one of its terms does
 */
public record NodeRules(List<List<List<Requirement>>> selectors, List<Tolerance> tolerances)
    implements Predicate<Node> {

  /** A toleration, without the time that it may be limited to. */
  public record Tolerance(String key, String operator, String value, String effect) {
    boolean covers(String taint) {
      int equals = taint.indexOf('=');
      int colon = taint.lastIndexOf(':');
      return (effect.isEmpty() || effect.equals(taint.substring(colon + 1)))
          && (key.isEmpty() || key.equals(taint.substring(0, equals)))
          && switch (operator) {
            case "Exists" -> true;
            case "", "Equal" -> value.equals(taint.substring(equals + 1, colon));
            default -> false;
          };
    }
  }

  /** The rules that every node passes. */
  public static final NodeRules ANY =
      new NodeRules(List.of(), List.of(new Tolerance("", "Exists", "", "")));

  static NodeRules of(PodSpec spec) {
    NodeRules rules =
        new NodeRules(List.of(), spec.getTolerations().stream().map(NodeRules::tolerance).toList())
            .and(Requirement.equalTo(spec.getNodeSelector()));
    return Optional.ofNullable(spec.getAffinity())
        .map(Affinity::getNodeAffinity)
        .map(NodeAffinity::getRequiredDuringSchedulingIgnoredDuringExecution)
        .map(rules::and)
        .orElse(rules);
  }

  private static Tolerance tolerance(Toleration toleration) {
    return new Tolerance(
        nullToEmpty(toleration.getKey()),
        nullToEmpty(toleration.getOperator()),
        nullToEmpty(toleration.getValue()),
        nullToEmpty(toleration.getEffect()));
  }

  /** Returns these rules, less all nodes but one. */
  public NodeRules onlyOn(String node) {
    return and(List.of(Requirement.in(Nodes.NAME, List.of(node))));
  }

  public NodeRules and(List<Requirement> requirements) {
    return requirements.isEmpty() ? this : andAnyOf(List.of(requirements));
  }

  /** A term with no requirement matches no node. */
  public NodeRules and(NodeSelector selector) {
    return andAnyOf(
        selector.getNodeSelectorTerms().stream()
            .map(NodeRules::requirements)
            .filter(term -> !term.isEmpty())
            .toList());
  }

  /** The only field that Kubernetes lets a term match is the node's name. */
  static List<Requirement> requirements(NodeSelectorTerm term) {
    return Stream.concat(
            term.getMatchExpressions().stream()
                .map(e -> new Requirement(e.getKey(), e.getOperator(), e.getValues())),
            term.getMatchFields().stream()
                .map(e -> new Requirement(Nodes.NAME, e.getOperator(), e.getValues())))
        .toList();
  }

  public NodeRules andAnyOf(List<List<Requirement>> terms) {
    return new NodeRules(Stream.concat(selectors.stream(), Stream.of(terms)).toList(), tolerances);
  }

  @Override
  public boolean test(Node node) {
    for (List<List<Requirement>> terms : selectors) {
      if (terms.stream().noneMatch(term -> Requirement.allHold(term, node.labels()))) {
        return false;
      }
    }
    return untolerated(Nodes.taints(node)) == 0;
  }

  /** Returns how many of a node's taints of the effect PreferNoSchedule it does not tolerate. */
  public int softTaintsOn(Node node) {
    return untolerated(Nodes.softTaints(node));
  }

  private int untolerated(List<String> taints) {
    int count = 0;
    for (String taint : taints) {
      count += tolerances.stream().anyMatch(tolerance -> tolerance.covers(taint)) ? 0 : 1;
    }
    return count;
  }
}

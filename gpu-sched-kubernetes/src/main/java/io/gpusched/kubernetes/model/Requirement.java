package io.gpusched.kubernetes.model;

import com.google.common.primitives.Longs;
import io.fabric8.kubernetes.api.model.LabelSelector;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** One expression of a label selector or a node selector. */
public record Requirement(String key, String operator, List<String> values) {
  public static Requirement in(String key, List<String> values) {
    return new Requirement(key, "In", values);
  }

  /** Returns one requirement for each label, sorted so that equal maps give equal lists. */
  static List<Requirement> equalTo(Map<String, String> labels) {
    return new TreeMap<>(labels)
        .entrySet().stream().map(label -> in(label.getKey(), List.of(label.getValue()))).toList();
  }

  /** Returns a selector's requirements, or null for no selector, which selects nothing. */
  public static @Nullable List<Requirement> of(@Nullable LabelSelector selector) {
    if (selector == null) {
      return null;
    }
    List<Requirement> all = new ArrayList<>(equalTo(selector.getMatchLabels()));
    selector
        .getMatchExpressions()
        .forEach(e -> all.add(new Requirement(e.getKey(), e.getOperator(), e.getValues())));
    return all;
  }

  public static boolean allHold(List<Requirement> requirements, Map<String, String> labels) {
    for (Requirement requirement : requirements) {
      if (!requirement.holds(labels.get(requirement.key))) {
        return false;
      }
    }
    return true;
  }

  private boolean holds(@Nullable String value) {
    return switch (operator) {
      case "In" -> value != null && values.contains(value);
      case "NotIn" -> value == null || !values.contains(value);
      case "Exists" -> value != null;
      case "DoesNotExist" -> value == null;
      case "Gt" -> compare(value) > 0;
      case "Lt" -> compare(value) < 0;
      default -> false;
    };
  }

  /** Compares as integers. What is not an integer is neither greater nor less. */
  private int compare(@Nullable String value) {
    Long actual = value == null ? null : Longs.tryParse(value);
    Long bound = values.size() == 1 ? Longs.tryParse(values.get(0)) : null;
    return actual == null || bound == null ? 0 : actual.compareTo(bound);
  }
}

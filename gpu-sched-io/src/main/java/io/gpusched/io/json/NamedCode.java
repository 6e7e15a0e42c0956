package io.gpusched.io.json;

import io.gpusched.check.Checks;
import io.gpusched.cluster.Node;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** The filters and policies that workloads may have, by the names that stand for them. */
final class NamedCode {
  private final Map<String, Object> byName;
  private final Map<Object, String> names = new HashMap<>();

  NamedCode(Map<String, Object> byName) {
    this.byName = byName;
    new TreeMap<>(byName).forEach((name, code) -> names.putIfAbsent(code, name));
  }

  /** Returns the name of some code, or null if there is no code. */
  @Nullable String nameOf(Optional<?> code, String kind) {
    if (code.isPresent() && !names.containsKey(code.get())) {
      throw new IllegalArgumentException(
          "its %s is code that has no name. Give it one with SchedulerJson.builder().%1$s"
              .formatted(kind));
    }
    return code.map(names::get).orElse(null);
  }

  <T> T get(String name, String kind, Class<T> type) {
    Object code = byName.get(name);
    if (!type.isInstance(code)) {
      throw new IllegalArgumentException(
          "no %s has the name %s. Give it with SchedulerJson.builder().%1$s"
              .formatted(kind, Checks.quote(name)));
    }
    return type.cast(code);
  }

  @SuppressWarnings("unchecked") // The builder takes no other predicates.
  Predicate<Node> filter(String name) {
    return (Predicate<Node>) get(name, "nodeFilter", Predicate.class);
  }
}

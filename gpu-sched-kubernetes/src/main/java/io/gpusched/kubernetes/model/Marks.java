package io.gpusched.kubernetes.model;

import static com.google.common.base.Preconditions.checkArgument;
import static com.google.common.base.Strings.nullToEmpty;

import io.fabric8.kubernetes.api.model.ObjectMeta;
import io.fabric8.kubernetes.api.model.OwnerReference;
import io.fabric8.kubernetes.api.model.Pod;
import io.fabric8.kubernetes.api.model.PodSpec;
import java.util.Arrays;
import java.util.HashMap;
import java.util.Map;
import java.util.regex.Pattern;

/**
 * What a pod says of itself, and what the tools that made it say.
 *
 * @param values its labels, and those of its annotations that concern scheduling. A label wins
 * @param owner its controller, with empty fields if it has none
 */
public record Marks(Map<String, String> values, Owner owner) {
  /** A pod's controller. */
  public record Owner(String group, String kind, String name, String uid) {
    static final Owner NONE = new Owner("", "", "", "");

    static Owner of(OwnerReference owner) {
      String version = nullToEmpty(owner.getApiVersion());
      return new Owner(
          version.substring(0, Math.max(0, version.indexOf('/'))),
          nullToEmpty(owner.getKind()),
          nullToEmpty(owner.getName()),
          nullToEmpty(owner.getUid()));
    }
  }

  /** The key of {@code spec.schedulingGroup.podGroupName}. */
  public static final String SCHEDULING_GROUP = "(schedulingGroup)";

  /** With the name of one of its fields, the key of a field of {@code spec.workloadRef}. */
  public static final String WORKLOAD_REF = "(workloadRef).";

  static final Marks NONE = new Marks(Map.of(), Owner.NONE);

  private static final Pattern OF_SCHEDULING =
      Pattern.compile("(gpu-sched|scheduling|kueue|yunikorn|leaderworkerset|alpha.jobset)\\.");

  static Marks of(Pod pod) {
    ObjectMeta metadata = pod.getMetadata();
    Map<String, String> values = new HashMap<>();
    metadata
        .getAnnotations()
        .forEach(
            (key, value) -> {
              if (OF_SCHEDULING.matcher(key).lookingAt()) {
                values.put(key, nullToEmpty(value));
              }
            });
    values.putAll(metadata.getLabels());
    PodSpec spec = pod.getSpec();
    if (spec.getSchedulingGroup() != null) {
      values.put(SCHEDULING_GROUP, nullToEmpty(spec.getSchedulingGroup().getPodGroupName()));
    }
    // Only Kubernetes 1.35 has this field, so the client has no class for it.
    if (spec.getAdditionalProperties().get("workloadRef") instanceof Map<?, ?> reference) {
      reference.forEach((field, value) -> values.put(WORKLOAD_REF + field, String.valueOf(value)));
    }
    return new Marks(
        Map.copyOf(values),
        metadata.getOwnerReferences().stream()
            .filter(owner -> Boolean.TRUE.equals(owner.getController()))
            .map(Owner::of)
            .findFirst()
            .orElse(Owner.NONE));
  }

  /** Returns the value of the first of these keys that has one, or "". */
  public String get(String... keys) {
    return Arrays.stream(keys)
        .map(key -> values.getOrDefault(key, ""))
        .filter(value -> !value.isEmpty())
        .findFirst()
        .orElse("");
  }

  /**
   * Returns a value that is true or false.
   *
   * @throws IllegalArgumentException if it is neither
   */
  public boolean flag(String key, boolean byDefault) {
    String value = values.getOrDefault(key, Boolean.toString(byDefault));
    checkArgument(
        value.equals("true") || value.equals("false"),
        "The label %s must be true or false, but is '%s'.",
        key,
        value);
    return value.equals("true");
  }
}

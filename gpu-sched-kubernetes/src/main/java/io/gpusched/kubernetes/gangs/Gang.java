package io.gpusched.kubernetes.gangs;

import com.google.common.primitives.Ints;
import io.gpusched.kubernetes.model.PodKey;
import io.gpusched.kubernetes.objects.Json;
import java.util.Map;
import tools.jackson.databind.JsonNode;

/**
 * The pods that one pod starts with.
 *
 * @param name unique in the namespace, or "" for a pod on its own
 * @param size how many must start together, or 0 if only other members say
 * @param elastic whether those beyond the size are surplus
 * @param role what this pod is among those that come later or that have a minimum, or ""
 * @param later the pods that their tool creates only once the others have started, by role
 * @param sameLabel the label of which its tool wants all in one domain, or ""
 * @param queue the queue that its tool names, or ""
 * @param jobs the Jobs that make its pods, if there are several: how many are numbered after each
 *     prefix
 * @param minimums how many pods of each role an elastic gang needs
 */
public record Gang(
    String name,
    int size,
    boolean elastic,
    String role,
    Map<String, Later> later,
    String sameLabel,
    String queue,
    Map<String, Integer> jobs,
    Map<String, Integer> minimums) {
  /** Pods that are yet to be created. A missing template means that they are like the first. */
  public record Later(int count, JsonNode template) {}

  public static final Gang NONE = of("", 1);

  static final int MAX_SIZE = 5000;

  static Gang of(String name, int size) {
    return new Gang(name, size, false, "", Map.of(), "", "", Map.of(), Map.of());
  }

  /** Returns a name for it that is unique in the cluster, given one of its pods. */
  public String nameFor(PodKey pod) {
    return name.isEmpty() ? pod.toString() : pod.namespace() + "/" + name;
  }

  Gang madeBy(Map<String, Integer> those) {
    return new Gang(name, size, elastic, role, later, sameLabel, queue, those, minimums);
  }

  /** Returns this as an elastic gang, of which this pod has a role. */
  Gang needing(String own, Map<String, Integer> least) {
    return new Gang(name, size, true, own, later, sameLabel, queue, jobs, least);
  }

  public Gang sized(int other, boolean growing) {
    return new Gang(name, other, growing, role, later, sameLabel, queue, jobs, minimums);
  }

  Gang inQueue(String other) {
    return new Gang(name, size, elastic, role, later, sameLabel, other, jobs, minimums);
  }

  Gang staged(String own, Map<String, Later> rest, String label) {
    return new Gang(name, size, elastic, own, rest, label, queue, jobs, minimums);
  }

  /**
   * Returns a number of pods.
   *
   * @param source what gives it, as the start of a sentence
   * @throws IllegalArgumentException if it is out of range or no number
   */
  static int count(String source, String text, int least) {
    Integer count = Ints.tryParse(text);
    if (count == null || count < least || count > MAX_SIZE) {
      throw new IllegalArgumentException(
          "%s must be a number from %d to %d, but is '%s'."
              .formatted(source, least, MAX_SIZE, text));
    }
    return count;
  }

  /** Returns the number of pods in a field of an object, or the default if it has none. */
  static int count(JsonNode object, String field, int byDefault) {
    return object.hasNonNull(field)
        ? count("The field " + field + " of its group", Json.text(object, field), 0)
        : byDefault;
  }
}

package io.gpusched.kubernetes.model;

import static java.util.Objects.requireNonNullElse;

import com.google.common.primitives.Ints;
import io.fabric8.kubernetes.api.model.Pod;
import io.fabric8.kubernetes.api.model.PodSpec;
import io.fabric8.kubernetes.api.model.PodStatus;
import io.fabric8.kubernetes.api.model.Volume;
import io.gpusched.queue.QueueTree;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * All that bears on where a pod may go.
 *
 * @param gang the gang's name, or "" for a pod on its own
 * @param gangSize how many pods must start together
 * @param volumeClaims the claims that it mounts, each as {@code namespace/name}
 * @param obstacles why it cannot be placed at all, if it cannot
 */
public record Demand(
    PodResources resources,
    NodeRules rules,
    Presence presence,
    Standing standing,
    String gang,
    int gangSize,
    List<String> volumeClaims,
    List<String> obstacles) {

  private static final String GANG_LABEL = "gpu-sched.io/gang";
  private static final String GANG_SIZE_LABEL = "gpu-sched.io/gang-size";
  private static final int MAX_GANG_SIZE = 5000;

  /** Reads a pod. Labels of ours mean nothing on a pod that another scheduler places. */
  static Demand of(PodKey key, Pod pod, PodStatus status, boolean ours) {
    PodSpec spec = pod.getSpec();
    Presence presence = Presence.of(key.namespace(), pod);
    List<String> obstacles = new ArrayList<>(Unsupported.in(pod, presence));
    PodResources resources = PodResources.UNKNOWN;
    Consumer<String> faults =
        fault -> obstacles.add("Its resources cannot be used: " + fault + ".");
    try {
      resources = PodResources.of(spec, status, faults);
    } catch (IllegalArgumentException e) {
      faults.accept(String.valueOf(e.getMessage()));
    }
    NodeRules rules = NodeRules.of(spec);
    if (resources.wantsSlices()) {
      rules = rules.and(List.of(new Requirement(Nodes.HAMI, "Exists", List.of())));
    }
    Map<String, String> labels = ours ? presence.labels() : Map.of();
    String gang = labels.getOrDefault(GANG_LABEL, "");
    Standing standing =
        ours
            ? Standing.of(spec, queue(labels, obstacles), preemptible(labels, obstacles))
            : Standing.OUTSIDER;
    int gangSize = gangSize(gang, labels.get(GANG_SIZE_LABEL), obstacles);
    List<String> claims =
        spec.getVolumes().stream().flatMap(volume -> claim(key, volume).stream()).toList();
    return new Demand(
        resources, rules, presence, standing, gang, gangSize, claims, List.copyOf(obstacles));
  }

  private static String queue(Map<String, String> labels, List<String> obstacles) {
    String queue = labels.getOrDefault(Standing.QUEUE_LABEL, "");
    try {
      return queue.isEmpty() ? "default" : QueueTree.normalize(queue);
    } catch (IllegalArgumentException e) {
      obstacles.add("The label " + Standing.QUEUE_LABEL + " is wrong: " + e.getMessage() + ".");
      return "default";
    }
  }

  private static boolean preemptible(Map<String, String> labels, List<String> obstacles) {
    String value = labels.getOrDefault(Standing.PREEMPTIBLE_LABEL, "true");
    if (!value.equals("true") && !value.equals("false")) {
      obstacles.add(
          "The label %s must be true or false, but is '%s'."
              .formatted(Standing.PREEMPTIBLE_LABEL, value));
    }
    return !value.equals("false");
  }

  private static int gangSize(String gang, @Nullable String label, List<String> obstacles) {
    if (gang.isEmpty() != (label == null)) {
      obstacles.add(
          "The labels %s and %s must be set together.".formatted(GANG_LABEL, GANG_SIZE_LABEL));
      return 1;
    }
    Integer size = Ints.tryParse(requireNonNullElse(label, "1"));
    if (size == null || size < 1 || size > MAX_GANG_SIZE) {
      obstacles.add(
          "The label %s must be a number from 1 to %d, but is '%s'."
              .formatted(GANG_SIZE_LABEL, MAX_GANG_SIZE, label));
      return 1;
    }
    return size;
  }

  private static Optional<String> claim(PodKey pod, Volume volume) {
    if (volume.getEphemeral() != null) {
      return Optional.of(pod + "-" + volume.getName());
    }
    return Optional.ofNullable(volume.getPersistentVolumeClaim())
        .map(claim -> pod.namespace() + "/" + claim.getClaimName());
  }
}

package io.gpusched.kubernetes.model;

import static com.google.common.base.Strings.isNullOrEmpty;
import static com.google.common.base.Strings.nullToEmpty;
import static java.util.Objects.requireNonNullElse;

import io.fabric8.kubernetes.api.model.ObjectMeta;
import io.fabric8.kubernetes.api.model.Pod;
import io.fabric8.kubernetes.api.model.PodStatus;
import java.util.Comparator;
import org.jspecify.annotations.Nullable;

/**
 * A pod, as last seen.
 *
 * @param ours whether it names this scheduler
 * @param placement where it is bound, or null
 */
public record PodView(
    PodKey key,
    String resourceVersion,
    boolean ours,
    Demand demand,
    @Nullable Placement placement,
    PodState state) {

  /** Oldest first. Creation times are whole seconds, so names decide among those of one second. */
  public static final Comparator<PodView> BY_AGE =
      Comparator.comparing((PodView pod) -> pod.state.created())
          .thenComparing(pod -> pod.key.namespace())
          .thenComparing(pod -> pod.key.name());

  /** Reads a pod. One that cannot be read gets an obstacle that says why. */
  public static PodView of(Pod pod, boolean ours) {
    ObjectMeta metadata = pod.getMetadata();
    PodKey key =
        new PodKey(
            requireNonNullElse(metadata.getNamespace(), "default"),
            metadata.getName(),
            nullToEmpty(metadata.getUid()));
    PodStatus status = requireNonNullElse(pod.getStatus(), new PodStatus());
    String node = pod.getSpec().getNodeName();
    String devices = metadata.getAnnotations().getOrDefault(Hami.ALLOCATED, "");
    Demand demand;
    try {
      demand = Demand.of(key, pod, status, ours);
    } catch (RuntimeException e) {
      demand = Demand.unreadable(key, e.toString());
    }
    return new PodView(
        key,
        nullToEmpty(metadata.getResourceVersion()),
        ours,
        demand,
        isNullOrEmpty(node) ? null : new Placement(node, devices),
        PodState.of(pod, status));
  }
}

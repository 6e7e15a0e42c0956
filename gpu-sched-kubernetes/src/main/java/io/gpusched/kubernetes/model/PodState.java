package io.gpusched.kubernetes.model;

import static com.google.common.base.Strings.isNullOrEmpty;
import static com.google.common.base.Strings.nullToEmpty;
import static java.util.Objects.requireNonNullElse;

import com.google.common.base.Splitter;
import io.fabric8.kubernetes.api.model.ContainerStatus;
import io.fabric8.kubernetes.api.model.Pod;
import io.fabric8.kubernetes.api.model.PodCondition;
import io.fabric8.kubernetes.api.model.PodStatus;
import java.time.Instant;
import java.util.Comparator;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * How far a pod is in its life, and what was last written on it about scheduling.
 *
 * @param bound when it was bound, or else created
 * @param ended when its last container ended, or else {@code bound}
 * @param waitsBecause the message of its PodScheduled condition if that is false, or ""
 * @param stopping the uids of the members of its gang that are being evicted
 */
public record PodState(
    String phase,
    boolean ready,
    boolean gated,
    boolean terminating,
    Instant created,
    Instant bound,
    Instant ended,
    String nominatedNode,
    String waitsBecause,
    Set<String> stopping) {

  /** The condition that tells whether a pod has a node. */
  public static final String SCHEDULED = "PodScheduled";

  /** The condition that lists the members of a gang whose eviction has begun. */
  public static final String GANG_STOPPING = "gpu-sched.io/GangStopping";

  /** The condition that tells a pod's controller that the pod did not fail by itself. */
  public static final String DISRUPTION_TARGET = "DisruptionTarget";

  static PodState of(Pod pod, PodStatus status) {
    Instant created = time(pod.getMetadata().getCreationTimestamp(), Instant.EPOCH);
    Instant bound =
        condition(status, SCHEDULED, "True")
            .map(scheduled -> time(scheduled.getLastTransitionTime(), created))
            .orElse(created);
    Instant ended =
        status.getContainerStatuses().stream()
            .map(ContainerStatus::getState)
            .filter(state -> state != null && state.getTerminated() != null)
            .map(state -> time(state.getTerminated().getFinishedAt(), bound))
            .max(Comparator.naturalOrder())
            .orElse(bound);
    return new PodState(
        requireNonNullElse(status.getPhase(), "Pending"),
        condition(status, "Ready", "True").isPresent(),
        !pod.getSpec().getSchedulingGates().isEmpty(),
        pod.getMetadata().getDeletionTimestamp() != null,
        created,
        bound,
        ended,
        nullToEmpty(status.getNominatedNodeName()),
        condition(status, SCHEDULED, "False").map(PodCondition::getMessage).orElse(""),
        condition(status, GANG_STOPPING, "True")
            .map(PodCondition::getMessage)
            .map(uids -> Set.copyOf(Splitter.on(',').splitToList(uids)))
            .orElse(Set.of()));
  }

  /** Returns whether it ran to a good end. */
  public boolean succeeded() {
    return phase.equals("Succeeded");
  }

  /** Returns whether it has ended, and so holds nothing. */
  public boolean finished() {
    return succeeded() || phase.equals("Failed");
  }

  private static Optional<PodCondition> condition(PodStatus status, String type, String value) {
    for (PodCondition condition : status.getConditions()) {
      if (type.equals(condition.getType()) && value.equals(condition.getStatus())) {
        return Optional.of(condition);
      }
    }
    return Optional.empty();
  }

  private static Instant time(@Nullable String text, Instant otherwise) {
    return isNullOrEmpty(text) ? otherwise : Instant.parse(text);
  }
}

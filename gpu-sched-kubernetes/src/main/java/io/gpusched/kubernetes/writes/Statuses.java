package io.gpusched.kubernetes.writes;

import io.gpusched.kubernetes.model.PodState;
import io.gpusched.kubernetes.model.PodView;
import java.time.Instant;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Writes on pods why they wait and where room is kept for them. A write applies only to the version
 * of the pod that was seen, so a late one cannot say of a bound pod that it waits.
 */
public final class Statuses implements AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(Statuses.class);
  private static final int LONG_BACKLOG = 100;

  private final Api api;
  private final Workers workers = new Workers("status", 2);

  /** Creates one. */
  public Statuses(Api api) {
    this.api = api;
  }

  /** Returns whether so many writes wait that more should be put off. */
  public boolean isBehind() {
    return workers.backlog() > LONG_BACKLOG;
  }

  /** Writes why a pod waits, and the node that is kept for it or "". */
  public void waiting(PodView pod, String message, String nominatedNode) {
    Map<String, Object> status =
        condition(
            PodState.SCHEDULED,
            "False",
            "Unschedulable",
            message,
            pod.state().waitsBecause().isEmpty());
    status.put("nominatedNodeName", nominatedNode);
    write(pod, Map.of(), status);
  }

  /** Clears a bound pod's nomination, and sets these labels and annotations. */
  public void settled(PodView pod, Map<String, String> labels, Map<String, String> annotations) {
    write(
        pod, Map.of("labels", labels, "annotations", annotations), Map.of("nominatedNodeName", ""));
  }

  /**
   * Changes a pending pod in a way that its binding or next report undoes, and tells whether the
   * write was taken.
   */
  public void touch(PodView pod, Consumer<Boolean> onDone) {
    Map<String, ?> patch =
        Map.of(
            "metadata",
            Map.of("resourceVersion", pod.resourceVersion()),
            "status",
            condition(
                PodState.SCHEDULED,
                "False",
                "NewLeader",
                "A scheduler took over at " + Instant.now() + ".",
                pod.state().waitsBecause().isEmpty()));
    workers.execute(
        () -> {
          Api.Reply reply = api.patch(pod.key().path() + "/status", patch);
          warnUnlessTaken(pod, reply);
          onDone.accept(reply.isOk());
        });
  }

  private static void warnUnlessTaken(PodView pod, Api.Reply reply) {
    if (!reply.isOk() && reply.code() != 404 && reply.code() != 409) {
      LOG.warn("Could not update the status of {}: {}", pod.key(), reply.message());
    }
  }

  static Map<String, Object> condition(String type, String status, String reason, String message) {
    return condition(type, status, reason, message, true);
  }

  private static Map<String, Object> condition(
      String type, String status, String reason, String message, boolean isTransition) {
    Map<String, String> condition =
        new HashMap<>(Map.of("type", type, "status", status, "reason", reason, "message", message));
    if (isTransition) {
      condition.put("lastTransitionTime", Api.now());
    }
    return new HashMap<>(Map.of("conditions", List.of(condition)));
  }

  /** Metadata can be set through the status, which spares us the right to change a pod's spec. */
  private void write(PodView pod, Map<String, ?> changes, Map<String, ?> status) {
    Map<String, Object> metadata = new HashMap<>(changes);
    metadata.put("resourceVersion", pod.resourceVersion());
    workers.execute(
        () -> {
          Api.Reply reply =
              api.patch(
                  pod.key().path() + "/status", Map.of("metadata", metadata, "status", status));
          warnUnlessTaken(pod, reply);
        });
  }

  @Override
  public void close() {
    workers.close();
  }
}

package io.gpusched.kubernetes.writes;

import com.google.common.base.Splitter;
import io.fabric8.kubernetes.api.model.ObjectMeta;
import io.fabric8.kubernetes.api.model.Pod;
import io.fabric8.kubernetes.api.model.PodSpec;
import io.gpusched.kubernetes.model.PodKey;
import io.gpusched.kubernetes.model.PodView;
import java.time.DateTimeException;
import java.time.Duration;
import java.time.Instant;
import java.time.OffsetDateTime;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * HAMi's lock on a node. The kubelet does not tell the device plugin which pod it asks for, so the
 * plugin serves the pod that the lock names, and then removes the lock.
 */
final class NodeLocks {
  private static final String LOCK = "hami.io/mutex.lock";
  private static final Duration LIFE = Duration.ofMinutes(5);

  private final Api api;
  private final String schedulerName;

  NodeLocks(Api api, String schedulerName) {
    this.api = api;
    this.schedulerName = schedulerName;
  }

  /**
   * Locks a node for a pod. One caller at a time for each node.
   *
   * @return the server's last word, or nothing if the lock is busy and worth another try
   */
  Optional<Api.Reply> take(String node, PodKey pod) {
    Api.Reply reply = api.get(path(node));
    if (reply.isOk()) {
      ObjectMeta metadata = metadata(reply);
      String lock = metadata.getAnnotations().get(LOCK);
      if (lock != null && isAlive(lock, node)) {
        return Optional.empty();
      }
      reply = write(metadata, Api.now() + holder(pod));
    }
    return reply.isPassing() || reply.code() == 409 ? Optional.empty() : Optional.of(reply);
  }

  /** Removes a node's lock, if it is still this pod's. */
  void giveUp(String node, PodKey pod) {
    while (true) {
      Api.Reply reply = api.insist(() -> api.get(path(node)));
      if (!reply.isOk()) {
        return;
      }
      ObjectMeta metadata = metadata(reply);
      if (!metadata.getAnnotations().getOrDefault(LOCK, "").endsWith(holder(pod))
          || api.insist(() -> write(metadata, null)).code() != 409) {
        return;
      }
    }
  }

  /** A lock of ours for a pod that is not on the node was left by a leader that died. */
  private boolean isAlive(String lock, String node) {
    List<String> fields = Splitter.on(',').splitToList(lock);
    try {
      if (OffsetDateTime.parse(fields.get(0)).toInstant().plus(LIFE).isBefore(Instant.now())) {
        return false;
      }
    } catch (DateTimeException unreadable) {
      return false;
    }
    if (fields.size() != 3 || !(fields.get(1) + fields.get(2)).matches("[a-z0-9.-]+")) {
      return true;
    }
    Api.Reply reply = api.get(new PodKey(fields.get(1), fields.get(2), "").path());
    if (!reply.isOk()) {
      return reply.code() != 404;
    }
    Pod holder = api.parse(reply, Pod.class);
    PodSpec spec = holder.getSpec();
    return !PodView.of(holder, false).state().finished()
        && (node.equals(spec.getNodeName()) || !schedulerName.equals(spec.getSchedulerName()));
  }

  private Api.Reply write(ObjectMeta node, @Nullable String lock) {
    Map<String, ?> metadata =
        Map.of(
            "resourceVersion",
            node.getResourceVersion(),
            "annotations",
            Collections.singletonMap(LOCK, lock));
    return api.patch(path(node.getName()), Map.of("metadata", metadata));
  }

  private ObjectMeta metadata(Api.Reply reply) {
    return api.parse(reply, io.fabric8.kubernetes.api.model.Node.class).getMetadata();
  }

  private static String holder(PodKey pod) {
    return "," + pod.namespace() + "," + pod.name();
  }

  private static String path(String node) {
    return "api/v1/nodes/" + node;
  }
}

package io.gpusched.kubernetes.writes;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.gpusched.kubernetes.model.PodKey;
import java.time.Instant;
import java.time.ZoneOffset;
import java.time.format.DateTimeFormatter;
import java.util.Locale;
import java.util.Map;
import java.util.UUID;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Records events on pods and nodes. They are for people, so one that cannot be written is dropped.
 */
public final class Events implements AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(Events.class);
  private static final int MOST_WAITING = 20_000;
  private static final int MOST_NOTE_BYTES = 1024;
  private static final DateTimeFormatter MICROSECONDS =
      DateTimeFormatter.ofPattern("yyyy-MM-dd'T'HH:mm:ss.SSSSSS'Z'", Locale.ROOT)
          .withZone(ZoneOffset.UTC);

  private final Api api;
  private final String schedulerName;
  private final String identity;

  /** One thread, so that events take little from the bindings in a burst. */
  private final Workers workers = new Workers("event", 1);

  /** Creates one that signs as this instance of this scheduler. */
  public Events(Api api, String schedulerName, String identity) {
    this.api = api;
    this.schedulerName = schedulerName;
    this.identity = identity;
  }

  /** Records that a pod was bound. */
  public void scheduled(PodKey pod, String node) {
    record(pod, "Normal", "Binding", "Scheduled", "Successfully assigned " + pod + " to " + node);
  }

  /** Records why a pod waits. */
  public void failedScheduling(PodKey pod, String why) {
    record(pod, "Warning", "Scheduling", "FailedScheduling", why);
  }

  /** Records why a pod was evicted. */
  public void evicted(PodKey pod, String reason, String why) {
    record(pod, "Normal", "Evicting", reason, why);
  }

  /** Records a warning about how a pod is set up. */
  public void warn(PodKey pod, String reason, String note) {
    record(pod, "Warning", "Scheduling", reason, note);
  }

  /** Records why a node is not used. */
  public void unusableNode(String name, String uid, String why) {
    record(
        Map.of("apiVersion", "v1", "kind", "Node", "name", name, "uid", uid),
        "Warning",
        "Scheduling",
        "NodeNotUsed",
        "This scheduler does not use the node: " + why);
  }

  private void record(PodKey pod, String type, String action, String reason, String note) {
    record(
        Map.of(
            "apiVersion",
            "v1",
            "kind",
            "Pod",
            "namespace",
            pod.namespace(),
            "name",
            pod.name(),
            "uid",
            pod.uid()),
        type,
        action,
        reason,
        note);
  }

  private void record(
      Map<String, String> object, String type, String action, String reason, String note) {
    if (workers.backlog() >= MOST_WAITING) {
      return;
    }
    Instant time = Instant.now();
    workers.execute(
        () -> {
          Api.Reply reply =
              api.post(
                  "apis/events.k8s.io/v1/namespaces/"
                      + object.getOrDefault("namespace", "default")
                      + "/events",
                  Map.of(
                      "metadata", Map.of("name", object.get("uid") + "." + UUID.randomUUID()),
                      "eventTime", MICROSECONDS.format(time),
                      "reportingController", schedulerName,
                      "reportingInstance", identity,
                      "type", type,
                      "action", action,
                      "reason", reason,
                      "note", shortened(note),
                      "regarding", object));
          if (!reply.isOk()) {
            LOG.warn("Could not record an event on {}: {}", object.get("name"), reply.message());
          }
        });
  }

  private static String shortened(String note) {
    byte[] bytes = note.getBytes(UTF_8);
    // A character that is cut in two grows to three bytes.
    return bytes.length <= MOST_NOTE_BYTES
        ? note
        : new String(bytes, 0, MOST_NOTE_BYTES - 6, UTF_8) + "...";
  }

  @Override
  public void close() {
    workers.close();
  }
}

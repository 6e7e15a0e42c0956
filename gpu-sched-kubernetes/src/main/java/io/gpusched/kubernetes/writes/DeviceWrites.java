package io.gpusched.kubernetes.writes;

import io.gpusched.kubernetes.devices.DeviceClaim;
import io.gpusched.kubernetes.model.PodKey;
import io.gpusched.kubernetes.objects.Json;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import tools.jackson.databind.JsonNode;

/** Allocates resource claims and reserves them for pods, without which a kubelet starts none. */
final class DeviceWrites {
  private static final Logger LOG = LoggerFactory.getLogger(DeviceWrites.class);
  private static final String FINALIZER = "resource.kubernetes.io/delete-protection";

  private final Api api;

  DeviceWrites(Api api) {
    this.api = api;
  }

  /** Reserves a claim for a pod, and gives it an allocation unless that is null. */
  void reserve(DeviceClaim claim, @Nullable JsonNode allocation, PodKey pod) {
    api.change(
        claim.path(),
        "",
        object -> {
          List<String> finalizers = Json.texts(object.at("/metadata/finalizers"));
          return finalizers.contains(FINALIZER)
              ? Map.of()
              : Map.of(
                  "metadata",
                  Map.of(
                      "finalizers",
                      Stream.concat(finalizers.stream(), Stream.of(FINALIZER)).toList()));
        });
    api.change(
        claim.path(),
        "/status",
        object -> {
          DeviceClaim now = DeviceClaim.asItStands(object);
          JsonNode expected = allocation == null ? claim.allocation() : allocation;
          Refusal.unless(
              now.uid().equals(claim.uid())
                  && (now.isAllocated()
                      ? DeviceClaim.devicesIn(now.allocation())
                          .equals(DeviceClaim.devicesIn(expected))
                      : allocation != null),
              "The resource claim " + claim.name() + " was changed meanwhile.");
          List<Object> consumers = new ArrayList<>(object.at("/status/reservedFor").values());
          consumers.add(Map.of("resource", "pods", "name", pod.name(), "uid", pod.uid()));
          return now.consumers().contains(pod.uid())
              ? Map.of()
              : Map.of(
                  "status",
                  Map.of(
                      "allocation",
                      now.isAllocated() ? now.allocation() : expected,
                      "reservedFor",
                      consumers));
        });
  }

  /**
   * Applies only to the version of the claim that was seen, so a late one takes nothing from a
   * bound pod.
   */
  void unreserve(DeviceClaim claim, String podUid) {
    Map<String, @Nullable Object> status =
        new HashMap<>(Map.of("reservedFor", List.of(Map.of("$patch", "delete", "uid", podUid))));
    if (claim.consumers().size() == 1) {
      status.put("allocation", null);
    }
    Api.Reply reply =
        api.insist(
            () ->
                api.patch(
                    claim.path() + "/status",
                    Map.of(
                        "metadata",
                        Map.of("resourceVersion", claim.resourceVersion()),
                        "status",
                        status)));
    if (!reply.isOk() && reply.code() != 404 && reply.code() != 409) {
      LOG.warn("Could not free the resource claim {}: {}", claim.name(), reply.message());
    }
  }
}

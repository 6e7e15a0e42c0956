package io.gpusched.kubernetes.devices;

import static com.google.common.base.Preconditions.checkArgument;

import io.gpusched.kubernetes.model.Unsupported;
import io.gpusched.kubernetes.objects.Json;
import io.gpusched.kubernetes.objects.Kind;
import io.gpusched.kubernetes.objects.Lookup;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.BooleanNode;
import tools.jackson.databind.node.ObjectNode;

/**
 * A resource claim.
 *
 * @param asks what it asks for, if it is not allocated
 * @param matches the attributes on which its devices must agree
 * @param config what the driver is to be told with an allocation
 * @param allocation the one that it has, or a missing node
 * @param consumers the uids of those for whom it is reserved. The first is charged for it
 */
public record DeviceClaim(
    String namespace,
    String name,
    String uid,
    String resourceVersion,
    List<Ask> asks,
    List<Match> matches,
    List<JsonNode> config,
    JsonNode allocation,
    List<String> consumers) {
  /** One request, and the devices that pass its selectors. */
  record Ask(String name, int count, Inventory.Selection devices) {}

  /** A constraint on some requests, or on all if none is named. */
  record Match(String attribute, List<String> requests) {}

  private static final int MOST_DEVICES = 32;
  private static final int MOST_CONSUMERS = 256;

  /** Reads what a claim has, and not what it asks for. */
  public static DeviceClaim asItStands(JsonNode claim) {
    return of(claim, List.of(), List.of(), List.of());
  }

  private static DeviceClaim of(
      JsonNode claim, List<Ask> asks, List<Match> matches, List<JsonNode> config) {
    JsonNode metadata = claim.path("metadata");
    return new DeviceClaim(
        Json.namespace(claim),
        Json.name(claim),
        Json.text(metadata, "uid"),
        Json.text(metadata, "resourceVersion"),
        asks,
        matches,
        config,
        claim.at("/status/allocation"),
        claim
            .at("/status/reservedFor")
            .valueStream()
            .map(consumer -> Json.text(consumer, "uid"))
            .toList());
  }

  /**
   * Reads a claim of a pod that waits.
   *
   * @throws IllegalArgumentException if it keeps the pod from being placed at all
   */
  static DeviceClaim toAllocate(JsonNode claim, Inventory inventory, Lookup objects) {
    String title = "The resource claim " + Json.name(claim);
    DeviceClaim known = asItStands(claim);
    checkArgument(!claim.path("metadata").has("deletionTimestamp"), "%s is being deleted.", title);
    checkArgument(
        known.consumers.size() < MOST_CONSUMERS,
        "%s has %s consumers already.",
        title,
        MOST_CONSUMERS);
    if (known.isAllocated()) {
      return known;
    }
    JsonNode spec = claim.at("/spec/devices");
    List<Ask> asks = new ArrayList<>();
    List<JsonNode> config = new ArrayList<>();
    for (JsonNode request : spec.path("requests")) {
      refuse(request, "firstAvailable");
      JsonNode deviceClass =
          objects.require(
              Kind.DEVICE_CLASS, "", Json.text(request.path("exactly"), "deviceClassName"));
      asks.add(ask(request, deviceClass, inventory));
      for (JsonNode entry : deviceClass.at("/spec/config")) {
        ObjectNode ofClass = entry.asObject().deepCopy().put("source", "FromClass");
        ofClass.putArray("requests").add(Json.text(request, "name"));
        config.add(ofClass);
      }
    }
    checkArgument(
        asks.stream().mapToLong(Ask::count).sum() <= MOST_DEVICES,
        "%s asks for more than %s devices.",
        title,
        MOST_DEVICES);
    spec.path("config")
        .forEach(entry -> config.add(entry.asObject().deepCopy().put("source", "FromClaim")));
    spec.path("constraints").forEach(constraint -> refuse(constraint, "distinctAttribute"));
    return of(
        claim,
        asks,
        spec.path("constraints")
            .valueStream()
            .map(
                constraint ->
                    new Match(
                        Json.text(constraint, "matchAttribute"),
                        Json.texts(constraint.path("requests"))))
            .toList(),
        config);
  }

  private static Ask ask(JsonNode request, JsonNode deviceClass, Inventory inventory) {
    JsonNode exactly = request.path("exactly");
    refuse(exactly, "adminAccess");
    refuse(exactly, "capacity");
    Inventory.Selection devices =
        inventory.select(
            Stream.concat(
                    deviceClass.at("/spec/selectors").valueStream(),
                    exactly.path("selectors").valueStream())
                .map(selector -> Json.text(selector.path("cel"), "expression"))
                .toList());
    checkArgument(
        !devices.ids().isEmpty(),
        "No device of the driver %s is of the class %s and suits the request '%s'. %s",
        Device.DRIVER,
        Json.name(deviceClass),
        Json.text(request, "name"),
        Unsupported.sentence("other drivers, or VFIO devices"));
    boolean all = Json.text(exactly, "allocationMode").equals("All");
    checkArgument(
        !all || devices.countsByPool().size() == 1,
        "%s",
        Unsupported.sentence("allocationMode All where nodes differ in how many devices suit it"));
    return new Ask(
        Json.text(request, "name"),
        all ? devices.countsByPool().iterator().next() : exactly.path("count").asInt(1),
        devices);
  }

  private static void refuse(JsonNode part, String field) {
    checkArgument(
        !part.has(field) || part.path(field).equals(BooleanNode.FALSE),
        "%s",
        Unsupported.sentence(field + " in a resource claim"));
  }

  public boolean isAllocated() {
    return allocation.isObject();
  }

  public String path() {
    return Kind.DEVICE_CLAIM.path(namespace, name);
  }

  /**
   * Returns the ids of the NVIDIA devices in an allocation. Access for an administrator takes none.
   */
  public static List<String> devicesIn(JsonNode allocation) {
    return allocation
        .at("/devices/results")
        .valueStream()
        .filter(
            result ->
                Json.text(result, "driver").equals(Device.DRIVER)
                    && !result.path("adminAccess").asBoolean(false))
        .map(result -> Json.text(result, "pool") + "/" + Json.text(result, "device"))
        .toList();
  }
}

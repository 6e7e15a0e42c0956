package io.gpusched.kubernetes.devices;

import static com.google.common.collect.ImmutableSet.toImmutableSet;

import com.google.common.collect.Iterables;
import com.google.common.primitives.Ints;
import io.gpusched.cluster.Gpu;
import io.gpusched.kubernetes.model.NvidiaUnits;
import io.gpusched.kubernetes.objects.Json;
import io.gpusched.request.GpuClaim;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import tools.jackson.databind.JsonNode;

/**
 * A GPU or a MIG instance in a resource slice.
 *
 * @param attributes by their full names, such as {@code gpu.nvidia.com/type}, as CEL sees them
 */
public record Device(
    String pool, String name, Map<String, Object> attributes, Map<String, Object> capacity) {
  /** The one driver whose devices are allocated. */
  public static final String DRIVER = "gpu.nvidia.com";

  // The library knows these devices by vendors of their own, which keeps other claims off them.
  private static final String CARD = DRIVER;
  private static final String INSTANCE = "mig.nvidia.com";

  static Device of(String pool, JsonNode device) {
    Map<String, Object> attributes = new HashMap<>();
    device
        .path("attributes")
        .forEachEntry((name, value) -> attributes.put(qualified(name), value(value)));
    Map<String, Object> capacity = new HashMap<>();
    device
        .path("capacity")
        .forEachEntry(
            (name, value) ->
                capacity.put(
                    qualified(name), Selectors.quantity(value.path("value").asString("0"))));
    return new Device(pool, Json.text(device, "name"), attributes, capacity);
  }

  private static String qualified(String name) {
    return name.contains("/") ? name : DRIVER + "/" + name;
  }

  private static Object value(JsonNode attribute) {
    if (attribute.has("ints")) {
      return attribute.path("ints").valueStream().map(JsonNode::asLong).collect(toImmutableSet());
    }
    for (String list : List.of("bools", "strings", "versions")) {
      if (attribute.has(list)) {
        return attribute.path(list).valueStream().map(JsonNode::asString).collect(toImmutableSet());
      }
    }
    if (attribute.has("int")) {
      return attribute.path("int").asLong();
    }
    if (attribute.has("bool")) {
      return attribute.path("bool").asBoolean();
    }
    return attribute.has("version")
        ? Selectors.version(Json.text(attribute, "version"))
        : Json.text(attribute, "string");
  }

  /** Returns its id, which is unique in the cluster. */
  public String id() {
    return pool + "/" + name;
  }

  /** Returns the values of an attribute. It may be a list, as of the NUMA nodes nearest first. */
  Set<?> valuesOf(String attribute) {
    Object value = attributes.get(attribute);
    return value instanceof Set<?> several ? several : value == null ? Set.of() : Set.of(value);
  }

  /**
   * Returns false for a card that is published a second time, to be passed to a virtual machine.
   */
  boolean isForContainers() {
    return List.of("", "gpu", "mig").contains(text("type"));
  }

  /** Returns its MIG profile, or "" for a card. */
  String profile() {
    return text("type").equals("mig") ? text("profile") : "";
  }

  /**
   * Returns a claim on some devices that each have one of these profiles. Cards go with no others.
   */
  static GpuClaim claim(Set<String> profiles, int count) {
    if (profiles.contains("")) {
      return GpuClaim.builder().whole(true).count(count).vendor(CARD).build();
    }
    GpuClaim instances =
        profiles.size() == 1 ? GpuClaim.mig(profiles.iterator().next()) : GpuClaim.devices(count);
    return instances.toBuilder().count(count).vendor(INSTANCE).build();
  }

  /** The driver tells nothing of NVLink, so the devices under one PCIe root count as linked. */
  public Gpu toGpu(int index) {
    Gpu.Builder gpu = Gpu.builder(id(), index).vendor(profile().isEmpty() ? CARD : INSTANCE);
    // The device plugin's label has dashes for spaces, and queues name a model once for both.
    String model = text("productName").strip().replace(' ', '-');
    if (!model.isEmpty()) {
      gpu.model(model);
    }
    if (capacity.get(qualified("memory")) instanceof Double bytes && bytes >= 1) {
      gpu.memoryBytes(bytes.longValue());
    }
    if (attributes.get("resource.kubernetes.io/pcieRoot") instanceof String root
        && !root.isBlank()) {
      gpu.linkGroup(root);
    }
    if (Iterables.getFirst(valuesOf("resource.kubernetes.io/numaNode"), "") instanceof Long numa
        && numa >= 0) {
      gpu.numaNode(Ints.saturatedCast(numa));
    }
    return (profile().isEmpty()
            ? gpu
            : gpu.migProfile(profile()).cardShareMillis(NvidiaUnits.shareMillis(profile(), model)))
        .build();
  }

  private String text(String attribute) {
    return attributes.getOrDefault(qualified(attribute), "").toString();
  }
}

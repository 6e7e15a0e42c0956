package io.gpusched.kubernetes.devices;

import static java.util.Objects.requireNonNull;

import com.google.common.cache.CacheBuilder;
import com.google.common.collect.LinkedHashMultimap;
import com.google.common.collect.SetMultimap;
import io.gpusched.kubernetes.objects.Json;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;

/**
 * The devices that the driver publishes, by node, and which of them each selector picks. Not
 * thread-safe.
 */
public final class Inventory {
  /** A device with any of these needs rules that are not implemented, and is left alone. */
  private static final List<String> UNSUPPORTED =
      List.of("consumesCounters", "bindingConditions", "taints");

  private record Pool(String node, List<Device> devices) {}

  private final Map<String, Pool> pools = new HashMap<>();
  private final SetMultimap<String, String> poolsByNode = LinkedHashMultimap.create();
  private final Map<String, Device> byId = new HashMap<>();
  private final Map<List<String>, Selection> selections =
      CacheBuilder.newBuilder().maximumSize(1000).<List<String>, Selection>build().asMap();

  /** The devices that some selectors pick, their profiles, and how many of them a pool may have. */
  record Selection(Set<String> ids, Set<String> profiles, Set<Integer> countsByPool) {}

  /**
   * Reads a pool afresh, and returns the nodes whose devices may have changed. Only its latest
   * generation counts, and only if all slices of that are there.
   */
  public Set<String> update(String name, Collection<JsonNode> slices) {
    Set<String> nodes = new HashSet<>();
    selections.clear();
    Pool old = pools.remove(name);
    if (old != null) {
      old.devices.forEach(device -> byId.remove(device.id()));
      poolsByNode.remove(old.node, name);
      nodes.add(old.node);
    }
    List<JsonNode> specs =
        slices.stream()
            .map(slice -> slice.path("spec"))
            .filter(spec -> Json.text(spec, "driver").equals(Device.DRIVER))
            .toList();
    long latest =
        specs.stream().mapToLong(spec -> spec.at("/pool/generation").asLong(0)).max().orElse(0);
    List<JsonNode> current =
        specs.stream().filter(spec -> spec.at("/pool/generation").asLong(0) == latest).toList();
    if (!current.isEmpty()
        && current.size() == current.get(0).at("/pool/resourceSliceCount").asInt(0)
        && current.get(0).has("nodeName")) {
      Pool pool =
          new Pool(
              Json.text(current.get(0), "nodeName"),
              current.stream()
                  .flatMap(spec -> spec.path("devices").valueStream())
                  .filter(Inventory::isPlain)
                  .map(device -> Device.of(name, device))
                  .filter(Device::isForContainers)
                  .toList());
      pools.put(name, pool);
      pool.devices.forEach(device -> byId.put(device.id(), device));
      poolsByNode.put(pool.node, name);
      nodes.add(pool.node);
    }
    return nodes;
  }

  private static boolean isPlain(JsonNode device) {
    return UNSUPPORTED.stream().allMatch(field -> device.path(field).isEmpty())
        && !device.path("allowMultipleAllocations").asBoolean(false);
  }

  public Set<String> poolsOn(String node) {
    return poolsByNode.get(node);
  }

  public List<Device> on(String node) {
    return poolsOn(node).stream()
        .flatMap(pool -> requireNonNull(pools.get(pool)).devices.stream())
        .toList();
  }

  /**
   * Returns a device's MIG profile, or "" for a card. One that is not published counts as a card.
   */
  String profileOf(String id) {
    Device device = get(id);
    return device == null ? "" : device.profile();
  }

  @Nullable Device get(String id) {
    return byId.get(id);
  }

  /**
   * Returns the devices that pass all of some expressions. If any card does, only cards.
   *
   * @throws IllegalArgumentException if one cannot be evaluated
   */
  Selection select(List<String> expressions) {
    return selections.computeIfAbsent(
        expressions,
        absent -> {
          Predicate<Device> test =
              expressions.stream().map(Selectors::compile).reduce(device -> true, Predicate::and);
          List<Device> all = byId.values().stream().filter(test).toList();
          List<Device> cards = all.stream().filter(device -> device.profile().isEmpty()).toList();
          List<Device> picked = cards.isEmpty() ? all : cards;
          return new Selection(
              picked.stream().map(Device::id).collect(Collectors.toSet()),
              picked.stream().map(Device::profile).collect(Collectors.toCollection(TreeSet::new)),
              Set.copyOf(
                  picked.stream()
                      .collect(Collectors.toMap(Device::pool, device -> 1, Integer::sum))
                      .values()));
        });
  }
}

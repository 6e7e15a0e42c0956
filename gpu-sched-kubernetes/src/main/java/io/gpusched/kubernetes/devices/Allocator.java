package io.gpusched.kubernetes.devices;

import java.util.ArrayList;
import java.util.Collections;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;
import tools.jackson.databind.node.ArrayNode;
import tools.jackson.databind.node.ObjectNode;

/** Chooses the devices of one node for a claim, by backtracking. */
public final class Allocator {
  private static final int MOST_STEPS = 10_000;

  /** One device to be chosen. */
  private record Slot(DeviceClaim claim, DeviceClaim.Ask ask) {}

  private final List<Device> free;
  private final List<Slot> slots = new ArrayList<>();
  private final List<Device> chosen = new ArrayList<>();
  private int steps;

  private Allocator(List<Device> free) {
    this.free = free;
  }

  /**
   * Returns an allocation for each of some claims that has none, by its uid, or null if they do not
   * all fit.
   *
   * @param free the devices that may be chosen, the best first
   */
  public static @Nullable Map<String, JsonNode> allocate(
      List<DeviceClaim> claims, List<Device> free, String node) {
    Allocator search = new Allocator(free);
    List<DeviceClaim> open = claims.stream().filter(claim -> !claim.isAllocated()).toList();
    open.forEach(
        claim ->
            claim
                .asks()
                .forEach(
                    ask ->
                        search.slots.addAll(
                            Collections.nCopies(ask.count(), new Slot(claim, ask)))));
    return search.fillFrom(0)
        ? open.stream()
            .collect(Collectors.toMap(DeviceClaim::uid, claim -> search.allocationOf(claim, node)))
        : null;
  }

  /** The devices of one request are chosen in their order, so that no set is tried twice. */
  private boolean fillFrom(int firstDevice) {
    if (chosen.size() == slots.size()) {
      return true;
    }
    Slot slot = slots.get(chosen.size());
    boolean nextIsAlike =
        chosen.size() + 1 < slots.size()
            && slots.get(chosen.size() + 1).ask.name().equals(slot.ask.name())
            && slots.get(chosen.size() + 1).claim.uid().equals(slot.claim.uid());
    for (int i = firstDevice; i < free.size() && steps++ < MOST_STEPS; i++) {
      Device device = free.get(i);
      if (slot.ask.devices().ids().contains(device.id())
          && !chosen.contains(device)
          && slot.claim.matches().stream().allMatch(match -> agrees(match, slot, device))) {
        chosen.add(device);
        if (fillFrom(nextIsAlike ? i + 1 : 0)) {
          return true;
        }
        chosen.remove(chosen.size() - 1);
      }
    }
    return false;
  }

  private boolean agrees(DeviceClaim.Match match, Slot slot, Device device) {
    Predicate<Slot> bound =
        other ->
            other.claim.uid().equals(slot.claim.uid())
                && (match.requests().isEmpty() || match.requests().contains(other.ask.name()));
    Set<?> common = new HashSet<>(device.valuesOf(match.attribute()));
    IntStream.range(0, chosen.size())
        .filter(i -> bound.test(slots.get(i)))
        .forEach(i -> common.retainAll(chosen.get(i).valuesOf(match.attribute())));
    return !bound.test(slot) || !common.isEmpty();
  }

  private JsonNode allocationOf(DeviceClaim claim, String node) {
    ObjectNode allocation = JsonMapper.shared().createObjectNode();
    ObjectNode devices = allocation.putObject("devices");
    ArrayNode results = devices.putArray("results");
    for (int i = 0; i < slots.size(); i++) {
      if (slots.get(i).claim.uid().equals(claim.uid())) {
        results
            .addObject()
            .put("request", slots.get(i).ask.name())
            .put("driver", Device.DRIVER)
            .put("pool", chosen.get(i).pool())
            .put("device", chosen.get(i).name());
      }
    }
    devices.putArray("config").addAll(claim.config());
    allocation
        .putObject("nodeSelector")
        .putArray("nodeSelectorTerms")
        .addObject()
        .putArray("matchFields")
        .addObject()
        .put("key", "metadata.name")
        .put("operator", "In")
        .putArray("values")
        .add(node);
    return allocation;
  }
}

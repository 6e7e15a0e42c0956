package io.gpusched.kubernetes.devices;

import io.fabric8.kubernetes.api.model.NodeSelector;
import io.gpusched.kubernetes.model.Holding;
import io.gpusched.kubernetes.model.NodeRules;
import io.gpusched.kubernetes.model.PodView;
import io.gpusched.kubernetes.objects.Json;
import io.gpusched.kubernetes.objects.Kind;
import io.gpusched.kubernetes.objects.Lookup;
import io.gpusched.request.GpuClaim;
import io.gpusched.request.Request;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Collectors;
import tools.jackson.databind.JsonNode;

/**
 * What a pod's resource claims ask of its node, or hold there.
 *
 * @param holding the pod's request with the devices that it is charged for, and their ids if it has
 *     them
 * @param outlivesPod whether some of those stay taken until the claim is freed, even if the pod
 *     ends
 */
public record Devices(
    List<DeviceClaim> claims, NodeRules rules, Holding holding, boolean outlivesPod) {
  /**
   * Looks up the claims of a pod.
   *
   * @param waits whether it is yet to be placed
   * @throws IllegalArgumentException if it waits, and a claim keeps it from being placed at all
   */
  public static Devices of(
      PodView pod,
      boolean waits,
      Request request,
      NodeRules rules,
      Inventory inventory,
      Lookup objects) {
    if (pod.demand().deviceClaims().isEmpty()) {
      return new Devices(List.of(), rules, Holding.of(request), false);
    }
    // The inventory is made from the slices, so whoever uses it depends on them.
    objects.all(Kind.SLICE);
    if (waits) {
      objects.requireKnown(Kind.SLICE);
    }
    List<DeviceClaim> claims = new ArrayList<>();
    Request.Builder all = request.toBuilder();
    List<List<String>> ids = new ArrayList<>();
    NodeRules narrowed = rules;
    boolean holds = false;
    for (String name : pod.demand().deviceClaims()) {
      String namespace = pod.key().namespace();
      DeviceClaim claim =
          waits
              ? DeviceClaim.toAllocate(
                  objects.require(Kind.DEVICE_CLAIM, namespace, name), inventory, objects)
              : DeviceClaim.asItStands(objects.get(Kind.DEVICE_CLAIM, namespace, name));
      claims.add(claim);
      claim.asks().forEach(ask -> all.claim(Device.claim(ask.devices().profiles(), ask.count())));
      if (claim.allocation().has("nodeSelector")) {
        narrowed =
            narrowed.and(Json.as(claim.allocation().path("nodeSelector"), NodeSelector.class));
      }
      if (claim.consumers().isEmpty() ? waits : claim.consumers().get(0).equals(pod.key().uid())) {
        Map<String, List<String>> byProfile =
            DeviceClaim.devicesIn(claim.allocation()).stream()
                .collect(
                    Collectors.groupingBy(inventory::profileOf, TreeMap::new, Collectors.toList()));
        byProfile.forEach(
            (profile, those) -> all.claim(Device.claim(Set.of(profile), those.size())));
        ids.addAll(byProfile.values());
        holds |= !waits && !byProfile.isEmpty();
      }
    }
    Request whole = all.build();
    return new Devices(
        claims,
        narrowed,
        new Holding(whole, !waits && ids.size() == whole.claims().size() ? ids : List.of()),
        holds);
  }

  /** Returns what a claim that is made from a template will ask for. */
  public static List<GpuClaim> ofTemplate(JsonNode template, Inventory inventory, Lookup objects) {
    objects.all(Kind.SLICE);
    objects.requireKnown(Kind.SLICE);
    return DeviceClaim.toAllocate(template.path("spec"), inventory, objects).asks().stream()
        .map(ask -> Device.claim(ask.devices().profiles(), ask.count()))
        .toList();
  }
}

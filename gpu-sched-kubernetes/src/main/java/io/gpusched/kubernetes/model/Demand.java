package io.gpusched.kubernetes.model;

import static com.google.common.base.Strings.nullToEmpty;

import io.fabric8.kubernetes.api.model.Pod;
import io.fabric8.kubernetes.api.model.PodResourceClaim;
import io.fabric8.kubernetes.api.model.PodResourceClaimStatus;
import io.fabric8.kubernetes.api.model.PodSpec;
import io.fabric8.kubernetes.api.model.PodStatus;
import io.fabric8.kubernetes.api.model.Volume;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Consumer;

/**
 * All that a pod itself says about where it may go.
 *
 * @param volumeClaims the names of the volume claims that it mounts, each with whether it must own
 *     it
 * @param deviceClaims the names of its resource claims
 * @param obstacles why it cannot be placed at all, if it cannot
 */
public record Demand(
    PodResources resources,
    NodeRules rules,
    Presence presence,
    PodRules podRules,
    Standing standing,
    Marks marks,
    Map<String, Boolean> volumeClaims,
    List<String> deviceClaims,
    List<String> obstacles) {
  /** Reads a pod. Labels of ours mean nothing on a pod that another scheduler places. */
  static Demand of(PodKey key, Pod pod, PodStatus status, boolean ours) {
    PodSpec spec = pod.getSpec();
    Presence presence = Presence.of(key.namespace(), pod);
    List<String> obstacles = new ArrayList<>(Unsupported.in(pod));
    PodResources resources = PodResources.UNKNOWN;
    Consumer<String> faults =
        fault -> obstacles.add("Its resources cannot be used: " + fault + ".");
    try {
      resources = PodResources.of(spec, status, faults);
    } catch (IllegalArgumentException e) {
      faults.accept(String.valueOf(e.getMessage()));
    }
    NodeRules own = NodeRules.of(spec);
    Marks marks = ours ? Marks.of(pod) : Marks.NONE;
    return new Demand(
        resources,
        resources.wantsSlices()
            ? own.and(List.of(new Requirement(Nodes.HAMI, "Exists", List.of())))
            : own,
        presence,
        ours ? PodRules.of(presence, spec, own) : PodRules.NONE,
        ours ? Standing.of(spec, marks, obstacles::add) : Standing.OUTSIDER,
        marks,
        volumeClaims(key, spec),
        deviceClaims(spec, status, obstacles::add),
        List.copyOf(obstacles));
  }

  /** Returns that of a pod which cannot be read. */
  static Demand unreadable(PodKey key, String cause) {
    return new Demand(
        PodResources.UNKNOWN,
        NodeRules.ANY,
        new Presence(key.namespace(), Map.of(), List.of(), List.of()),
        PodRules.NONE,
        Standing.OUTSIDER,
        Marks.NONE,
        Map.of(),
        List.of(),
        List.of("It cannot be read: " + cause));
  }

  private static Map<String, Boolean> volumeClaims(PodKey pod, PodSpec spec) {
    Map<String, Boolean> claims = new TreeMap<>();
    for (Volume volume : spec.getVolumes()) {
      if (volume.getEphemeral() != null) {
        claims.put(pod.name() + "-" + volume.getName(), true);
      } else if (volume.getPersistentVolumeClaim() != null) {
        claims.put(nullToEmpty(volume.getPersistentVolumeClaim().getClaimName()), false);
      }
    }
    return claims.isEmpty() ? Map.of() : claims;
  }

  /**
   * A claim that is made from a template is named in the status. An entry with no name needs none.
   */
  private static List<String> deviceClaims(
      PodSpec spec, PodStatus status, Consumer<String> obstacles) {
    Set<String> names = new LinkedHashSet<>();
    for (PodResourceClaim claim : spec.getResourceClaims()) {
      Optional<PodResourceClaimStatus> made =
          status.getResourceClaimStatuses().stream()
              .filter(entry -> Objects.equals(entry.getName(), claim.getName()))
              .findFirst();
      if (claim.getResourceClaimName() != null) {
        names.add(claim.getResourceClaimName());
      } else if (made.isPresent()) {
        made.map(PodResourceClaimStatus::getResourceClaimName).ifPresent(names::add);
      } else {
        obstacles.accept(
            "Its resource claim " + claim.getName() + " has not been made from its template yet.");
      }
    }
    return List.copyOf(names);
  }
}

package io.gpusched.kubernetes.volumes;

import static com.google.common.base.Preconditions.checkArgument;

import com.google.common.base.Splitter;
import io.fabric8.kubernetes.api.model.NodeSelector;
import io.gpusched.kubernetes.model.NodeRules;
import io.gpusched.kubernetes.model.PodView;
import io.gpusched.kubernetes.model.Requirement;
import io.gpusched.kubernetes.model.Unsupported;
import io.gpusched.kubernetes.objects.Json;
import io.gpusched.kubernetes.objects.Kind;
import io.gpusched.kubernetes.objects.Lookup;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import tools.jackson.databind.JsonNode;

/**
 * What a pod's volumes ask of its node.
 *
 * @param rules the pod's, narrowed to the nodes that can reach its bound volumes
 * @param unbound the claims that get their volumes with its node, smallest first
 */
public record Volumes(NodeRules rules, List<UnboundClaim> unbound) {
  /** The annotation that has a volume made for a node. */
  public static final String SELECTED_NODE = "volume.kubernetes.io/selected-node";

  private static final List<String> TOPOLOGY_LABELS =
      List.of(
          "topology.kubernetes.io/zone",
          "topology.kubernetes.io/region",
          "failure-domain.beta.kubernetes.io/zone",
          "failure-domain.beta.kubernetes.io/region");

  /**
   * Looks up a pod's claims.
   *
   * @throws IllegalArgumentException if one keeps the pod from being placed at all
   */
  public static Volumes of(PodView pod, Lookup objects) {
    NodeRules rules = pod.demand().rules();
    List<UnboundClaim> unbound = new ArrayList<>();
    for (Map.Entry<String, Boolean> mount : pod.demand().volumeClaims().entrySet()) {
      JsonNode claim = objects.require(Kind.VOLUME_CLAIM, pod.key().namespace(), mount.getKey());
      String name = "The volume claim " + pod.key().namespace() + "/" + mount.getKey();
      checkArgument(!claim.path("metadata").has("deletionTimestamp"), "%s is being deleted.", name);
      checkArgument(
          !mount.getValue()
              || claim
                  .at("/metadata/ownerReferences")
                  .valueStream()
                  .anyMatch(owner -> Json.text(owner, "uid").equals(pod.key().uid())),
          "%s was not made for this pod.",
          name);
      checkArgument(
          !Json.texts(claim.at("/spec/accessModes")).contains("ReadWriteOncePod"),
          "%s",
          Unsupported.sentence("ReadWriteOncePod, which " + mount.getKey() + " has"));
      if (isBound(claim)) {
        rules =
            narrow(
                rules,
                objects.require(Kind.VOLUME, "", Json.text(claim.path("spec"), "volumeName")));
      } else {
        unbound.add(VolumeSupply.of(claim, name, objects));
      }
    }
    unbound.sort(Comparator.comparingLong(UnboundClaim::bytes));
    return new Volumes(rules, List.copyOf(unbound));
  }

  public static boolean isBound(JsonNode claim) {
    return !Json.text(claim.path("spec"), "volumeName").isEmpty()
        && (claim.at("/metadata/annotations").has("pv.kubernetes.io/bind-completed")
            || Json.text(claim.path("status"), "phase").equals("Bound"));
  }

  /** Returns some rules, less the nodes that cannot reach a volume. */
  public static NodeRules narrow(NodeRules rules, JsonNode volume) {
    JsonNode affinity = volume.at("/spec/nodeAffinity/required");
    NodeRules narrowed =
        affinity.isObject() ? rules.and(Json.as(affinity, NodeSelector.class)) : rules;
    // Older volumes give their zones as labels, which nodes with no such labels ignore.
    List<Requirement> unlabelled =
        TOPOLOGY_LABELS.stream()
            .map(key -> new Requirement(key, "DoesNotExist", List.of()))
            .toList();
    for (String key : TOPOLOGY_LABELS) {
      String zones = Json.text(volume.at("/metadata/labels"), key);
      if (!zones.isEmpty()) {
        List<String> values = Splitter.on("__").splitToList(zones);
        String current = key.replace("failure-domain.beta", "topology");
        narrowed =
            narrowed.andAnyOf(
                List.of(
                    List.of(Requirement.in(key, values)),
                    List.of(Requirement.in(current, values)),
                    unlabelled));
      }
    }
    return narrowed;
  }
}

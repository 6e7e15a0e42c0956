package io.gpusched.kubernetes.writes;

import io.gpusched.cluster.Node;
import io.gpusched.kubernetes.model.NodeRules;
import io.gpusched.kubernetes.objects.Json;
import io.gpusched.kubernetes.objects.Kind;
import io.gpusched.kubernetes.volumes.UnboundClaim;
import io.gpusched.kubernetes.volumes.Volumes;
import java.util.Map;
import tools.jackson.databind.JsonNode;

/**
 * Gets claims their volumes. Kubernetes' controllers do the binding, so each step asks and then
 * looks.
 */
final class VolumeWrites {
  private final Api api;

  VolumeWrites(Api api) {
    this.api = api;
  }

  /** Gives a claim its volume, or has one made for a node, unless another pod has seen to it. */
  void request(UnboundClaim.Choice choice, Node node) {
    UnboundClaim claim = choice.claim();
    if (choice.volume().isEmpty()) {
      api.change(
          pathOf(claim),
          "",
          object ->
              isUnderWay(requireSame(object, claim))
                  ? Map.of()
                  : Map.of(
                      "metadata",
                      Map.of("annotations", Map.of(Volumes.SELECTED_NODE, node.name()))));
      return;
    }
    api.change(
        Kind.VOLUME.path("", choice.volume()),
        "",
        volume -> {
          JsonNode owner = volume.at("/spec/claimRef");
          if (owner.isObject()) {
            Refusal.unless(
                Json.text(owner, "namespace").equals(claim.namespace())
                    && Json.text(owner, "name").equals(claim.name()),
                "The volume " + choice.volume() + " was taken meanwhile.");
            return Map.of();
          }
          return Map.of(
              "metadata",
              Map.of("annotations", Map.of("pv.kubernetes.io/bound-by-controller", "yes")),
              "spec",
              Map.of(
                  "claimRef",
                  Map.of(
                      "apiVersion",
                      "v1",
                      "kind",
                      "PersistentVolumeClaim",
                      "namespace",
                      claim.namespace(),
                      "name",
                      claim.name(),
                      "uid",
                      claim.uid())));
        });
  }

  /** Returns whether a claim has its volume by now. */
  boolean isReady(UnboundClaim.Choice choice, Node node) {
    UnboundClaim claim = choice.claim();
    JsonNode object = requireSame(api.read(pathOf(claim)), claim);
    // A provisioner that fails takes the annotation away, to have another node chosen.
    Refusal.unless(
        !choice.volume().isEmpty() || isUnderWay(object),
        "No volume could be made for the claim " + claim.name() + " on " + node.name() + ".");
    if (!Volumes.isBound(object)) {
      return false;
    }
    JsonNode volume = api.read(Kind.VOLUME.path("", Json.text(object.path("spec"), "volumeName")));
    Refusal.unless(
        Volumes.narrow(NodeRules.ANY, volume).test(node),
        "The volume of the claim " + claim.name() + " cannot be reached from " + node.name() + ".");
    return true;
  }

  private static boolean isUnderWay(JsonNode claim) {
    return claim.at("/metadata/annotations").has(Volumes.SELECTED_NODE)
        || claim.path("spec").has("volumeName");
  }

  private static JsonNode requireSame(JsonNode object, UnboundClaim claim) {
    Refusal.unless(
        Json.text(object.path("metadata"), "uid").equals(claim.uid()),
        "The volume claim " + claim.name() + " was replaced meanwhile.");
    return object;
  }

  private static String pathOf(UnboundClaim claim) {
    return Kind.VOLUME_CLAIM.path(claim.namespace(), claim.name());
  }
}

package io.gpusched.kubernetes.volumes;

import static com.google.common.base.Preconditions.checkArgument;
import static java.util.Objects.requireNonNull;

import io.fabric8.kubernetes.api.model.LabelSelector;
import io.gpusched.kubernetes.model.NodeRules;
import io.gpusched.kubernetes.model.Requirement;
import io.gpusched.kubernetes.objects.Json;
import io.gpusched.kubernetes.objects.Kind;
import io.gpusched.kubernetes.objects.Lookup;
import io.gpusched.resource.Quantities;
import java.util.Comparator;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.MissingNode;

/**
 * Finds where a claim that is not bound could get a volume, by the rules of Kubernetes' own binder.
 */
final class VolumeSupply {
  private VolumeSupply() {}

  /**
   * Returns the volumes that a claim could have.
   *
   * @param title how a sentence about it begins
   * @throws IllegalArgumentException if it does not wait for a consumer, or could have none
   */
  static UnboundClaim of(JsonNode claim, String title, Lookup objects) {
    JsonNode spec = claim.path("spec");
    String className = Json.text(spec, "storageClassName");
    boolean hasClass = !className.isEmpty() && Json.text(spec, "volumeName").isEmpty();
    JsonNode storageClass =
        hasClass ? objects.require(Kind.STORAGE_CLASS, "", className) : MissingNode.getInstance();
    checkArgument(
        Json.text(storageClass, "volumeBindingMode").equals("WaitForFirstConsumer"),
        "%s is not bound yet.",
        title);
    long bytes = bytes(spec.at("/resources/requests/storage"));
    String selected = Json.text(claim.at("/metadata/annotations"), Volumes.SELECTED_NODE);
    NodeRules provisionable = provisionable(storageClass, bytes, objects);
    List<UnboundClaim.Candidate> candidates =
        selected.isEmpty() ? candidates(claim, bytes, objects) : List.of();
    checkArgument(
        provisionable != null || !candidates.isEmpty(),
        "%s has no free volume that suits it, and its class makes none.",
        title);
    return new UnboundClaim(
        Json.namespace(claim),
        Json.name(claim),
        Json.text(claim.path("metadata"), "uid"),
        bytes,
        candidates,
        provisionable == null || selected.isEmpty()
            ? provisionable
            : provisionable.onlyOn(selected));
  }

  /** A volume that names the claim already is the only one that it can have. */
  private static List<UnboundClaim.Candidate> candidates(
      JsonNode claim, long bytes, Lookup objects) {
    objects.requireKnown(Kind.VOLUME);
    List<String> uids = List.of("", Json.text(claim.path("metadata"), "uid"));
    List<JsonNode> volumes =
        objects.select(Kind.VOLUME, Json.namespace(claim) + "/" + Json.name(claim)).stream()
            .filter(
                volume ->
                    uids.contains(Json.text(volume.at("/spec/claimRef"), "uid"))
                        && holds(volume, claim, bytes))
            .toList();
    if (volumes.isEmpty()) {
      JsonNode selector = claim.at("/spec/selector");
      List<Requirement> labels = selector.isObject() ? requirements(selector) : List.of();
      volumes =
          objects.select(Kind.VOLUME, Json.text(claim.path("spec"), "storageClassName")).stream()
              .filter(
                  volume ->
                      holds(volume, claim, bytes)
                          && Json.text(volume.path("status"), "phase").equals("Available"))
              .filter(
                  volume ->
                      Json.texts(volume.at("/spec/accessModes"))
                          .containsAll(Json.texts(claim.at("/spec/accessModes"))))
              .filter(volume -> Requirement.allHold(labels, Json.labels(volume)))
              .sorted(Comparator.comparingLong(VolumeSupply::size))
              .toList();
    }
    return volumes.stream()
        .map(
            volume ->
                new UnboundClaim.Candidate(
                    Json.name(volume), Volumes.narrow(NodeRules.ANY, volume)))
        .toList();
  }

  private static boolean holds(JsonNode volume, JsonNode claim, long bytes) {
    return size(volume) >= bytes
        && !volume.path("metadata").has("deletionTimestamp")
        && Stream.of("volumeMode", "volumeAttributesClassName")
            .allMatch(
                field ->
                    Json.text(volume.path("spec"), field)
                        .equals(Json.text(claim.path("spec"), field)));
  }

  private static @Nullable NodeRules provisionable(
      JsonNode storageClass, long bytes, Lookup objects) {
    String provisioner = Json.text(storageClass, "provisioner");
    if (provisioner.equals("kubernetes.io/no-provisioner")) {
      return null;
    }
    List<List<Requirement>> topologies =
        storageClass
            .path("allowedTopologies")
            .valueStream()
            .map(
                term ->
                    term.path("matchLabelExpressions")
                        .valueStream()
                        .map(
                            label ->
                                Requirement.in(
                                    Json.text(label, "key"), Json.texts(label.path("values"))))
                        .toList())
            .toList();
    NodeRules nodes = topologies.isEmpty() ? NodeRules.ANY : NodeRules.ANY.andAnyOf(topologies);
    objects.requireKnown(Kind.CSI_DRIVER);
    if (!objects
        .get(Kind.CSI_DRIVER, "", provisioner)
        .at("/spec/storageCapacity")
        .asBoolean(false)) {
      return nodes;
    }
    return nodes.andAnyOf(
        objects.select(Kind.CAPACITY, Json.name(storageClass)).stream()
            .filter(
                room ->
                    room.has("nodeTopology")
                        && bytes(
                                room.has("maximumVolumeSize")
                                    ? room.path("maximumVolumeSize")
                                    : room.path("capacity"))
                            >= bytes)
            .map(room -> requirements(room.path("nodeTopology")))
            .toList());
  }

  private static List<Requirement> requirements(JsonNode selector) {
    return requireNonNull(Requirement.of(Json.as(selector, LabelSelector.class)));
  }

  private static long size(JsonNode volume) {
    return bytes(volume.at("/spec/capacity/storage"));
  }

  /** Some file systems claim more than a long holds. */
  private static long bytes(JsonNode quantity) {
    return (long) Quantities.parseExact(quantity.asString("0")).doubleValue();
  }
}

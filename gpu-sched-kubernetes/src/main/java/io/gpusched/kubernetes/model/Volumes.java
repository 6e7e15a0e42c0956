package io.gpusched.kubernetes.model;

import static com.google.common.base.Strings.nullToEmpty;

import com.google.common.base.Splitter;
import io.fabric8.kubernetes.api.model.ObjectMeta;
import io.fabric8.kubernetes.api.model.PersistentVolume;
import io.fabric8.kubernetes.api.model.PersistentVolumeClaim;
import io.fabric8.kubernetes.api.model.VolumeNodeAffinity;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;

/** The claims and volumes of a cluster, as far as they tie a pod to nodes. Not thread-safe. */
public final class Volumes {
  private static final List<String> TOPOLOGY_LABELS =
      List.of(
          "topology.kubernetes.io/zone",
          "topology.kubernetes.io/region",
          "failure-domain.beta.kubernetes.io/zone",
          "failure-domain.beta.kubernetes.io/region");

  private final Map<String, PersistentVolumeClaim> claims = new HashMap<>();
  private final Map<String, PersistentVolume> volumes = new HashMap<>();

  /** Adds or replaces a claim, or removes it if it is not {@code present}. */
  public void update(PersistentVolumeClaim claim, boolean present) {
    ObjectMeta metadata = claim.getMetadata();
    claims.compute(
        metadata.getNamespace() + "/" + metadata.getName(), (key, old) -> present ? claim : null);
  }

  /** Adds or replaces a volume, or removes it if it is not {@code present}. */
  public void update(PersistentVolume volume, boolean present) {
    volumes.compute(volume.getMetadata().getName(), (key, old) -> present ? volume : null);
  }

  /**
   * Returns the pod's rules, narrowed to the nodes that can reach its volumes.
   *
   * @param obstacles is told of each claim that keeps the pod from being placed at all
   */
  public NodeRules narrow(Demand pod, Consumer<String> obstacles) {
    NodeRules rules = pod.rules();
    for (String name : pod.volumeClaims()) {
      PersistentVolumeClaim claim = claims.get(name);
      if (claim == null || claim.getMetadata().getDeletionTimestamp() != null) {
        obstacles.accept("The volume claim " + name + " does not exist, or is being deleted.");
        continue;
      }
      PersistentVolume volume = volumes.get(nullToEmpty(claim.getSpec().getVolumeName()));
      if (volume == null
          || claim.getStatus() == null
          || !"Bound".equals(claim.getStatus().getPhase())) {
        obstacles.accept(
            "The volume claim %s is not bound. %s"
                .formatted(name, Unsupported.sentence("WaitForFirstConsumer volume binding")));
      } else if (claim.getSpec().getAccessModes().contains("ReadWriteOncePod")) {
        obstacles.accept(Unsupported.sentence("ReadWriteOncePod, which " + name + " has"));
      } else {
        rules = narrow(rules, volume);
      }
    }
    return rules;
  }

  private static NodeRules narrow(NodeRules rules, PersistentVolume volume) {
    VolumeNodeAffinity affinity = volume.getSpec().getNodeAffinity();
    NodeRules narrowed =
        affinity == null || affinity.getRequired() == null
            ? rules
            : rules.and(affinity.getRequired());
    // Older volumes give their zones as labels, which nodes with no such labels ignore.
    List<Requirement> unlabelled =
        TOPOLOGY_LABELS.stream()
            .map(key -> new Requirement(key, "DoesNotExist", List.of()))
            .toList();
    for (String key : TOPOLOGY_LABELS) {
      String zones = volume.getMetadata().getLabels().get(key);
      if (zones != null) {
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

package io.gpusched.kubernetes.rig;

import io.gpusched.kubernetes.objects.Json;
import io.gpusched.kubernetes.objects.Kind;
import io.gpusched.kubernetes.volumes.Volumes;
import java.util.List;

/**
 * Storage classes, volumes and claims as tests write them. Names that are global begin with the
 * namespace.
 */
public final class Storage {
  private final Cluster cluster;

  public Storage(Cluster cluster) {
    this.cluster = cluster;
  }

  /** Returns the change that has a pod mount a claim. */
  public static String mounting(String claim) {
    return "spec: {volumes: [{name: data, persistentVolumeClaim: {claimName: " + claim + "}}]}";
  }

  public String global(String name) {
    return cluster.namespace() + "-" + name;
  }

  /**
   * Adds a class that waits for consumers, and makes volumes in these zones, or with none makes no
   * volumes.
   */
  public void addClass(String name, String... zones) {
    String supply =
        zones.length == 0
            ? "provisioner: kubernetes.io/no-provisioner"
            : "provisioner: %s, allowedTopologies: [{matchLabelExpressions: [{key: zone, values: %s}]}]"
                .formatted(global(name), List.of(zones));
    cluster.create(
        Kind.STORAGE_CLASS,
        "{metadata: {name: %s}, volumeBindingMode: WaitForFirstConsumer, %s}"
            .formatted(global(name), supply));
  }

  public void addClaim(String name, String storageClass, int gibibytes) {
    cluster.create(
        Kind.VOLUME_CLAIM,
        "{metadata: {name: %s}, spec: {storageClassName: %s, accessModes: [ReadWriteOnce], resources: {requests: {storage: %dGi}}}}"
            .formatted(name, global(storageClass), gibibytes));
  }

  /** Adds a volume that the nodes with one label can reach, for a claim unless that is "". */
  public void addVolume(
      String name, String storageClass, int gibibytes, String key, String value, String claim) {
    String owner =
        claim.isEmpty()
            ? "null"
            : "{namespace: %s, name: %s, uid: %s}"
                .formatted(
                    cluster.namespace(),
                    claim,
                    cluster.read(Kind.VOLUME_CLAIM, claim).at("/metadata/uid"));
    cluster.create(
        Kind.VOLUME,
        """
        metadata: {name: %s}
        spec:
          storageClassName: %s
          capacity: {storage: %dGi}
          accessModes: [ReadWriteOnce]
          local: {path: /data}
          nodeAffinity: {required: {nodeSelectorTerms: [{matchExpressions: [{key: %s, operator: In, values: [%s]}]}]}}
          claimRef: %s
        """
            .formatted(global(name), global(storageClass), gibibytes, key, value, owner));
  }

  /** Returns the node for which a claim's volume is to be made, or "". */
  public String selectedNode(String claim) {
    return Json.text(
        cluster.read(Kind.VOLUME_CLAIM, claim).at("/metadata/annotations"), Volumes.SELECTED_NODE);
  }
}

package io.gpusched.kubernetes.objects;

import com.google.common.base.Ascii;
import java.util.List;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/**
 * A kind of object.
 *
 * @param version the one that is understood, or "" for whichever the cluster serves
 */
public record Kind(String group, String version, String name, String plural) {
  public static final Kind NAMESPACE = new Kind("", "v1", "Namespace", "namespaces");
  public static final Kind JOB = new Kind("batch", "v1", "Job", "jobs");
  public static final Kind VOLUME = new Kind("", "v1", "PersistentVolume", "persistentvolumes");
  public static final Kind VOLUME_CLAIM =
      new Kind("", "v1", "PersistentVolumeClaim", "persistentvolumeclaims");
  public static final Kind STORAGE_CLASS = storage("StorageClass", "storageclasses");
  public static final Kind CSI_DRIVER = storage("CSIDriver", "csidrivers");
  public static final Kind CAPACITY = storage("CSIStorageCapacity", "csistoragecapacities");
  public static final Kind DEVICE_CLASS = resource("DeviceClass", "deviceclasses");
  public static final Kind DEVICE_CLAIM = resource("ResourceClaim", "resourceclaims");
  public static final Kind CLAIM_TEMPLATE =
      resource("ResourceClaimTemplate", "resourceclaimtemplates");
  public static final Kind SLICE = resource("ResourceSlice", "resourceslices");

  private static Kind storage(String name, String plural) {
    return new Kind("storage.k8s.io", "v1", name, plural);
  }

  private static Kind resource(String name, String plural) {
    return new Kind("resource.k8s.io", "v1", name, plural);
  }

  /** Returns a kind that a tool adds to the cluster. */
  public static Kind custom(String group, String name) {
    return new Kind(group, "", name, Ascii.toLowerCase(name) + "s");
  }

  /** Returns an object's path on the API server. The kind must have a version. */
  public String path(String namespace, String object) {
    return (group.isEmpty() ? "api/" : "apis/" + group + "/")
        + version
        + (namespace.isEmpty() ? "" : "/namespaces/" + namespace)
        + "/"
        + plural
        + "/"
        + object;
  }

  /** Returns the key by which {@link Lookup#select} finds an object, or "". */
  String indexOf(JsonNode object) {
    JsonNode spec = object.path("spec");
    if (equals(VOLUME)) {
      JsonNode claim = spec.path("claimRef");
      return claim.isObject()
          ? Json.text(claim, "namespace") + "/" + Json.text(claim, "name")
          : Json.text(spec, "storageClassName");
    }
    if (equals(DEVICE_CLAIM)) {
      return Json.text(object.at("/status/allocation/devices/results/0"), "pool");
    }
    return equals(SLICE)
        ? Json.text(spec.path("pool"), "name")
        : Json.text(object, "storageClassName");
  }

  /** Drops what is large or changes often, and is never read, so that such changes wake no pod. */
  public ObjectNode trimmed(ObjectNode object) {
    ObjectNode metadata = object.withObjectProperty("metadata");
    metadata.remove(
        equals(DEVICE_CLAIM)
            ? List.of("managedFields")
            : List.of("managedFields", "resourceVersion"));
    metadata
        .withObjectProperty("annotations")
        .remove("kubectl.kubernetes.io/last-applied-configuration");
    if (equals(JOB)) {
      object.withObjectProperty("spec").remove("template");
      object.withObjectProperty("status").retain("succeeded", "failedIndexes");
    } else if (version.isEmpty()) {
      object.remove("status");
    }
    return object;
  }

  @Override
  public String toString() {
    return group.isEmpty() ? plural : plural + "." + group;
  }
}

package io.gpusched.kubernetes.model;

import io.fabric8.kubernetes.api.model.Pod;
import io.fabric8.kubernetes.api.model.PodSpec;
import io.fabric8.kubernetes.api.model.Volume;
import java.util.ArrayList;
import java.util.List;

/** Finds the hard constraints that we do not implement, so that their pods are never placed. */
public final class Unsupported {
  private static final List<String> HAMI_ANNOTATIONS =
      List.of(
          "nvidia.com/use-gputype",
          "nvidia.com/nouse-gputype",
          "nvidia.com/use-gpuuuid",
          "nvidia.com/nouse-gpuuuid",
          "nvidia.com/numa-bind",
          "nvidia.com/vgpu-mode");

  private Unsupported() {}

  /** Returns a sentence for each one. */
  static List<String> in(Pod pod) {
    PodSpec spec = pod.getSpec();
    List<String> found = new ArrayList<>();
    spec.getVolumes().stream()
        .filter(Unsupported::isInlineDisk)
        .forEach(volume -> found.add("inline disks, such as the volume " + volume.getName()));
    HAMI_ANNOTATIONS.stream()
        .filter(pod.getMetadata().getAnnotations()::containsKey)
        .forEach(annotation -> found.add("the annotation " + annotation));
    return found.stream().distinct().map(Unsupported::sentence).toList();
  }

  public static String sentence(String feature) {
    return "This scheduler does not implement " + feature + ".";
  }

  /** Kubernetes has rules on which pods may mount these together. */
  private static boolean isInlineDisk(Volume volume) {
    return volume.getGcePersistentDisk() != null
        || volume.getAwsElasticBlockStore() != null
        || volume.getRbd() != null
        || volume.getIscsi() != null;
  }
}

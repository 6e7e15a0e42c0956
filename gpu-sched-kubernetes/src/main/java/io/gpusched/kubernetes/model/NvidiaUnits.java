package io.gpusched.kubernetes.model;

import static java.util.Objects.requireNonNullElse;

import com.google.common.primitives.Longs;
import io.gpusched.check.MigProfiles;
import io.gpusched.cluster.Gpu;
import io.gpusched.cluster.Node;
import io.gpusched.request.GpuClaim;
import io.gpusched.resource.Resources;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;

/**
 * What one unit of a resource of NVIDIA's device plugin is: a card, a MIG instance, or a time slice
 * of either. Each unit becomes a device of its own, with its share of a card.
 */
public final class NvidiaUnits {
  static final String VENDOR = "nvidia";

  private static final String PREFIX = "nvidia.com/";
  private static final String SHARED = ".shared";
  private static final Pattern PRODUCT_SUFFIX = Pattern.compile("(-MIG-.*|-SHARED)$");

  private static final Pattern FOUR_SLICES = Pattern.compile("\\bA30\\b|RTX.PRO.6000");
  private static final long MIB = 1 << 20;

  private NvidiaUnits() {}

  /** Returns whether a resource's name alone says that it counts parts of cards. */
  static boolean isPart(String resource) {
    return resource.startsWith(PREFIX + "mig-") || resource.equals(Hami.GPU + SHARED);
  }

  /**
   * Returns a claim on units of a resource. The vendor keeps it to the devices of that resource.
   */
  static GpuClaim claim(String resource, int count) {
    return GpuClaim.devices(count).toBuilder().vendor(vendor(resource)).build();
  }

  private static String vendor(String resource) {
    return resource.equals(Hami.GPU) ? VENDOR : resource;
  }

  /** Returns whether a node's {@code nvidia.com/gpu} counts parts of cards. */
  public static boolean splitsCards(Node node) {
    return node.gpus().stream().anyMatch(gpu -> gpu.vendor().equals(VENDOR) && gpu.isPartOfACard());
  }

  /**
   * Returns how much of a card a MIG profile, or a name that holds one, is. It is 1000 for any
   * other.
   */
  public static int shareMillis(String profile, String model) {
    int all = FOUR_SLICES.matcher(model).find() ? 4 : MigProfiles.USUAL_SLICES;
    return Math.min(
        1000, 1000 * MigProfiles.find(profile).map(MigProfiles::slices).orElse(all) / all);
  }

  /** Adds the devices of one resource, going by the labels of NVIDIA's feature discovery. */
  static void add(
      List<Gpu> gpus, String resource, Resources allocatable, Map<String, String> labels) {
    String stem =
        resource.endsWith(SHARED)
            ? resource.substring(0, resource.length() - SHARED.length())
            : resource;
    String product =
        labels.getOrDefault(stem + ".product", labels.getOrDefault(Hami.GPU + ".product", ""));
    String model = PRODUCT_SUFFIX.matcher(product).replaceFirst("");
    long units = allocatable.get(resource);
    long devices = number(labels, stem + ".count");
    // Where the shared ones have a name of their own, the plain name counts those that are not.
    long replicas =
        stem.equals(resource) && allocatable.get(stem + SHARED) > 0
            ? 1
            : Math.max(
                Math.max(1, number(labels, stem + ".replicas")), devices > 0 ? units / devices : 1);
    int share =
        (int) Math.max(1, shareMillis(stem.equals(Hami.GPU) ? product : stem, model) / replicas);
    long memory =
        Math.min(number(labels, stem + ".memory"), Gpu.MAX_MEMORY_BYTES / MIB) * MIB / replicas;
    for (int i = 0; i < units && gpus.size() < Node.MAX_GPUS; i++) {
      Gpu.Builder gpu =
          Gpu.builder(vendor(resource) + "-" + i, gpus.size())
              .vendor(vendor(resource))
              .cardShareMillis(share);
      if (!model.isBlank()) {
        gpu.model(model);
      }
      gpus.add((memory > 0 ? gpu.memoryBytes(memory) : gpu).build());
    }
  }

  private static long number(Map<String, String> labels, String key) {
    return Math.max(0, requireNonNullElse(Longs.tryParse(labels.getOrDefault(key, "")), 0L));
  }
}

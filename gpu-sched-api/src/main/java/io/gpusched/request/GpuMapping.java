package io.gpusched.request;

import io.gpusched.check.Checks;
import io.gpusched.cluster.Node;
import io.gpusched.resource.Resources;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/**
 * Says which outside resource names mean GPUs, so that they become claims, are fitted per device
 * and count as {@code gpu} in queues. Immutable.
 */
public final class GpuMapping {
  private static final GpuMapping NONE = new GpuMapping(Map.of());
  private static final GpuMapping STANDARD =
      NONE.with("nvidia.com/gpu", GpuClaim.builder().whole(true).vendor("nvidia").build())
          .with("amd.com/gpu", GpuClaim.builder().whole(true).vendor("amd").build())
          .with("gpu.intel.com/i915", GpuClaim.builder().vendor("intel").build());

  private final Map<String, GpuClaim> units;

  private GpuMapping(Map<String, GpuClaim> units) {
    this.units = Collections.unmodifiableMap(units);
  }

  /** Returns the mapping under which every name stays a plain count. */
  public static GpuMapping none() {
    return NONE;
  }

  /**
   * Returns the mapping of {@code nvidia.com/gpu} and {@code amd.com/gpu} to whole GPUs, and of
   * {@code gpu.intel.com/i915} to slots, each of its own vendor.
   */
  public static GpuMapping standard() {
    return STANDARD;
  }

  /** Returns this mapping, in which n of {@code name} also means {@code unit} on each of n GPUs. */
  public GpuMapping with(String name, GpuClaim unit) {
    if (List.of(Resources.GPU, Resources.CPU, Resources.MEMORY).contains(name)) {
      throw Checks.invalid("a mapped name", "other than gpu, cpu and memory", Checks.quote(name));
    }
    Checks.range("count of the claim for " + name, unit.count(), 1, 1);
    Map<String, GpuClaim> more = new TreeMap<>(units);
    more.put(Checks.name("resource name", name), unit);
    return new GpuMapping(more);
  }

  /** Returns what one unit of each mapped name means, sorted by name. */
  public Map<String, GpuClaim> asMap() {
    return units;
  }

  /** Returns a request for {@code resources}, with the mapped names turned into claims. */
  public Request toRequest(Resources resources) {
    return Request.builder().resources(withoutGpus(resources)).claims(claims(resources)).build();
  }

  /** Returns {@code resources} without the mapped names. */
  Resources withoutGpus(Resources resources) {
    Resources.Builder rest = resources.toBuilder();
    units.keySet().forEach(name -> rest.amount(name, 0));
    return rest.build();
  }

  List<GpuClaim> claims(Resources resources) {
    List<GpuClaim> claims = new ArrayList<>();
    units.forEach(
        (name, unit) -> {
          long count = Checks.range(name, resources.get(name), 0, Node.MAX_GPUS);
          if (count > 0) {
            claims.add(unit.toBuilder().count((int) count).build());
          }
        });
    return claims;
  }

  @Override
  public boolean equals(@Nullable Object other) {
    return other instanceof GpuMapping that && units.equals(that.units);
  }

  @Override
  public int hashCode() {
    return units.hashCode();
  }

  @Override
  public String toString() {
    return units.toString();
  }
}

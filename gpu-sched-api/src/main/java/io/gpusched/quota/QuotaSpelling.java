package io.gpusched.quota;

import io.gpusched.check.Checks;
import io.gpusched.check.Spelling;
import io.gpusched.resource.Resources;
import java.util.Locale;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** The ways in which people name GPUs in a quota, in Java and in queue files. */
public final class QuotaSpelling {
  private static final Pattern GPUS =
      Pattern.compile("(?is)(?:gres/|(?:nvidia|amd)\\.com/)?gpus?(?:\\s*[/:]\\s*(\\S.*))?");
  private static final Set<String> GPU_MEMORY = Set.of("gpumemory", "gpumem", "vram");

  /** A ResourceQuota of Kubernetes puts this before the name of a resource. */
  private static final Pattern QUOTA_PREFIX = Pattern.compile("(?i)^(requests|limits)\\.(?=.*gpu)");

  /** These become parts of claims, whose units a quota has no name for. */
  private static final Set<String> PARTS_OF_CLAIMS =
      Set.of(
          "gpu.intel.com/i915",
          "nvidia.com/gpumem",
          "nvidia.com/gpumem-percentage",
          "nvidia.com/gpucores");

  private QuotaSpelling() {}

  /**
   * Returns {@code gpu}, {@code gpu/MODEL} or {@code gpu-memory} for a name that means one of them,
   * and any other as it is. It throws if a name looks like GPUs and would bind nothing.
   */
  public static String usual(String typed) {
    String name = QUOTA_PREFIX.matcher(typed.strip()).replaceFirst("");
    Matcher gpus = GPUS.matcher(name);
    if (gpus.matches()) {
      return gpus.group(1) == null ? Resources.GPU : Resources.gpuModel(gpus.group(1));
    }
    if (GPU_MEMORY.contains(Spelling.key(name))) {
      return Resources.GPU_MEMORY;
    }
    String lower = name.toLowerCase(Locale.ROOT);
    boolean hasVendor = lower.matches("[^/]*\\.[^/]*/.+");
    if (PARTS_OF_CLAIMS.contains(lower) || (lower.contains("gpu") && !hasVendor)) {
      throw new IllegalArgumentException(
          Checks.quote(typed) + " would bind nothing. Count GPUs as gpu, gpu/MODEL or gpu-memory");
    }
    return typed;
  }
}

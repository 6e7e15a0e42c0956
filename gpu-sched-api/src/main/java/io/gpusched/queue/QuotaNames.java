package io.gpusched.queue;

import io.gpusched.check.Checks;
import io.gpusched.quota.QuotaSpelling;
import io.gpusched.resource.Resources;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;

/**
 * The names under which a quota counts GPUs. Workloads ask for GPUs with claims and not by name, so
 * a quota under any other name would bind nothing, and nobody would notice.
 */
final class QuotaNames {
  /** These are GPUs under the standard mapping, and stay plain counts under none. */
  private static final Set<String> VENDORS_GPUS = Set.of("nvidia.com/gpu", "amd.com/gpu");

  private QuotaNames() {}

  /** Returns the amounts under their usual names, or throws if one cannot be told. */
  static Map<String, Long> usual(Map<String, Long> amounts) {
    Map<String, Long> usual = new TreeMap<>();
    amounts.forEach(
        (typed, amount) -> {
          String name = QuotaSpelling.usual(typed);
          // A name that is no usual spelling may have been counted in whole units.
          long converted =
              name.equals(typed)
                  ? amount
                  : Resources.of(name, Resources.format(typed, amount)).get(name);
          if (usual.getOrDefault(name, converted) != converted) {
            throw new IllegalArgumentException(
                Checks.quote(name) + " is given two amounts, under different spellings");
          }
          usual.put(name, converted);
          if (VENDORS_GPUS.contains(typed)) {
            usual.put(typed, amount);
          }
        });
    return usual;
  }

  static boolean isModel(String name) {
    return name.startsWith(Resources.GPU_MODEL_PREFIX);
  }

  /** Returns the GPUs that some amounts come to: their total, or their models together if more. */
  static long gpuMillis(Resources amounts) {
    Resources models = Resources.none();
    for (String name : amounts.names()) {
      long amount = isModel(name) ? amounts.get(name) : 0;
      models = models.plus(Resources.builder().amount(Resources.GPU, amount).build());
    }
    return Math.max(amounts.gpuMillis(), models.gpuMillis());
  }
}

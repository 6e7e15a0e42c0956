package io.gpusched.resource;

import io.gpusched.check.Checks;
import java.util.Map;
import java.util.StringJoiner;

/** The unit that each resource name is counted in. */
final class Units {
  private Units() {}

  static boolean isInMillis(String name) {
    return name.equals(Resources.CPU)
        || name.equals(Resources.GPU)
        || name.regionMatches(
            true, 0, Resources.GPU_MODEL_PREFIX, 0, Resources.GPU_MODEL_PREFIX.length());
  }

  static long parse(String name, String quantity) {
    Checks.name("resource name", name);
    return Checks.about(
        name,
        () -> isInMillis(name) ? Quantities.parseMillis(quantity) : Quantities.parse(quantity));
  }

  static void put(Map<String, Long> amounts, String name, long amount) {
    amounts.put(Checks.name("resource name", name), Checks.range(name, amount, 0, Long.MAX_VALUE));
  }

  static String format(Map<String, Long> amounts) {
    StringJoiner text = new StringJoiner(", ", "{", "}");
    amounts.forEach((name, amount) -> text.add(name + "=" + Resources.format(name, amount)));
    return text.toString();
  }
}

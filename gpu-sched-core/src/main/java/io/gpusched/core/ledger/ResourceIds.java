package io.gpusched.core.ledger;

import static com.google.common.base.Preconditions.checkArgument;

import io.gpusched.resource.Resources;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** Gives each resource name a small number, so that amounts can be kept in primitive arrays. */
public final class ResourceIds {
  public static final int CPU = 0;
  public static final int MEMORY = 1;
  public static final int GPU = 2;

  /** Every vector has at least the three resources above. */
  static final int STANDARD = 3;

  private static final int MAX_NAMES = 4096;

  private final List<String> names = new ArrayList<>();
  private final Map<String, Integer> ids = new HashMap<>();

  ResourceIds() {
    List.of(Resources.CPU, Resources.MEMORY, Resources.GPU).forEach(this::id);
  }

  int id(String name) {
    Integer known = ids.get(name);
    if (known != null) {
      return known;
    }
    checkArgument(
        names.size() < MAX_NAMES,
        "resource %s passes the limit of %s distinct names",
        name,
        MAX_NAMES);
    ids.put(name, names.size());
    names.add(name);
    return names.size() - 1;
  }

  public String name(int id) {
    return names.get(id);
  }

  long[] vector(Resources resources) {
    return vector(resources.asMap(), 0);
  }

  /** Returns the amounts by id, with {@code absent} for the ids between them. */
  long[] vector(Map<String, Long> amounts, long absent) {
    int length = STANDARD;
    for (String name : amounts.keySet()) {
      length = Math.max(length, id(name) + 1);
    }
    long[] vector = new long[length];
    Arrays.fill(vector, absent);
    amounts.forEach((name, amount) -> vector[id(name)] = amount);
    return vector;
  }

  /** Returns a vector as named amounts, with any below 0 left out. */
  public Resources resources(long[] vector) {
    Resources.Builder resources = Resources.builder();
    for (int id = 0; id < vector.length; id++) {
      if (vector[id] > 0) {
        resources.amount(name(id), vector[id]);
      }
    }
    return resources.build();
  }
}

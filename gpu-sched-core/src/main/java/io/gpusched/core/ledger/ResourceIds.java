package io.gpusched.core.ledger;

import static com.google.common.base.Preconditions.checkArgument;
import static java.util.Objects.requireNonNull;

import com.google.common.collect.HashMultiset;
import com.google.common.collect.Multiset;
import io.gpusched.resource.Resources;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.Collection;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;

/**
 * Gives each resource name a small number, so that amounts can be kept in primitive arrays. A name
 * has its number only while a node, a queue or a workload uses it.
 */
public final class ResourceIds {
  public static final int CPU = 0;
  public static final int MEMORY = 1;
  public static final int GPU = 2;

  /** Every vector has at least the three resources above. */
  static final int STANDARD = 3;

  private static final int MAX_NAMES = 4096;

  private final List<String> names = new ArrayList<>();
  private final Map<String, Integer> ids = new HashMap<>();
  private final Multiset<String> uses = HashMultiset.create();
  private final BitSet taken = new BitSet();

  ResourceIds() {
    retain(List.of(Resources.CPU, Resources.MEMORY, Resources.GPU));
  }

  /** Counts one more use of some distinct names. If it throws, nothing has changed. */
  void retain(Collection<String> used) {
    if (used.isEmpty()) {
      return;
    }
    int total = ids.size();
    for (String name : used) {
      checkArgument(
          isKnown(name) || total++ < MAX_NAMES,
          "resource %s passes the limit of %s distinct names",
          name,
          MAX_NAMES);
    }
    for (String name : used) {
      if (uses.add(name, 1) == 0) {
        int id = taken.nextClearBit(0);
        taken.set(id);
        ids.put(name, id);
        if (id == names.size()) {
          names.add(name);
        }
        names.set(id, name);
      }
    }
  }

  void release(Collection<String> used) {
    for (String name : used) {
      if (uses.remove(name, 1) == 1) {
        taken.clear(id(name));
        ids.remove(name);
      }
    }
  }

  static boolean isStandard(String name) {
    return name.equals(Resources.CPU) || name.equals(Resources.MEMORY);
  }

  boolean isKnown(String name) {
    return ids.containsKey(name);
  }

  int id(String name) {
    return requireNonNull(ids.get(name));
  }

  /** Returns the name of an id that is in use. */
  public String name(int id) {
    return names.get(id);
  }

  /** Returns the ids of the host resources in an order that no history changes: by name. */
  public int[] hostResources() {
    return taken.stream()
        .filter(id -> id != GPU)
        .boxed()
        .sorted(Comparator.comparing((Integer id) -> id >= STANDARD).thenComparing(this::name))
        .mapToInt(Integer::intValue)
        .toArray();
  }

  /** Returns the vector of those amounts whose names pass a test. */
  long[] vector(Resources resources, Predicate<String> counts) {
    Resources.Builder some = resources.toBuilder();
    resources.names().stream().filter(counts.negate()).forEach(name -> some.amount(name, 0));
    return vector(some.build());
  }

  long[] vector(Resources resources) {
    List<String> used = resources.names();
    int length = STANDARD;
    for (String name : used) {
      length = Math.max(length, id(name) + 1);
    }
    long[] vector = new long[length];
    used.forEach(name -> vector[id(name)] = resources.get(name));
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

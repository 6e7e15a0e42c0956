package io.gpusched.resource;

import io.gpusched.check.Checks;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.LongBinaryOperator;
import org.jspecify.annotations.Nullable;

/**
 * Exact amounts by name: a request, a usage or a capacity. An absent name is 0; for "absent is
 * unlimited", see {@link Limits}. Immutable.
 *
 * <p>{@code cpu}, {@code gpu} and {@code gpu/MODEL} are counted in thousandths, {@code memory} and
 * {@code gpu-memory} in bytes, and any other name in whole units. No amount is negative. Arithmetic
 * that would leave the range from 0 to {@code Long.MAX_VALUE} throws an {@link ArithmeticException}
 * that names the resource.
 */
public final class Resources {
  /** Processors, in thousandths of a core. */
  public static final String CPU = "cpu";

  /** Host memory, in bytes. */
  public static final String MEMORY = "memory";

  /** GPUs, in thousandths of a device. */
  public static final String GPU = "gpu";

  /** In a queue's quota, the memory of GPUs, in bytes. */
  public static final String GPU_MEMORY = "gpu-memory";

  /** In a queue's quota, this and a model, as in {@code gpu/H100}, count GPUs of that model. */
  public static final String GPU_MODEL_PREFIX = "gpu/";

  private static final Resources NONE = new Resources(new String[0], new long[0]);

  /** Sorted. A name whose amount is 0 is left out. */
  private final String[] names;

  private final long[] amounts;
  private final int hash;

  private Resources(String[] names, long[] amounts) {
    this.names = names;
    this.amounts = amounts;
    this.hash = 31 * Arrays.hashCode(names) + Arrays.hashCode(amounts);
  }

  /** Returns no resources. */
  public static Resources none() {
    return NONE;
  }

  /** Returns one resource, such as {@code of("gpu", "8")}. See {@link Quantities}. */
  public static Resources of(String name, String quantity) {
    return builder().put(name, quantity).build();
  }

  /** Returns the resources that a map of names to quantities spells. See {@link Quantities}. */
  public static Resources parse(Map<String, String> quantities) {
    Builder builder = builder();
    quantities.forEach(builder::put);
    return builder.build();
  }

  /** Returns an amount of a resource as a quantity: {@code 1.5} for 1500 of {@code cpu}. */
  public static String format(String name, long amount) {
    return Units.isInMillis(name) ? Quantities.formatMillis(amount) : Quantities.format(amount);
  }

  /**
   * Returns the name that a quota counts GPUs of a model under. It is the same for any letter case.
   */
  public static String gpuModel(String model) {
    return GPU_MODEL_PREFIX + model.strip().toUpperCase(Locale.ROOT);
  }

  /** Returns a builder with every amount at 0. */
  public static Builder builder() {
    return new Builder();
  }

  /** Returns a builder that starts from these amounts. */
  public Builder toBuilder() {
    Builder builder = new Builder();
    builder.amounts.putAll(asMap());
    return builder;
  }

  /** Returns the amount in the resource's unit, or 0 if it is absent. */
  public long get(String name) {
    int at = Arrays.binarySearch(names, name);
    return at < 0 ? 0 : amounts[at];
  }

  /** Returns the amount of {@code cpu}. */
  public long cpuMillis() {
    return get(CPU);
  }

  /** Returns the amount of {@code memory}. */
  public long memoryBytes() {
    return get(MEMORY);
  }

  /** Returns the amount of {@code gpu}. */
  public long gpuMillis() {
    return get(GPU);
  }

  /** Returns the names whose amount is above 0, sorted. */
  public List<String> names() {
    return List.of(names);
  }

  /** Returns the amounts above 0, sorted by name. */
  public Map<String, Long> asMap() {
    Map<String, Long> map = new TreeMap<>();
    for (int i = 0; i < names.length; i++) {
      map.put(names[i], amounts[i]);
    }
    return Collections.unmodifiableMap(map);
  }

  /** Returns whether every amount is 0. */
  public boolean isEmpty() {
    return names.length == 0;
  }

  /** Returns the sum. */
  public Resources plus(Resources other) {
    return combine(other, "sum", (a, b) -> a + b);
  }

  /** Returns the difference. To stop at 0 and not throw, use {@link #shortfall}. */
  public Resources minus(Resources other) {
    return combine(other, "difference", (a, b) -> a - b);
  }

  /** Returns every amount multiplied by {@code factor}, which may not be negative. */
  public Resources times(long factor) {
    Checks.range("factor", factor, 0, Long.MAX_VALUE);
    return factor == 1
        ? this
        : combine(NONE, "product", (a, b) -> Math.multiplyHigh(a, factor) == 0 ? a * factor : -1);
  }

  /** Returns the smaller amount of each resource. */
  public Resources min(Resources other) {
    return combine(other, "minimum", Math::min);
  }

  /** Returns the larger amount of each resource. */
  public Resources max(Resources other) {
    return combine(other, "maximum", Math::max);
  }

  /** Returns what {@code capacity} lacks to hold these resources. */
  public Resources shortfall(Resources capacity) {
    return combine(capacity, "shortfall", (a, b) -> Math.max(0, a - b));
  }

  /** Returns whether {@code capacity} has enough of every resource that is named here. */
  public boolean fitsIn(Resources capacity) {
    for (int i = 0; i < names.length; i++) {
      if (amounts[i] > capacity.get(names[i])) {
        return false;
      }
    }
    return true;
  }

  /** Returns the largest share of {@code capacity} that any one of these resources takes. */
  public Share dominantShare(Resources capacity) {
    Share largest = Share.of(0, 1);
    for (int i = 0; i < names.length; i++) {
      Share share = Share.of(amounts[i], capacity.get(names[i]));
      if (share.compareTo(largest) > 0) {
        largest = share;
      }
    }
    return largest;
  }

  /** Merges by name. The operator gives a negative number for a result that is out of range. */
  private Resources combine(Resources other, String resultName, LongBinaryOperator operator) {
    String[] newNames = new String[names.length + other.names.length];
    long[] newAmounts = new long[newNames.length];
    int size = 0;
    int i = 0;
    int j = 0;
    while (i < names.length || j < other.names.length) {
      int order =
          i == names.length ? 1 : j == other.names.length ? -1 : names[i].compareTo(other.names[j]);
      String name = order <= 0 ? names[i] : other.names[j];
      long result =
          operator.applyAsLong(order <= 0 ? amounts[i++] : 0, order >= 0 ? other.amounts[j++] : 0);
      if (result < 0) {
        throw new ArithmeticException(
            "the " + resultName + " of " + name + " is outside 0 to " + Long.MAX_VALUE);
      }
      if (result > 0) {
        newNames[size] = name;
        newAmounts[size++] = result;
      }
    }
    return new Resources(Arrays.copyOf(newNames, size), Arrays.copyOf(newAmounts, size));
  }

  @Override
  public boolean equals(@Nullable Object other) {
    return other instanceof Resources that
        && Arrays.equals(amounts, that.amounts)
        && Arrays.equals(names, that.names);
  }

  @Override
  public int hashCode() {
    return hash;
  }

  @Override
  public String toString() {
    return Units.format(asMap());
  }

  /** Builds {@link Resources}. Setting a name again replaces its amount. Not thread-safe. */
  public static final class Builder {
    private final Map<String, Long> amounts = new TreeMap<>();

    private Builder() {}

    /** Sets {@code cpu} from a quantity of cores, such as {@code 500m}. */
    public Builder cpu(String quantity) {
      return put(CPU, quantity);
    }

    /** Sets {@code memory} from a quantity of bytes, such as {@code 16Gi}. */
    public Builder memory(String quantity) {
      return put(MEMORY, quantity);
    }

    /** Sets {@code gpu} from a quantity of devices, such as {@code 0.5}. */
    public Builder gpu(String quantity) {
      return put(GPU, quantity);
    }

    /** Sets a resource from a quantity. See {@link Quantities}. */
    public Builder put(String name, String quantity) {
      return amount(name, Units.parse(name, quantity));
    }

    /** Sets a resource in its own unit: thousandths for {@code cpu} and {@code gpu}. */
    public Builder amount(String name, long amount) {
      Units.put(amounts, name, amount);
      return this;
    }

    /** Returns the resources. */
    public Resources build() {
      amounts.values().removeIf(amount -> amount == 0);
      long[] values = new long[amounts.size()];
      int size = 0;
      for (long amount : amounts.values()) {
        values[size++] = amount;
      }
      return new Resources(amounts.keySet().toArray(new String[0]), values);
    }
  }
}

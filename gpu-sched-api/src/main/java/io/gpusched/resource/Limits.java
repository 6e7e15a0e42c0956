package io.gpusched.resource;

import java.util.Collections;
import java.util.Map;
import java.util.OptionalLong;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/**
 * Upper bounds by name, in the units of {@link Resources}. An absent name is unlimited, and an
 * explicit 0 forbids. Immutable.
 */
public final class Limits {
  private static final Limits UNLIMITED = new Limits(Map.of());

  private final Map<String, Long> bounds;

  private Limits(Map<String, Long> bounds) {
    this.bounds = Collections.unmodifiableMap(new TreeMap<>(bounds));
  }

  /** Returns limits that allow everything. */
  public static Limits unlimited() {
    return UNLIMITED;
  }

  /** Returns a limit on one resource, such as {@code of("gpu", "8")}. See {@link Quantities}. */
  public static Limits of(String name, String quantity) {
    return builder().put(name, quantity).build();
  }

  /** Returns the limits that a map of names to quantities spells. See {@link Quantities}. */
  public static Limits parse(Map<String, String> quantities) {
    Builder builder = builder();
    quantities.forEach(builder::put);
    return builder.build();
  }

  /** Returns a builder with nothing limited. */
  public static Builder builder() {
    return new Builder();
  }

  /** Returns a builder that starts from these limits. */
  public Builder toBuilder() {
    Builder builder = new Builder();
    builder.bounds.putAll(bounds);
    return builder;
  }

  /** Returns the bound in the resource's unit, or empty if it is unlimited. */
  public OptionalLong get(String name) {
    Long bound = bounds.get(name);
    return bound == null ? OptionalLong.empty() : OptionalLong.of(bound);
  }

  /** Returns the bounds, sorted by name. */
  public Map<String, Long> asMap() {
    return bounds;
  }

  /** Returns whether no bound is passed. */
  public boolean allows(Resources usage) {
    return excess(usage).isEmpty();
  }

  /** Returns by how much {@code usage} passes each bound. */
  public Resources excess(Resources usage) {
    Resources.Builder excess = Resources.builder();
    bounds.forEach((name, bound) -> excess.amount(name, Math.max(0, usage.get(name) - bound)));
    return excess.build();
  }

  @Override
  public boolean equals(@Nullable Object other) {
    return other instanceof Limits that && bounds.equals(that.bounds);
  }

  @Override
  public int hashCode() {
    return bounds.hashCode();
  }

  @Override
  public String toString() {
    return Units.format(bounds);
  }

  /** Builds {@link Limits}. Setting a name again replaces its bound. Not thread-safe. */
  public static final class Builder {
    private final Map<String, Long> bounds = new TreeMap<>();

    private Builder() {}

    /** Limits {@code cpu} to a quantity of cores. */
    public Builder cpu(String quantity) {
      return put(Resources.CPU, quantity);
    }

    /** Limits {@code memory} to a quantity of bytes. */
    public Builder memory(String quantity) {
      return put(Resources.MEMORY, quantity);
    }

    /** Limits {@code gpu} to a quantity of devices. */
    public Builder gpu(String quantity) {
      return put(Resources.GPU, quantity);
    }

    /** Limits a resource to a quantity. See {@link Quantities}. */
    public Builder put(String name, String quantity) {
      return amount(name, Units.parse(name, quantity));
    }

    /** Limits a resource in its own unit: thousandths for {@code cpu} and {@code gpu}. */
    public Builder amount(String name, long amount) {
      Units.put(bounds, name, amount);
      return this;
    }

    /** Returns the limits. */
    public Limits build() {
      return new Limits(bounds);
    }
  }
}

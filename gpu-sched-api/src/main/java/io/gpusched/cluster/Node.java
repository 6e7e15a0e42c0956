package io.gpusched.cluster;

import static java.util.Objects.requireNonNull;

import io.gpusched.check.Checks;
import io.gpusched.resource.Resources;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** A machine: its resources, GPUs and labels. Immutable. */
public final class Node {
  /** The most devices that a node may have. */
  public static final int MAX_GPUS = 1024;

  private final String name;
  private final Resources resources;
  private final Resources capacity;
  private final List<Gpu> gpus;
  private final Map<String, String> labels;
  private final boolean cordoned;

  private Node(Builder builder) {
    name = builder.name;
    resources = builder.resources.build();
    gpus = List.copyOf(builder.gpus.stream().sorted(Comparator.comparingInt(Gpu::index)).toList());
    labels = Checks.sortedCopy(builder.labels);
    cordoned = builder.cordoned;
    if (resources.gpuMillis() > 0) {
      throw new IllegalArgumentException(
          "node " + name + ": give GPUs as devices, not as the resource 'gpu'");
    }
    Checks.range("GPUs of node " + name, gpus.size(), 0, MAX_GPUS);
    requireDistinct("id", Gpu::id);
    requireDistinct("index", Gpu::index);
    capacity =
        resources.toBuilder()
            .amount(Resources.GPU, gpus.stream().mapToLong(Gpu::cardShareMillis).sum())
            .build();
  }

  private void requireDistinct(String field, Function<Gpu, Object> value) {
    Set<Object> seen = new HashSet<>();
    for (Gpu gpu : gpus) {
      if (!seen.add(value.apply(gpu))) {
        throw new IllegalArgumentException(
            "node " + name + " has two GPUs with the " + field + " " + value.apply(gpu));
      }
    }
  }

  /** Returns a builder of a node that has nothing. */
  public static Builder builder(String name) {
    return new Builder().name(name);
  }

  /** Returns a builder that starts from this node. */
  public Builder toBuilder() {
    return builder(name).resources(resources).gpus(gpus).labels(labels).cordoned(cordoned);
  }

  /** Returns the name, unique in its cluster. */
  public String name() {
    return name;
  }

  /** Returns what the node offers besides GPUs. */
  public Resources resources() {
    return resources;
  }

  /**
   * Returns {@link #resources()}, with 1000 of {@code gpu} for each card, healthy or not. A MIG
   * instance counts as its share of one.
   */
  public Resources capacity() {
    return capacity;
  }

  /** Returns the devices, by index. */
  public List<Gpu> gpus() {
    return gpus;
  }

  /** Returns the device with this id. */
  public Optional<Gpu> gpu(String id) {
    return gpus.stream().filter(gpu -> gpu.id().equals(id)).findFirst();
  }

  /** Returns the labels, sorted by key. */
  public Map<String, String> labels() {
    return labels;
  }

  /** Returns whether the node takes nothing new. What runs there is left alone. */
  public boolean isCordoned() {
    return cordoned;
  }

  private List<Object> fields() {
    return List.of(name, resources, gpus, labels, cordoned);
  }

  @Override
  public boolean equals(@Nullable Object other) {
    return this == other || (other instanceof Node that && fields().equals(that.fields()));
  }

  @Override
  public int hashCode() {
    return fields().hashCode();
  }

  @Override
  public String toString() {
    return "Node[%s, %s, %s, %s%s]"
        .formatted(name, resources, gpus, labels, cordoned ? ", cordoned" : "");
  }

  /** Builds a {@link Node}. Not thread-safe. */
  public static final class Builder {
    private String name = "";
    private Resources.Builder resources = Resources.builder();
    private List<Gpu> gpus = new ArrayList<>();
    private final Map<String, String> labels = new HashMap<>();
    private boolean cordoned;

    private Builder() {}

    /** Sets {@link Node#name()}. */
    public Builder name(String name) {
      this.name = Checks.name("node name", name);
      return this;
    }

    /** Sets the cores, from a quantity such as {@code 64}. */
    public Builder cpu(String quantity) {
      return resource(Resources.CPU, quantity);
    }

    /** Sets the host memory, from a quantity such as {@code 512Gi}. */
    public Builder memory(String quantity) {
      return resource(Resources.MEMORY, quantity);
    }

    /** Sets any resource but {@code gpu}, from a quantity. */
    public Builder resource(String name, String quantity) {
      resources.put(name, quantity);
      return this;
    }

    /** Replaces {@link Node#resources()}. */
    public Builder resources(Resources resources) {
      this.resources = resources.toBuilder();
      return this;
    }

    /** Replaces the devices with {@code count} of unknown model and size, with ids from "0". */
    public Builder gpus(int count) {
      return gpus(count, Gpu.builder("0", 0).build());
    }

    /** Replaces the devices with {@code count} of one model and size, with ids from "0". */
    public Builder gpus(int count, String model, String memory) {
      return gpus(count, Gpu.builder("0", 0).model(model).memory(memory).build());
    }

    /** Replaces the devices with {@code count} copies of {@code pattern}, with ids from "0". */
    public Builder gpus(int count, Gpu pattern) {
      Gpu.Builder copy = pattern.toBuilder();
      return gpus(
          IntStream.range(0, Checks.range("GPUs of node " + name, count, 0, MAX_GPUS))
              .mapToObj(index -> copy.id(Integer.toString(index)).index(index).build())
              .toList());
    }

    /** Replaces the devices. */
    public Builder gpus(List<Gpu> gpus) {
      this.gpus = new ArrayList<>(gpus);
      return this;
    }

    /** Adds a device, or replaces the one that has its id. */
    public Builder putGpu(Gpu gpu) {
      gpus.removeIf(other -> other.id().equals(gpu.id()));
      gpus.add(gpu);
      return this;
    }

    /** Sets one label. */
    public Builder label(String key, String value) {
      labels.put(Checks.name("label key", key), requireNonNull(value, "label value"));
      return this;
    }

    /** Replaces the labels. */
    public Builder labels(Map<String, String> labels) {
      this.labels.clear();
      labels.forEach(this::label);
      return this;
    }

    /** Sets {@link Node#isCordoned()}. */
    public Builder cordoned(boolean cordoned) {
      this.cordoned = cordoned;
      return this;
    }

    /**
     * Returns the node.
     *
     * @throws IllegalArgumentException if two devices share an id or an index
     */
    public Node build() {
      return new Node(this);
    }
  }
}

package io.gpusched.workload;

import static java.util.Objects.requireNonNull;

import io.gpusched.check.Checks;
import io.gpusched.cluster.Node;
import java.time.Duration;
import java.util.Collection;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.Set;
import java.util.StringJoiner;
import java.util.TreeSet;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** Where the replicas of a {@link Workload} may go. Immutable. */
public final class Constraints {
  private static final Constraints NONE = builder().build();

  private final Set<String> gpuModels;
  private final Map<String, String> nodeLabels;
  private final Optional<String> group;
  private final OptionalInt maxPerNode;
  private final Optional<String> sameLabel;
  private final Optional<String> preferLabel;
  private final Duration preferenceWait;
  private final Optional<Predicate<Node>> nodeFilter;
  private final boolean multiProcess;
  private final boolean mixedModels;
  private final boolean sameNuma;

  /** Worked out when first needed, and 0 until then. A scheduler needs it for every attempt. */
  private int hash;

  private Constraints(Builder builder) {
    gpuModels = builder.gpuModels;
    nodeLabels = Checks.sortedCopy(builder.nodeLabels);
    group = builder.group;
    maxPerNode = builder.maxPerNode;
    sameLabel = builder.sameLabel;
    preferLabel = builder.preferLabel;
    preferenceWait = builder.preferenceWait;
    nodeFilter = builder.nodeFilter;
    multiProcess = builder.multiProcess;
    mixedModels = builder.mixedModels;
    sameNuma = builder.sameNuma;
  }

  /** Returns the constraints that allow any placement. */
  public static Constraints none() {
    return NONE;
  }

  /** Returns a builder with no constraint. */
  public static Builder builder() {
    return new Builder();
  }

  /** Returns a builder that starts from these constraints. */
  public Builder toBuilder() {
    Builder builder = new Builder();
    builder.gpuModels = gpuModels;
    builder.nodeLabels.putAll(nodeLabels);
    builder.group = group;
    builder.maxPerNode = maxPerNode;
    builder.sameLabel = sameLabel;
    builder.preferLabel = preferLabel;
    builder.preferenceWait = preferenceWait;
    builder.nodeFilter = nodeFilter;
    builder.multiProcess = multiProcess;
    builder.mixedModels = mixedModels;
    builder.sameNuma = sameNuma;
    return builder;
  }

  /**
   * Returns the models that a GPU may have, sorted. The set ignores letter case. Empty means any.
   */
  public Set<String> gpuModels() {
    return gpuModels;
  }

  /**
   * Returns whether equal replicas may be on GPUs of different models. By default they may not,
   * since synchronous training would run at the slowest one's pace.
   */
  public boolean allowsMixedModels() {
    return mixedModels;
  }

  /**
   * Returns whether the GPUs of a replica that has several must be on one NUMA node. A GPU whose
   * NUMA node is not known is then not used for it.
   */
  public boolean requiresSameNuma() {
    return sameNuma;
  }

  /** Returns the labels that a node must have. */
  public Map<String, String> nodeLabels() {
    return nodeLabels;
  }

  /** Returns the anti-affinity group. If empty, the group is the one named by the workload's id. */
  public Optional<String> group() {
    return group;
  }

  /**
   * Returns the most replicas of the group that a node may hold, across workloads. It also binds
   * members of the group that come later.
   */
  public OptionalInt maxPerNode() {
    return maxPerNode;
  }

  /** Returns the label, such as {@code rack}, whose value all the replicas' nodes must share. */
  public Optional<String> sameLabel() {
    return sameLabel;
  }

  /** Returns the level of the cluster's topology of which it should span the fewest domains. */
  public Optional<String> preferLabel() {
    return preferLabel;
  }

  /** Returns for how long it waits to get one domain of that level. It is zero by default. */
  public Duration preferenceWait() {
    return preferenceWait;
  }

  /** Returns the user's own test of a node. */
  public Optional<Predicate<Node>> nodeFilter() {
    return nodeFilter;
  }

  /**
   * Returns whether a replica opens its GPU from several processes, as forking and death tests do.
   * It is then never put on an exclusive-process device.
   */
  public boolean isMultiProcess() {
    return multiProcess;
  }

  private List<Object> fields() {
    return List.of(
        List.copyOf(gpuModels),
        mixedModels,
        sameNuma,
        nodeLabels,
        group,
        maxPerNode,
        sameLabel,
        preferLabel,
        preferenceWait,
        nodeFilter,
        multiProcess);
  }

  @Override
  public boolean equals(@Nullable Object other) {
    return this == other || (other instanceof Constraints that && fields().equals(that.fields()));
  }

  @Override
  public int hashCode() {
    if (hash == 0) {
      hash = fields().hashCode();
    }
    return hash;
  }

  @Override
  public String toString() {
    StringJoiner text = new StringJoiner(", ", "Constraints[", "]");
    if (!gpuModels.isEmpty()) {
      text.add("models " + gpuModels);
    }
    if (mixedModels) {
      text.add("mixed models");
    }
    if (sameNuma) {
      text.add("same NUMA node");
    }
    nodeLabels.forEach((key, value) -> text.add(key + "=" + value));
    group.ifPresent(name -> text.add("group " + name));
    maxPerNode.ifPresent(most -> text.add(most + " per node"));
    sameLabel.ifPresent(key -> text.add("same " + key));
    preferLabel.ifPresent(
        key ->
            text.add("prefers " + key + (preferenceWait.isZero() ? "" : " for " + preferenceWait)));
    if (nodeFilter.isPresent()) {
      text.add("filtered");
    }
    return (multiProcess ? text.add("multi-process") : text).toString();
  }

  /** Builds {@link Constraints}. Not thread-safe. */
  public static final class Builder {
    private Set<String> gpuModels = Set.of();
    private final Map<String, String> nodeLabels = new HashMap<>();
    private Optional<String> group = Optional.empty();
    private OptionalInt maxPerNode = OptionalInt.empty();
    private Optional<String> sameLabel = Optional.empty();
    private Optional<String> preferLabel = Optional.empty();
    private Duration preferenceWait = Duration.ZERO;

    /** The labels that were set on this builder, and not taken over from other constraints. */
    private final Map<String, String> given = new HashMap<>(2);

    private Optional<Predicate<Node>> nodeFilter = Optional.empty();
    private boolean multiProcess;
    private boolean mixedModels;
    private boolean sameNuma;

    private Builder() {}

    /** Replaces {@link Constraints#gpuModels()}. */
    public Builder gpuModels(String... models) {
      return gpuModels(List.of(models));
    }

    /** Replaces {@link Constraints#gpuModels()}. */
    public Builder gpuModels(Collection<String> models) {
      Set<String> sorted = new TreeSet<>(String.CASE_INSENSITIVE_ORDER);
      models.stream().sorted().forEach(model -> sorted.add(Checks.name("GPU model", model)));
      gpuModels = sorted.isEmpty() ? Set.of() : Collections.unmodifiableSet(sorted);
      return this;
    }

    /** Sets {@link Constraints#allowsMixedModels()}. */
    public Builder mixedModels(boolean allowed) {
      mixedModels = allowed;
      return this;
    }

    /** Sets {@link Constraints#requiresSameNuma()}. */
    public Builder sameNuma(boolean required) {
      sameNuma = required;
      return this;
    }

    /** Adds to {@link Constraints#nodeLabels()}. */
    public Builder nodeLabel(String key, String value) {
      nodeLabels.put(Checks.name("label key", key), requireNonNull(value, "label value"));
      return this;
    }

    /** Sets {@link Constraints#group()}. */
    public Builder group(String group) {
      this.group = Optional.of(Checks.name("group", group));
      return this;
    }

    /** Sets {@link Constraints#maxPerNode()}. */
    public Builder maxPerNode(int replicas) {
      maxPerNode = OptionalInt.of(Checks.range("maxPerNode", replicas, 1, Integer.MAX_VALUE));
      return this;
    }

    /**
     * Sets {@link Constraints#sameLabel()}. Nodes without the label are not used, unless it is a
     * level of the topology.
     *
     * @throws IllegalArgumentException if this builder has been given another
     */
    public Builder sameLabel(String key) {
      sameLabel = once("sameLabel", key);
      return this;
    }

    /** Sets {@link Constraints#preferLabel()}, for which it does not wait. */
    public Builder preferLabel(String key) {
      return preferLabel(key, Duration.ZERO);
    }

    /**
     * Sets {@link Constraints#preferLabel()} and {@link Constraints#preferenceWait()}.
     *
     * @throws IllegalArgumentException if this builder has been given another label
     */
    public Builder preferLabel(String key, Duration wait) {
      Checks.duration("the wait for preferLabel", wait);
      preferLabel = once("preferLabel", key);
      preferenceWait = wait;
      return this;
    }

    private Optional<String> once(String field, String key) {
      String earlier = given.putIfAbsent(field, Checks.name(field, key));
      if (earlier != null && !earlier.equals(key)) {
        throw Checks.invalid(field, "given once, and is " + earlier + " already", key);
      }
      return Optional.of(key);
    }

    /**
     * Sets {@link Constraints#nodeFilter()}. It must give the same answer for the same node, and is
     * compared with {@code equals}, so keep one instance if you repeat a submit.
     */
    public Builder nodeFilter(Predicate<Node> filter) {
      nodeFilter = Optional.of(filter);
      return this;
    }

    /** Sets {@link Constraints#isMultiProcess()}. */
    public Builder multiProcess(boolean multiProcess) {
      this.multiProcess = multiProcess;
      return this;
    }

    /** Returns the constraints. */
    public Constraints build() {
      if (preferLabel.isPresent() && preferLabel.equals(sameLabel)) {
        throw Checks.invalid("preferLabel", "a narrower level than sameLabel", preferLabel.get());
      }
      return new Constraints(this);
    }
  }
}

package io.gpusched.queue;

import static java.util.Objects.requireNonNull;

import io.gpusched.check.Checks;
import io.gpusched.resource.Limits;
import io.gpusched.resource.Resources;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import org.jspecify.annotations.Nullable;

/** One queue of a {@link QueueTree}, with the queues below it. Immutable. */
public final class QueueSpec {
  /** What the children of a queue may take from each other by preemption. */
  public enum Reclaim {
    /** Only what a child is guaranteed. */
    GUARANTEES,
    /** Also what a sibling uses beyond its fair share. */
    FAIR_SHARE
  }

  private final String name;
  private final Resources guaranteed;
  private final Limits max;
  private final Limits maxPerUser;
  private final double weight;
  private final Reclaim reclaim;
  private final Optional<Boolean> provisional;
  private final boolean fence;
  private final Optional<Duration> preemptionDelay;
  private final Optional<Duration> minRuntime;
  private final List<QueueSpec> children;
  private final int depth;

  private QueueSpec(Builder builder) {
    name = builder.name;
    guaranteed = builder.guaranteed;
    max = builder.max;
    maxPerUser = builder.maxPerUser;
    weight = builder.weight;
    reclaim = builder.reclaim;
    provisional = builder.provisional;
    fence = builder.fence;
    preemptionDelay = builder.preemptionDelay;
    minRuntime = builder.minRuntime;
    children = List.copyOf(builder.children);
    depth = 1 + children.stream().mapToInt(child -> child.depth).max().orElse(0);
    Checks.range("the depth of queue " + name, depth, 1, QueueTree.MAX_DEPTH);
  }

  /** Returns a leaf with no guarantee and no maximum. */
  public static QueueSpec of(String name) {
    return builder(name).build();
  }

  /** Returns a builder of a leaf with no guarantee and no maximum. The name may hold no dot. */
  public static Builder builder(String name) {
    return new Builder(name);
  }

  /** Returns a builder that starts from this queue. */
  public Builder toBuilder() {
    Builder builder =
        builder(name)
            .guaranteed(guaranteed)
            .max(max)
            .maxPerUser(maxPerUser)
            .reclaim(reclaim)
            .weight(weight)
            .fence(fence)
            .children(children);
    builder.preemptionDelay = preemptionDelay;
    builder.minRuntime = minRuntime;
    builder.provisional = provisional;
    return builder;
  }

  /** Returns the name, unique among its siblings. */
  public String name() {
    return name;
  }

  /** Returns what the queue may take back from borrowers. An amount of 0 guarantees nothing. */
  public Resources guaranteed() {
    return guaranteed;
  }

  /** Returns what no start may take the queue past. */
  public Limits max() {
    return max;
  }

  /**
   * Returns what no start may take any one user past, in this queue and those below it together.
   */
  public Limits maxPerUser() {
    return maxPerUser;
  }

  /** Returns what its children may take from each other. */
  public Reclaim reclaim() {
    return reclaim;
  }

  /**
   * Returns whether its work may start provisionally in the reserved room of others, and others in
   * its own. If empty, the parent's holds, or else true.
   */
  public Optional<Boolean> provisional() {
    return provisional;
  }

  /** Returns its claim, against its siblings, on what lies beyond the guarantees. */
  public double weight() {
    return weight;
  }

  /** Returns whether work in this queue is barred from preempting work outside it. */
  public boolean isFence() {
    return fence;
  }

  /** Returns how long work waits before it preempts. If empty, the parent's holds, or else 0. */
  public Optional<Duration> preemptionDelay() {
    return preemptionDelay;
  }

  /**
   * Returns how long work runs before it can be preempted. If empty, the parent's holds, or else 0.
   */
  public Optional<Duration> minRuntime() {
    return minRuntime;
  }

  /** Returns the queues below it. Workloads sit only in queues that have none. */
  public List<QueueSpec> children() {
    return children;
  }

  /** Returns the resources that its guarantee and its maxima name, sorted. */
  public Set<String> resourceNames() {
    Set<String> names = new TreeSet<>(guaranteed.names());
    names.addAll(max.asMap().keySet());
    names.addAll(maxPerUser.asMap().keySet());
    return Collections.unmodifiableSet(names);
  }

  private List<Object> fields() {
    return List.of(
        name,
        guaranteed,
        max,
        maxPerUser,
        weight,
        reclaim,
        provisional,
        fence,
        preemptionDelay,
        minRuntime,
        children);
  }

  @Override
  public boolean equals(@Nullable Object other) {
    return other instanceof QueueSpec that && fields().equals(that.fields());
  }

  @Override
  public int hashCode() {
    return fields().hashCode();
  }

  @Override
  public String toString() {
    return "%s[guaranteed %s, max %s%s%s%s%s]"
        .formatted(
            name,
            guaranteed,
            max,
            maxPerUser.asMap().isEmpty() ? "" : ", maxPerUser " + maxPerUser,
            reclaim == Reclaim.FAIR_SHARE ? ", fair share" : "",
            fence ? ", fence" : "",
            children.isEmpty() ? "" : ", " + children);
  }

  /** Builds a {@link QueueSpec}. Not thread-safe. */
  public static final class Builder {
    private final String name;
    private Resources guaranteed = Resources.none();
    private Limits max = Limits.unlimited();
    private Limits maxPerUser = Limits.unlimited();
    private double weight = 1;
    private Reclaim reclaim = Reclaim.GUARANTEES;
    private Optional<Boolean> provisional = Optional.empty();
    private boolean fence;
    private Optional<Duration> preemptionDelay = Optional.empty();
    private Optional<Duration> minRuntime = Optional.empty();
    private List<QueueSpec> children = new ArrayList<>();

    private Builder(String name) {
      if (Checks.name("queue name", name).contains(".")) {
        throw Checks.invalid("queue name", "free of dots", Checks.quote(name));
      }
      this.name = name;
    }

    /**
     * Sets {@link QueueSpec#guaranteed()}. Here and in the maxima, {@code gpu/MODEL} and {@code
     * gpu-memory} count too, and other usual spellings of GPUs become {@code gpu}.
     *
     * @throws IllegalArgumentException if a name looks like GPUs, but would count nothing
     */
    public Builder guaranteed(Resources guaranteed) {
      Resources.Builder usual = Resources.builder();
      usual("guaranteed", requireNonNull(guaranteed, "guaranteed").asMap()).forEach(usual::amount);
      this.guaranteed = usual.build();
      return this;
    }

    /** Sets {@link QueueSpec#max()}. */
    public Builder max(Limits max) {
      this.max = usual("max", max);
      return this;
    }

    /** Sets {@link QueueSpec#maxPerUser()}. */
    public Builder maxPerUser(Limits max) {
      maxPerUser = usual("maxPerUser", max);
      return this;
    }

    /** Sets {@link QueueSpec#reclaim()}. The default is {@link Reclaim#GUARANTEES}. */
    public Builder reclaim(Reclaim reclaim) {
      this.reclaim = requireNonNull(reclaim, "reclaim");
      return this;
    }

    /** Sets {@link QueueSpec#provisional()}. */
    public Builder provisional(boolean allowed) {
      provisional = Optional.of(allowed);
      return this;
    }

    /** Sets {@link QueueSpec#weight()}, which must be above 0. The default is 1. */
    public Builder weight(double weight) {
      if (!(weight > 0 && Double.isFinite(weight))) {
        throw Checks.invalid("the weight of queue " + name, "a number above 0", weight);
      }
      this.weight = weight;
      return this;
    }

    /** Sets {@link QueueSpec#isFence()}. */
    public Builder fence(boolean fence) {
      this.fence = fence;
      return this;
    }

    /** Sets {@link QueueSpec#preemptionDelay()}. */
    public Builder preemptionDelay(Duration delay) {
      preemptionDelay = Optional.of(Checks.duration("preemptionDelay of queue " + name, delay));
      return this;
    }

    /** Sets {@link QueueSpec#minRuntime()}. */
    public Builder minRuntime(Duration runtime) {
      minRuntime = Optional.of(Checks.duration("minRuntime of queue " + name, runtime));
      return this;
    }

    /** Adds a queue below this one. */
    public Builder child(QueueSpec child) {
      children.add(requireNonNull(child, "child"));
      return this;
    }

    /** Replaces the queues below this one. */
    public Builder children(List<QueueSpec> children) {
      this.children = new ArrayList<>(children);
      return this;
    }

    /** Returns the queue. {@link QueueTree#of} checks it against the rest of its tree. */
    public QueueSpec build() {
      return new QueueSpec(this);
    }

    private Limits usual(String field, Limits limits) {
      Limits.Builder usual = Limits.builder();
      usual(field, requireNonNull(limits, field).asMap()).forEach(usual::amount);
      return usual.build();
    }

    private Map<String, Long> usual(String field, Map<String, Long> amounts) {
      return Checks.about(field + " of queue " + name, () -> QuotaNames.usual(amounts));
    }
  }
}

package io.gpusched.queue;

import static java.util.Objects.requireNonNull;

import io.gpusched.check.Checks;
import io.gpusched.resource.Limits;
import io.gpusched.resource.Resources;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** One queue of a {@link QueueTree}, with the queues below it. Immutable. */
public final class QueueSpec {
  private final String name;
  private final Resources guaranteed;
  private final Limits max;
  private final double weight;
  private final boolean fence;
  private final Optional<Duration> preemptionDelay;
  private final Optional<Duration> minRuntime;
  private final List<QueueSpec> children;
  private final int depth;

  private QueueSpec(Builder builder) {
    name = builder.name;
    guaranteed = builder.guaranteed;
    max = builder.max;
    weight = builder.weight;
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
            .weight(weight)
            .fence(fence)
            .children(children);
    builder.preemptionDelay = preemptionDelay;
    builder.minRuntime = minRuntime;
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

  private List<Object> fields() {
    return List.of(name, guaranteed, max, weight, fence, preemptionDelay, minRuntime, children);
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
    return "%s[guaranteed %s, max %s%s%s]"
        .formatted(
            name,
            guaranteed,
            max,
            fence ? ", fence" : "",
            children.isEmpty() ? "" : ", " + children);
  }

  /** Builds a {@link QueueSpec}. Not thread-safe. */
  public static final class Builder {
    private final String name;
    private Resources guaranteed = Resources.none();
    private Limits max = Limits.unlimited();
    private double weight = 1;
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

    /** Sets {@link QueueSpec#guaranteed()}. */
    public Builder guaranteed(Resources guaranteed) {
      this.guaranteed = requireNonNull(guaranteed, "guaranteed");
      return this;
    }

    /** Sets {@link QueueSpec#max()}. */
    public Builder max(Limits max) {
      this.max = requireNonNull(max, "max");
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
  }
}

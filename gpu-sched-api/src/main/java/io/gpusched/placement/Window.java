package io.gpusched.placement;

import io.gpusched.check.Checks;
import io.gpusched.cluster.Node;
import io.gpusched.queue.QueueTree;
import java.time.Instant;
import java.util.Collection;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import org.jspecify.annotations.Nullable;

/**
 * Nodes, or a number of GPUs, that are set aside for a span of time: for nobody, as for
 * maintenance, or for one queue. Other work starts there only if its time limit ends it by the
 * window's start. Immutable.
 */
public final class Window {
  private final String id;
  private final Instant from;
  private final Instant until;
  private final Set<String> nodes;
  private final int gpus;
  private final Optional<String> gpuModel;
  private final Map<String, Integer> gpusByNode;
  private final Optional<String> queue;

  private Window(Builder builder) {
    id = builder.id;
    from = builder.from;
    until = builder.until;
    nodes = Collections.unmodifiableSet(new TreeSet<>(builder.nodes));
    gpus = builder.gpus;
    gpuModel = builder.gpuModel;
    gpusByNode = Collections.unmodifiableMap(new TreeMap<>(builder.gpusByNode));
    queue = builder.queue;
    require(until.isAfter(from), "must end after it begins");
    require(nodes.isEmpty() != (gpus == 0), "must have either nodes or a number of GPUs");
    require(gpus > 0 || gpuModel.isEmpty(), "has a GPU model, but no number of GPUs");
    require(
        gpusByNode.values().stream().mapToLong(count -> count).sum() <= gpus,
        "has more GPUs on its nodes than in all");
  }

  private void require(boolean holds, String rule) {
    if (!holds) {
      throw new IllegalArgumentException("window " + id + " " + rule);
    }
  }

  /** Returns a builder of a window for nobody. Give it nodes or a number of GPUs. */
  public static Builder builder(String id, Instant from, Instant until) {
    return new Builder(id, from, until);
  }

  /** Returns a builder that starts from this window. */
  public Builder toBuilder() {
    Builder builder = builder(id, from, until).nodes(nodes).gpusByNode(gpusByNode);
    builder.gpus = gpus;
    builder.gpuModel = gpuModel;
    builder.queue = queue;
    return builder;
  }

  /** Returns the id, unique among a scheduler's windows. */
  public String id() {
    return id;
  }

  /** Returns when it begins. */
  public Instant from() {
    return from;
  }

  /** Returns when it ends. */
  public Instant until() {
    return until;
  }

  /** Returns the names of the nodes that it takes whole, sorted. */
  public Set<String> nodes() {
    return nodes;
  }

  /** Returns the number of GPUs that it takes, or 0 if it names nodes. */
  public int gpus() {
    return gpus;
  }

  /** Returns the model that those GPUs must have. */
  public Optional<String> gpuModel() {
    return gpuModel;
  }

  /**
   * Returns how many of those GPUs are on which node. The scheduler chooses them, and chooses again
   * for those that fail.
   */
  public Map<String, Integer> gpusByNode() {
    return gpusByNode;
  }

  /** Returns the queue whose work may run in it, with that of the queues below. */
  public Optional<String> queue() {
    return queue;
  }

  private List<Object> fields() {
    return List.of(id, from, until, queue, gpus, gpuModel, nodes, gpusByNode);
  }

  @Override
  public boolean equals(@Nullable Object other) {
    return this == other || (other instanceof Window that && fields().equals(that.fields()));
  }

  @Override
  public int hashCode() {
    return id.hashCode();
  }

  @Override
  public String toString() {
    return "Window[%s, %s from %s until %s, for %s]"
        .formatted(id, gpus == 0 ? nodes : gpus + " GPUs", from, until, queue.orElse("nobody"));
  }

  /** Builds a {@link Window}. Not thread-safe. */
  public static final class Builder {
    private final String id;
    private final Instant from;
    private final Instant until;
    private List<String> nodes = List.of();
    private int gpus;
    private Optional<String> gpuModel = Optional.empty();
    private Map<String, Integer> gpusByNode = Map.of();
    private Optional<String> queue = Optional.empty();

    private Builder(String id, Instant from, Instant until) {
      this.id = Checks.name("window id", id);
      this.from = Checks.instant("from", from);
      this.until = Checks.instant("until", until);
    }

    /** Sets {@link Window#nodes()}. */
    public Builder nodes(String... names) {
      return nodes(List.of(names));
    }

    /** Sets {@link Window#nodes()}. */
    public Builder nodes(Collection<String> names) {
      nodes = names.stream().map(name -> Checks.name("node name", name)).toList();
      return this;
    }

    /** Sets {@link Window#gpus()}. */
    public Builder gpus(int count) {
      gpus = Checks.range("the GPUs of window " + id, count, 1, Integer.MAX_VALUE);
      return this;
    }

    /** Sets {@link Window#gpuModel()}. */
    public Builder gpuModel(String model) {
      gpuModel = Optional.of(Checks.name("GPU model", model));
      return this;
    }

    /** Sets {@link Window#gpusByNode()}. The scheduler keeps those that suit, and adds the rest. */
    public Builder gpusByNode(Map<String, Integer> counts) {
      counts.forEach((node, count) -> Checks.range("the GPUs on " + node, count, 1, Node.MAX_GPUS));
      gpusByNode = Map.copyOf(counts);
      return this;
    }

    /** Sets {@link Window#queue()}. */
    public Builder queue(String path) {
      queue = Optional.of(QueueTree.normalize(path));
      return this;
    }

    /**
     * Returns the window.
     *
     * @throws IllegalArgumentException if it has no length, or has both nodes and GPUs or neither
     */
    public Window build() {
      return new Window(this);
    }
  }
}

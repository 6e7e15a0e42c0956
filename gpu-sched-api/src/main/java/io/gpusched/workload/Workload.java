package io.gpusched.workload;

import static java.util.Objects.requireNonNull;

import io.gpusched.check.Checks;
import io.gpusched.policy.DevicePolicy;
import io.gpusched.policy.NodePolicy;
import io.gpusched.policy.Policy;
import io.gpusched.queue.QueueTree;
import io.gpusched.request.Request;
import io.gpusched.resource.Resources;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * Replicas that start together or not at all, and are preempted together. If it is elastic, that
 * holds for its minimum. Immutable.
 *
 * <p>A larger priority wins.
 */
public final class Workload {
  /** The most replicas that a workload may have. */
  public static final int MAX_REPLICAS = 100_000;

  private final String id;
  private final String queue;
  private final Optional<String> user;
  private final int priority;
  private final boolean preemptible;
  private final boolean mayPreempt;
  private final boolean preemptedBefore;
  private final boolean movable;
  private final boolean elastic;
  private final Optional<Duration> timeLimit;
  private final List<ReplicaGroup> groups;
  private final List<Request> replicas;
  private final Constraints constraints;
  private final Optional<NodePolicy> nodePolicy;
  private final Optional<DevicePolicy> devicePolicy;
  private final Map<String, String> labels;

  private Workload(Builder builder) {
    id = builder.id;
    queue = builder.queue;
    user = builder.user;
    priority = builder.priority;
    preemptible = builder.preemptible;
    mayPreempt = builder.mayPreempt;
    preemptedBefore = builder.preemptedBefore;
    timeLimit = builder.timeLimit;
    groups = List.copyOf(builder.groups);
    movable = builder.movable;
    elastic = builder.isElastic();
    replicas =
        groups.size() == 1
            ? Collections.nCopies(groups.get(0).count(), groups.get(0).request())
            : new Replicas(groups);
    constraints = builder.constraints;
    nodePolicy = builder.nodePolicy;
    devicePolicy = builder.devicePolicy;
    labels = Checks.sortedCopy(builder.labels);
    if (groups.isEmpty()) {
      throw new IllegalArgumentException("workload " + id + " has no replicas");
    }
    if (replicas().size() > 1) {
      Checks.about("the replicas of workload " + id, this::resources);
    }
  }

  /** Returns a workload of one replica, with every default. */
  public static Workload of(String id, Request request) {
    return builder(id).replica(request).build();
  }

  /** Returns a builder of a preemptible workload of priority 0 in the queue {@code default}. */
  public static Builder builder(String id) {
    return new Builder().id(id);
  }

  /** Returns a builder that starts from this workload. */
  public Builder toBuilder() {
    Builder builder = builder(id).priority(priority).constraints(constraints);
    builder.queue = queue;
    builder.user = user;
    builder.preemptible = preemptible;
    builder.mayPreempt = mayPreempt;
    builder.preemptedBefore = preemptedBefore;
    builder.movable = movable;
    builder.timeLimit = timeLimit;
    builder.groups.addAll(groups);
    builder.nodePolicy = nodePolicy;
    builder.devicePolicy = devicePolicy;
    builder.labels.putAll(labels);
    return builder;
  }

  /** Returns the id, unique among the workloads that wait or run. */
  public String id() {
    return id;
  }

  /** Returns the path of its leaf queue, such as {@code research.vision}, without {@code root.}. */
  public String queue() {
    return queue;
  }

  /** Returns whose it is. The workloads of a queue that name no one count as one user's. */
  public Optional<String> user() {
    return user;
  }

  /** Returns the priority. The larger wins. */
  public int priority() {
    return priority;
  }

  /** Returns whether others may preempt it. */
  public boolean isPreemptible() {
    return preemptible;
  }

  /** Returns whether it may preempt others. */
  public boolean mayPreempt() {
    return mayPreempt;
  }

  /**
   * Returns whether the host says that it has been a victim before, which narrows whom it may take
   * and so ends cycles of preemption. A scheduler also remembers its own victims by id.
   */
  public boolean wasPreemptedBefore() {
    return preemptedBefore;
  }

  /**
   * Returns whether it may be restarted in other room, so that scattered free GPUs come together.
   */
  public boolean isMovable() {
    return movable;
  }

  /** Returns whether one of its groups can run with fewer than all its replicas. */
  public boolean isElastic() {
    return elastic;
  }

  /** Returns how long after its start the host ends it. Work with a limit may backfill. */
  public Optional<Duration> timeLimit() {
    return timeLimit;
  }

  /** Returns each replica's request, by replica number from 0. */
  public List<Request> replicas() {
    return replicas;
  }

  /** Returns the replicas as groups of equal ones, in order. 512 equal workers are one group. */
  public List<ReplicaGroup> replicaGroups() {
    return groups;
  }

  /** Returns the position in {@link #replicaGroups()} of the group that a replica is in. */
  public int groupIndexOf(int replica) {
    return Replicas.indexOfGroup(groups, replica);
  }

  /** Returns whether a replica is within its group's minimum, as all are unless it is elastic. */
  public boolean needs(int replica) {
    ReplicaGroup group = groups.get(groupIndexOf(replica));
    return replica < group.first() + group.min();
  }

  /** Returns what all replicas need together, besides GPUs. */
  public Resources resources() {
    Resources total = Resources.none();
    for (ReplicaGroup group : groups) {
      total = total.plus(group.request().resources().times(group.count()));
    }
    return total;
  }

  /** Returns the sum of {@link Request#gpuMillis()} over the replicas. */
  public long gpuMillis() {
    return groups.stream().mapToLong(group -> group.count() * group.request().gpuMillis()).sum();
  }

  /** Returns where the replicas may go. */
  public Constraints constraints() {
    return constraints;
  }

  /** Returns the policy that ranks nodes for this workload, in place of the scheduler's. */
  public Optional<NodePolicy> nodePolicy() {
    return nodePolicy;
  }

  /** Returns the policy that ranks devices for this workload, in place of the scheduler's. */
  public Optional<DevicePolicy> devicePolicy() {
    return devicePolicy;
  }

  /** Returns the host's own notes, for its policies and hooks. The library does not read them. */
  public Map<String, String> labels() {
    return labels;
  }

  private List<Object> fields() {
    return List.of(
        id,
        queue,
        user,
        priority,
        preemptible,
        mayPreempt,
        preemptedBefore,
        movable,
        timeLimit,
        groups,
        constraints,
        nodePolicy,
        devicePolicy,
        labels);
  }

  @Override
  public boolean equals(@Nullable Object other) {
    return this == other || (other instanceof Workload that && fields().equals(that.fields()));
  }

  @Override
  public int hashCode() {
    return id.hashCode();
  }

  @Override
  public String toString() {
    return "Workload[%s, queue %s, priority %d, %d of %s%s]"
        .formatted(
            id,
            queue,
            priority,
            replicas().size(),
            groups.stream().map(ReplicaGroup::request).distinct().toList(),
            timeLimit.map(limit -> ", limit " + limit).orElse(""));
  }

  /** Builds a {@link Workload}. Not thread-safe. */
  public static final class Builder {
    private String id = "";
    private String queue = "default";
    private Optional<String> user = Optional.empty();
    private int priority;
    private boolean preemptible = true;
    private boolean mayPreempt = true;
    private boolean preemptedBefore;
    private boolean movable;
    private Optional<Duration> timeLimit = Optional.empty();
    private final List<ReplicaGroup> groups = new ArrayList<>(1);
    private Constraints constraints = Constraints.none();
    private Optional<NodePolicy> nodePolicy = Optional.empty();
    private Optional<DevicePolicy> devicePolicy = Optional.empty();
    private final Map<String, String> labels = new HashMap<>();

    private Builder() {}

    /** Sets {@link Workload#id()}. */
    public Builder id(String id) {
      this.id = Checks.name("workload id", id);
      return this;
    }

    /** Sets {@link Workload#queue()}. {@code root.} may lead. */
    public Builder queue(String path) {
      queue = QueueTree.normalize(path);
      return this;
    }

    /** Sets {@link Workload#user()}. */
    public Builder user(String user) {
      this.user = Optional.of(Checks.name("user", user));
      return this;
    }

    /** Sets {@link Workload#priority()}. */
    public Builder priority(int priority) {
      this.priority = priority;
      return this;
    }

    /** Sets {@link Workload#isPreemptible()}. The default is true. */
    public Builder preemptible(boolean preemptible) {
      this.preemptible = preemptible;
      return this;
    }

    /** Sets {@link Workload#mayPreempt()}. The default is true. */
    public Builder mayPreempt(boolean mayPreempt) {
      this.mayPreempt = mayPreempt;
      return this;
    }

    /** Sets {@link Workload#wasPreemptedBefore()}. */
    public Builder preemptedBefore(boolean preemptedBefore) {
      this.preemptedBefore = preemptedBefore;
      return this;
    }

    /** Sets {@link Workload#isMovable()}. The default is false, since a move restarts the work. */
    public Builder movable(boolean movable) {
      this.movable = movable;
      return this;
    }

    /** Sets {@link Workload#timeLimit()}. */
    public Builder timeLimit(Duration limit) {
      timeLimit = Optional.of(Checks.positiveDuration("timeLimit", limit));
      return this;
    }

    /** Clears {@link Workload#timeLimit()}. */
    public Builder noTimeLimit() {
      timeLimit = Optional.empty();
      return this;
    }

    /** Adds one replica. */
    public Builder replica(Request request) {
      return replicas(1, request);
    }

    /** Adds {@code count} equal replicas. */
    public Builder replicas(int count, Request request) {
      return elasticReplicas(count, count, request);
    }

    /** Adds equal replicas of which any number from {@code min} to {@code max} may run. */
    public Builder elasticReplicas(int min, int max, Request request) {
      return elasticReplicas(min, max, 1, request);
    }

    /** Like {@link #elasticReplicas(int, int, Request)}, where the number changes in steps. */
    public Builder elasticReplicas(int min, int max, int step, Request request) {
      requireNonNull(request, "request");
      Checks.range("replicas", max, 1, MAX_REPLICAS);
      if (min < 1 || min > max) {
        throw Checks.invalid("the minimum of replicas", "from 1 to their maximum of " + max, min);
      }
      if (step < 1 || (max - min) % step != 0) {
        throw Checks.invalid(
            "the step of replicas", "one that leads from " + min + " to " + max, step);
      }
      int first = Replicas.count(groups);
      Checks.range("replicas", first + max, 1, MAX_REPLICAS);
      ReplicaGroup last = first == 0 ? null : groups.get(groups.size() - 1);
      // Replicas that always run can join the minimum of the equal ones that follow them.
      int joined =
          last != null && !last.isElastic() && last.request().equals(request)
              ? groups.remove(groups.size() - 1).count()
              : 0;
      groups.add(new ReplicaGroup(request, first - joined, min + joined, max + joined, step));
      return this;
    }

    private boolean isElastic() {
      for (ReplicaGroup group : groups) {
        if (group.isElastic()) {
          return true;
        }
      }
      return false;
    }

    /** Replaces the replicas. */
    public Builder replicas(List<Request> requests) {
      groups.clear();
      requests.forEach(this::replica);
      return this;
    }

    /** Sets {@link Workload#constraints()}. */
    public Builder constraints(Constraints constraints) {
      this.constraints = requireNonNull(constraints, "constraints");
      return this;
    }

    /** Sets both {@link Workload#nodePolicy()} and {@link Workload#devicePolicy()}. */
    public Builder policy(Policy policy) {
      return nodePolicy(policy).devicePolicy(policy);
    }

    /** Sets {@link Workload#nodePolicy()}. */
    public Builder nodePolicy(NodePolicy policy) {
      nodePolicy = Optional.of(policy);
      return this;
    }

    /** Sets {@link Workload#devicePolicy()}. */
    public Builder devicePolicy(DevicePolicy policy) {
      devicePolicy = Optional.of(policy);
      return this;
    }

    /** Adds to {@link Workload#labels()}. */
    public Builder label(String key, String value) {
      labels.put(Checks.name("label key", key), requireNonNull(value, "label value"));
      return this;
    }

    /**
     * Returns the workload.
     *
     * @throws IllegalArgumentException if it has no replica, or its total does not fit in 64 bits
     */
    public Workload build() {
      return new Workload(this);
    }
  }
}

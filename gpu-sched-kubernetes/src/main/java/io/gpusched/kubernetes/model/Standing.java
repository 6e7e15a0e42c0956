package io.gpusched.kubernetes.model;

import static java.util.Objects.requireNonNullElse;

import io.fabric8.kubernetes.api.model.PodSpec;
import io.gpusched.queue.QueueTree;
import io.gpusched.workload.Workload;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** A pod's rights against other pods. */
public record Standing(
    String queue, int priority, boolean preemptible, boolean mayPreempt, @Nullable Duration limit) {

  /** Of pods that we count and never touch. No label can name this queue. */
  public static final Standing OUTSIDER = new Standing("(other schedulers)", 0, false, false, null);

  /** The label that names a queue, on a pod or on its namespace. */
  public static final String QUEUE_LABEL = "gpu-sched.io/queue";

  static Standing of(PodSpec spec, Marks marks, Consumer<String> obstacles) {
    String queue = "default";
    boolean preemptible = true;
    try {
      preemptible = marks.flag("gpu-sched.io/preemptible", true);
      queue = marks.get(QUEUE_LABEL).isEmpty() ? queue : queue(marks.get(QUEUE_LABEL));
    } catch (IllegalArgumentException e) {
      obstacles.accept(String.valueOf(e.getMessage()));
    }
    long deadline = requireNonNullElse(spec.getActiveDeadlineSeconds(), 0L);
    return new Standing(
        queue,
        requireNonNullElse(spec.getPriority(), 0),
        preemptible,
        !"Never".equals(spec.getPreemptionPolicy()),
        deadline > 0 && deadline <= Integer.MAX_VALUE ? Duration.ofSeconds(deadline) : null);
  }

  /**
   * Returns the path that a label gives.
   *
   * @throws IllegalArgumentException if it is none
   */
  public static String queue(String label) {
    try {
      return QueueTree.normalize(label);
    } catch (IllegalArgumentException e) {
      throw new IllegalArgumentException(
          "The label " + QUEUE_LABEL + " is wrong: " + e.getMessage() + ".", e);
    }
  }

  public Standing inQueue(String other) {
    return new Standing(other, priority, preemptible, mayPreempt, limit);
  }

  /** Returns the standing of a gang that has this member and another. */
  Standing with(Standing other) {
    return new Standing(
        queue,
        Math.max(priority, other.priority),
        preemptible && other.preemptible,
        mayPreempt && other.mayPreempt,
        limit == null || other.limit == null ? null : Collections.max(List.of(limit, other.limit)));
  }

  /** Returns a builder of the workload that pods of these standings make together. */
  public static Workload.Builder workload(String id, List<Standing> members) {
    Standing all = members.stream().reduce(Standing::with).orElseThrow();
    Workload.Builder workload =
        Workload.builder(id)
            .queue(all.queue)
            .priority(all.priority)
            .preemptible(all.preemptible)
            .mayPreempt(all.mayPreempt);
    return all.limit == null ? workload : workload.timeLimit(all.limit);
  }
}

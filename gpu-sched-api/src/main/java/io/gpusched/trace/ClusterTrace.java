package io.gpusched.trace;

import static java.util.Objects.requireNonNull;

import io.gpusched.cluster.Node;
import io.gpusched.queue.QueueTree;
import io.gpusched.workload.Workload;
import java.util.HashSet;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** A cluster and the jobs that come to it: the input of a replay. Immutable. */
public final class ClusterTrace {
  private final List<Node> nodes;
  private final QueueTree queues;
  private final List<TraceJob> jobs;

  private ClusterTrace(List<Node> nodes, QueueTree queues, List<TraceJob> jobs) {
    this.nodes = List.copyOf(nodes);
    this.queues = requireNonNull(queues, "queues");
    this.jobs = List.copyOf(jobs);
    requireDistinct("node", this.nodes, Node::name);
    requireDistinct("workload", this.jobs, job -> job.workload().id());
    for (TraceJob job : this.jobs) {
      Workload workload = job.workload();
      if (!queues.accepts(workload.queue())) {
        throw new IllegalArgumentException(
            "workload %s: queue %s is not a leaf of the tree"
                .formatted(workload.id(), workload.queue()));
      }
    }
  }

  private static <T> void requireDistinct(String kind, List<T> items, Function<T, String> name) {
    Set<String> seen = new HashSet<>();
    for (T item : items) {
      if (!seen.add(name.apply(item))) {
        throw new IllegalArgumentException(kind + " " + name.apply(item) + " is listed twice");
      }
    }
  }

  /**
   * Returns a trace that leaves the scheduler's queues as they were configured.
   *
   * @throws IllegalArgumentException if two nodes or two jobs share a name
   */
  public static ClusterTrace of(List<Node> nodes, List<TraceJob> jobs) {
    return of(nodes, QueueTree.automatic(), jobs);
  }

  /**
   * Returns a trace with its own queues.
   *
   * @throws IllegalArgumentException if two nodes or two jobs share a name, or a job's queue is not
   *     a leaf
   */
  public static ClusterTrace of(List<Node> nodes, QueueTree queues, List<TraceJob> jobs) {
    return new ClusterTrace(nodes, queues, jobs);
  }

  /** Returns the nodes, in the order in which the scheduler gets them. */
  public List<Node> nodes() {
    return nodes;
  }

  /** Returns the queues. */
  public QueueTree queues() {
    return queues;
  }

  /** Returns the jobs. Their order breaks ties in time, and is the order of a fill. */
  public List<TraceJob> jobs() {
    return jobs;
  }

  /** Returns the number of devices on all nodes. */
  public long gpus() {
    return nodes.stream().mapToLong(node -> node.gpus().size()).sum();
  }

  @Override
  public boolean equals(@Nullable Object other) {
    return other instanceof ClusterTrace that
        && nodes.equals(that.nodes)
        && queues.equals(that.queues)
        && jobs.equals(that.jobs);
  }

  @Override
  public int hashCode() {
    return Objects.hash(nodes, queues, jobs);
  }

  @Override
  public String toString() {
    return "Trace[%d nodes, %d GPUs, %d jobs]".formatted(nodes.size(), gpus(), jobs.size());
  }
}

package io.gpusched.testkit;

import io.gpusched.cluster.Node;
import io.gpusched.queue.QueueTree;
import io.gpusched.simulator.Traces;
import io.gpusched.trace.ClusterTrace;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A cluster and the jobs that come to it: the input of a {@link Simulation}. Immutable. */
public final class Trace {
  final ClusterTrace trace;
  private final List<Job> jobs;

  private Trace(ClusterTrace trace) {
    this.trace = trace;
    jobs = trace.jobs().stream().map(Job::new).toList();
  }

  /** Returns a trace with no queues of its own, as {@link ClusterTrace#of(List, List)} does. */
  public static Trace of(List<Node> nodes, List<Job> jobs) {
    return of(nodes, QueueTree.automatic(), jobs);
  }

  /** Returns a trace with queues, as {@link ClusterTrace#of(List, QueueTree, List)} does. */
  public static Trace of(List<Node> nodes, QueueTree queues, List<Job> jobs) {
    return new Trace(ClusterTrace.of(nodes, queues, jobs.stream().map(job -> job.job).toList()));
  }

  /** Returns three made-up days of a busy cluster, as {@link Traces#generate} does. */
  public static Trace generate(int nodes, long seed) {
    return new Trace(Traces.generate(nodes, seed));
  }

  /** Returns this trace with another GPU demand, as {@link Traces#inflate} does. */
  public Trace inflate(double ratio, long seed) {
    return new Trace(Traces.inflate(trace, ratio, seed));
  }

  /** Returns the jobs. Their order breaks ties in time, and is the order of a fill. */
  public List<Job> jobs() {
    return jobs;
  }

  /** Returns the nodes, in the order in which the scheduler gets them. */
  public List<Node> nodes() {
    return trace.nodes();
  }

  /** Returns the queues. */
  public QueueTree queues() {
    return trace.queues();
  }

  /** Returns the number of devices on all nodes. */
  public long gpus() {
    return trace.gpus();
  }

  @Override
  public boolean equals(@Nullable Object other) {
    return other instanceof Trace that && trace.equals(that.trace);
  }

  @Override
  public int hashCode() {
    return trace.hashCode();
  }

  @Override
  public String toString() {
    return trace.toString();
  }
}

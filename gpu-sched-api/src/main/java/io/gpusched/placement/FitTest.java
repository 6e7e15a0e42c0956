package io.gpusched.placement;

import io.gpusched.cluster.Node;
import io.gpusched.workload.Workload;
import java.util.List;

/**
 * The host's own test of a replica on a node, for rules that depend on what else is there, such as
 * ports. It runs after the library's own test has passed, in placement and in the search for
 * victims alike.
 *
 * <p>It must give the same answer for the same context, must not turn from true to false when a
 * neighbour leaves, and must not call back into the scheduler.
 */
@FunctionalInterface
public interface FitTest {
  /** Returns whether the replica may go on the node. */
  boolean fits(Context context);

  /**
   * Returns a value that is equal for waiting workloads that this test treats alike. Of those that
   * also ask for the same, the scheduler tries only the first. By default no two are alike, and
   * neither is a workload for which this throws.
   */
  default Object equivalenceKey(Workload workload) {
    return workload.id();
  }

  /**
   * Breaks ties between nodes that fit and that the policy scores alike: the lowest wins. 0 means
   * that no node would be better, and spares a look at the others.
   */
  default double penalty(Context context) {
    return 0;
  }

  /**
   * What a fit test sees. Valid only during the call. Only the library implements this interface.
   */
  interface Context {
    /** Returns the workload to be placed. */
    Workload workload();

    /** Returns the replica's number. */
    int replica();

    /** Returns the node. */
    Node node();

    /**
     * Returns the replicas that the node would hold besides: running, stopping and reserved ones,
     * and those of this workload placed so far. Victims under consideration are left out.
     */
    List<Neighbor> neighbors();

    /**
     * Returns the replicas, on any node, that the host has yet to hear of: those that have started
     * in this round, and then those of this search. A rule that reaches past the node adds them to
     * the work that the host knows, and the host calls {@code reconsiderWorkload} when that
     * changes.
     */
    List<Neighbor> unannounced();
  }

  /** Another replica. Only the library implements this interface. */
  interface Neighbor {
    /** Returns its workload. */
    Workload workload();

    /** Returns its number in that workload. */
    int replica();

    /** Returns its node. */
    Node node();
  }
}

package io.gpusched.core.placement;

import static java.util.Objects.requireNonNull;

import io.gpusched.core.ledger.Booking;
import io.gpusched.core.ledger.Demand;
import io.gpusched.core.ledger.DeviceChoice;
import io.gpusched.core.ledger.NodeState;
import io.gpusched.core.ranking.Ranking;
import io.gpusched.core.ranking.Scan;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * A way to choose among the nodes and devices that fit.
 *
 * @param index finds what a scan with {@code nodes} would find, or is null if there is none
 * @param linked whether several devices come from one link group where one has room
 */
public record Strategy(
    NodeScore nodes, @Nullable Ranking index, DeviceScore devices, boolean linked) {
  /**
   * Scopes smaller than this are scanned, since the index would mostly offer nodes outside them.
   */
  private static final int SMALL_SCOPE = 512;

  /** Scores a node for a replica. */
  @FunctionalInterface
  interface NodeScore {
    double of(NodeState node, Demand demand, int replica);
  }

  /** Gives the scores of a node's devices for a replica. */
  @FunctionalInterface
  interface DeviceScore {
    DeviceChoice.Scorer on(NodeState node, Demand demand, int replica);
  }

  @Nullable NodeState bestNode(Demand demand, int replica, Scope scope, Predicate<NodeState> fits) {
    if (index != null && scope.isWholeCluster()) {
      return index.best(demand.shape(replica), fits);
    }
    if (index != null && scope.nodes().size() >= SMALL_SCOPE) {
      return index.best(demand.shape(replica), node -> scope.contains(node) && fits.test(node));
    }
    return Scan.best(scope.nodes(), fits, node -> nodes.of(node, demand, replica));
  }

  /** Returns a tentative booking on the best devices of a node that has room. */
  public Booking booking(NodeState node, Demand demand, int replica) {
    int[][] chosen =
        DeviceChoice.choose(node, demand.shape(replica), devices.on(node, demand, replica), linked);
    return new Booking(node, demand, replica, requireNonNull(chosen));
  }
}

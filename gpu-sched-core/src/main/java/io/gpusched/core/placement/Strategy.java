package io.gpusched.core.placement;

import static java.util.Objects.requireNonNull;

import io.gpusched.core.ledger.Booking;
import io.gpusched.core.ledger.Demand;
import io.gpusched.core.ledger.DeviceChoice;
import io.gpusched.core.ledger.Domain;
import io.gpusched.core.ledger.NodeState;
import io.gpusched.core.ranking.Ranking;
import io.gpusched.core.ranking.Scan;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * A way to choose among the nodes and devices that fit.
 *
 * @param index finds what a scan with {@code nodes} would find, or is null if there is none
 * @param linked whether several devices come from one link group, on any node where one has room
 */
public record Strategy(
    NodeScore nodes, @Nullable Ranking index, DeviceScore devices, boolean linked) {
  /** A smaller domain is scanned if the index would mostly offer nodes outside it. */
  private static final int LARGE_DOMAIN = 512;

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

  @Nullable NodeState bestNode(
      Demand demand, int replica, Domain domain, int clusterSize, Predicate<NodeState> fits) {
    if (index != null && domain.size() == clusterSize) {
      return index.best(demand.shape(replica), fits);
    }
    if (index != null && domain.size() >= Math.min(LARGE_DOMAIN, clusterSize / 4)) {
      return index.best(demand.shape(replica), node -> domain.contains(node) && fits.test(node));
    }
    return Scan.best(domain.nodes(), fits, node -> nodes.of(node, demand, replica));
  }

  /** Returns a tentative booking on the best devices of a node that has room. */
  public Booking booking(NodeState node, Demand demand, int replica) {
    int[][] chosen =
        DeviceChoice.choose(node, demand.shape(replica), devices.on(node, demand, replica), linked);
    return new Booking(node, demand, replica, requireNonNull(chosen));
  }
}

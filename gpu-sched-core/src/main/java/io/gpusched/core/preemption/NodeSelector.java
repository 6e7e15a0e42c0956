package io.gpusched.core.preemption;

import io.gpusched.core.ledger.Booking;
import io.gpusched.core.ledger.Demand;
import io.gpusched.core.ledger.Domain;
import io.gpusched.core.ledger.Fit;
import io.gpusched.core.ledger.Holding;
import io.gpusched.core.ledger.Ledger;
import io.gpusched.core.ledger.NodeState;
import io.gpusched.core.ledger.NodeTable;
import io.gpusched.core.ledger.Room;
import io.gpusched.core.ledger.Windows;
import io.gpusched.workload.Constraints;
import org.jspecify.annotations.Nullable;

/**
 * The constraints of a workload that depend only on a node's definition, and its limit of replicas
 * on one node. Workloads with equal selectors can use the same nodes.
 *
 * @param usesDevices whether the GPU models in the constraints apply
 * @param group the anti-affinity group, if it may have members that run already
 */
public record NodeSelector(
    Constraints constraints, boolean usesDevices, @Nullable String group, Windows.Met windows) {
  /** The selector that every node which takes work matches. */
  public static final NodeSelector ANY =
      new NodeSelector(Constraints.none(), false, null, Windows.Met.NONE);

  /** Returns the selector for those replicas of a workload that need some room. */
  public static NodeSelector of(Demand demand, Room replica, Ledger ledger) {
    Constraints all = demand.workload().constraints();
    return new NodeSelector(
        withoutGroupName(all),
        replica.usesDevices() && !all.gpuModels().isEmpty(),
        ledger.demands().sharedGroupOf(demand.workload()),
        ledger.windows().metBy(demand));
  }

  /** The name of a group that is one workload's alone would only keep equal constraints apart. */
  public static Constraints withoutGroupName(Constraints all) {
    return all.group().isEmpty() ? all : all.toBuilder().group("any").build();
  }

  /** Returns whether a node suits. It runs the workload's node filter. */
  public boolean matches(NodeState node) {
    return (!usesDevices || hasModel(node))
        && !windows.close(node)
        && Fit.fixedObstacle(node, constraints) == null;
  }

  /** Returns a small domain that holds all the nodes that suit. */
  public Domain domainIn(NodeTable nodes) {
    Domain labelled = nodes.withLabels(constraints.nodeLabels());
    if (!usesDevices || constraints.gpuModels().size() > 1) {
      return labelled;
    }
    Domain ofModel = nodes.withModel(constraints.gpuModels().iterator().next());
    return ofModel.size() < labelled.size() ? ofModel : labelled;
  }

  /** Returns a number of replicas that some room on one node cannot pass. */
  public int mostCopies(Room room, Room replica) {
    return Math.min(room.mostCopiesOf(replica), constraints.maxPerNode().orElse(Integer.MAX_VALUE));
  }

  /** Returns whether a node is of a kind that suits. It runs no user code. */
  public boolean mayMatch(NodeState node) {
    return (!usesDevices || hasModel(node))
        && !windows.close(node)
        && node.node().labels().entrySet().containsAll(constraints.nodeLabels().entrySet());
  }

  /** Returns false if it can use none of the nodes that a holding is on. */
  public boolean mayMatchAny(Holding holding) {
    for (Booking booking : holding.bookings()) {
      if (mayMatch(booking.node())) {
        return true;
      }
    }
    return false;
  }

  private boolean hasModel(NodeState node) {
    for (int device = 0; device < node.deviceCount(); device++) {
      if (constraints.gpuModels().contains(node.gpu(device).model().orElse(""))) {
        return true;
      }
    }
    return false;
  }
}

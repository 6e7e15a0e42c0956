package io.gpusched.core.scheduler;

import io.gpusched.cluster.Gpu;
import io.gpusched.cluster.Node;
import io.gpusched.core.ledger.Booking;
import io.gpusched.core.ledger.Grant;
import io.gpusched.core.ledger.Holding;
import io.gpusched.core.ledger.NodeState;
import java.time.Instant;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Tells the host which workloads have lost a node or a device. */
final class Losses {
  private Losses() {}

  /** Reports every grant on a node that is about to be removed. */
  static void reportRemoval(NodeState node, Instant now, Outbox outbox) {
    grantsOn(node)
        .forEach(
            grant ->
                outbox.add(new Decisions.Lost(now, grant.allocation(), node.name(), List.of())));
  }

  /**
   * Reports the grants on a node whose devices are missing or unhealthy.
   *
   * @param before the node as it was, whose faults are known already, or null if it was unknown
   */
  static void reportChange(NodeState node, @Nullable Node before, Instant now, Outbox outbox) {
    grantsOn(node).forEach(grant -> report(grant, node.node(), before, now, outbox));
  }

  /** Reports the devices of a restored grant that its known nodes lack, or have as unhealthy. */
  static void reportRestored(Grant grant, Instant now, Outbox outbox) {
    grant.bookings().stream()
        .map(Booking::node)
        .distinct()
        .filter(NodeState::isPresent)
        .forEach(node -> report(grant, node.node(), null, now, outbox));
  }

  private static void report(
      Grant grant, Node node, @Nullable Node before, Instant now, Outbox outbox) {
    List<String> lost =
        grant.allocation().assignments().stream()
            .filter(assignment -> assignment.node().equals(node.name()))
            .flatMap(assignment -> assignment.gpuIds().stream())
            .distinct()
            .filter(id -> !works(node, id) && (before == null || works(before, id)))
            .toList();
    if (!lost.isEmpty()) {
      outbox.add(new Decisions.Lost(now, grant.allocation(), node.name(), lost));
    }
  }

  private static boolean works(Node node, String gpuId) {
    return node.gpu(gpuId).filter(Gpu::isHealthy).isPresent();
  }

  private static Stream<Grant> grantsOn(NodeState node) {
    return node.bookings().stream()
        .map(Booking::owner)
        .filter(Grant.class::isInstance)
        .map(Grant.class::cast)
        .distinct()
        .sorted(Holding.OLDEST_FIRST);
  }
}

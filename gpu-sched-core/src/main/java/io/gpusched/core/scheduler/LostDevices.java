package io.gpusched.core.scheduler;

import com.google.common.collect.Streams;
import io.gpusched.cluster.Gpu;
import io.gpusched.cluster.Node;
import io.gpusched.core.ledger.AllocationState;
import io.gpusched.core.ledger.Booking;
import io.gpusched.core.ledger.Holding;
import io.gpusched.core.ledger.NodeState;
import io.gpusched.decision.Decisions;
import io.gpusched.scheduler.Decision;
import io.gpusched.workload.Allocation;
import java.time.Instant;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Works out which workloads have lost a node or a device. */
final class LostDevices {
  private LostDevices() {}

  /** Returns a decision for every allocation on a node that is about to be removed. */
  static Stream<Decision> onRemoval(NodeState node, Instant now) {
    return allocationsOn(node).map(hit -> new Decisions.Lost(now, hit, node.name(), List.of()));
  }

  /**
   * Returns one for each allocation on a node whose devices are missing or unhealthy.
   *
   * @param before the node as it was, whose faults are known already, or null if it was unknown
   */
  static Stream<Decision> afterChange(NodeState node, @Nullable Node before, Instant now) {
    return allocationsOn(node).flatMap(hit -> lostOn(node.node(), hit, before, now));
  }

  /**
   * Returns one for each known node that lacks a restored allocation's devices, or their health.
   */
  static Stream<Decision> afterRestore(AllocationState restored, Instant now) {
    return Streams.stream(restored.allBookings())
        .map(Booking::node)
        .distinct()
        .filter(NodeState::isPresent)
        .flatMap(node -> lostOn(node.node(), restored.whole(), null, now));
  }

  private static Stream<Decision> lostOn(
      Node node, Allocation allocation, @Nullable Node before, Instant now) {
    List<String> lost =
        allocation.assignments().stream()
            .filter(assignment -> assignment.node().equals(node.name()))
            .flatMap(assignment -> assignment.gpuIds().stream())
            .distinct()
            .filter(id -> !works(node, id) && (before == null || works(before, id)))
            .toList();
    return lost.isEmpty()
        ? Stream.empty()
        : Stream.of(new Decisions.Lost(now, allocation, node.name(), lost));
  }

  private static boolean works(Node node, String gpuId) {
    return node.gpu(gpuId).filter(Gpu::isHealthy).isPresent();
  }

  private static Stream<Allocation> allocationsOn(NodeState node) {
    return node.bookings().stream()
        .map(Booking::owner)
        .filter(AllocationState.class::isInstance)
        .map(owner -> ((AllocationState) owner).base())
        .distinct()
        .sorted(Holding.OLDEST_FIRST)
        .map(AllocationState::whole);
  }
}

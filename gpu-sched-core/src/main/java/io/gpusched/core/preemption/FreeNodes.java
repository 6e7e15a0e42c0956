package io.gpusched.core.preemption;

import static java.util.Objects.requireNonNull;

import com.google.common.base.Strings;
import com.google.common.collect.Streams;
import io.gpusched.core.ledger.Booking;
import io.gpusched.core.ledger.Demand;
import io.gpusched.core.ledger.Fit;
import io.gpusched.core.ledger.Ledger;
import io.gpusched.core.ledger.NodeState;
import io.gpusched.core.ledger.RoomLevel;
import io.gpusched.core.ledger.Shape;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** The nodes that had free room for each kind of replica when a search for moves began. */
final class FreeNodes {
  /** With this many, room is not what a move lacks. */
  private static final int PLENTY = 64;

  private final Ledger ledger;
  private final Map<Shape, List<RoomLevel>> byShape = new HashMap<>();

  FreeNodes(Ledger ledger) {
    this.ledger = ledger;
  }

  boolean anyHolds(Shape shape) {
    return !holding(shape).isEmpty();
  }

  /**
   * Returns false if other nodes plainly lack room for what a booking's workload has on its node.
   * It spares most hopeless placements, which look at the whole cluster.
   */
  boolean mayTakeFromItsNode(Booking booking) {
    Shape shape = booking.shape();
    Demand work = booking.demand();
    List<RoomLevel> others = holding(shape);
    // A slice may move to another device of the same node.
    if (others.size() == PLENTY || !work.isUniform() || shape.wholeDevices() == 0) {
      return true;
    }
    NodeState node = booking.node();
    long here =
        requireNonNull(booking.owner()).bookings().stream()
            .filter(one -> one.node().equals(node))
            .count();
    String label = work.sameLabel();
    Map<String, Long> copies = new HashMap<>();
    for (RoomLevel level : others) {
      if (!level.node().equals(node)) {
        copies.merge(
            domainOf(level.node(), label),
            (long) level.room().mostCopiesOf(shape.room()),
            Long::sum);
      }
    }
    return copies.getOrDefault(domainOf(node, label), 0L) >= here
        || copies.values().stream().anyMatch(count -> count >= work.size());
  }

  private static String domainOf(NodeState node, @Nullable String label) {
    return label == null ? "" : Strings.nullToEmpty(node.domainName(label));
  }

  private List<RoomLevel> holding(Shape shape) {
    return byShape.computeIfAbsent(
        shape,
        absent ->
            Streams.stream(
                    ledger.nodes().cluster().levelsHolding(shape.room(), Need.NO_VICTIMS, false))
                .filter(level -> Fit.hasRoom(level.node(), shape))
                .limit(PLENTY)
                .toList());
  }
}

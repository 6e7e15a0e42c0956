package io.gpusched.core.placement;

import io.gpusched.cluster.Node;
import io.gpusched.core.ledger.Booking;
import io.gpusched.core.ledger.Holding;
import io.gpusched.core.ledger.NodeState;
import io.gpusched.placement.FitTest;
import io.gpusched.workload.Workload;
import java.util.Comparator;
import java.util.List;

/** A replica on a node as the host's fit test sees it. */
record FitView(NodeState state, Workload workload, int replica) implements FitTest.Context {
  private record Neighbor(Workload workload, int replica) implements FitTest.Neighbor {}

  @Override
  public Node node() {
    return state.node();
  }

  @Override
  public List<FitTest.Neighbor> neighbors() {
    return state.bookings().stream()
        .filter(Booking::counts)
        .sorted(
            Comparator.comparing(Booking::owner, Comparator.nullsLast(Holding.OLDEST_FIRST))
                .thenComparingInt(Booking::replica))
        .<FitTest.Neighbor>map(
            booking -> new Neighbor(booking.demand().workload(), booking.replica()))
        .toList();
  }
}

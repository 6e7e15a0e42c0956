package io.gpusched.core.placement;

import io.gpusched.cluster.Node;
import io.gpusched.core.ledger.Booking;
import io.gpusched.core.ledger.Holding;
import io.gpusched.core.ledger.NodeState;
import io.gpusched.core.ledger.Transaction;
import io.gpusched.placement.FitTest;
import io.gpusched.workload.Workload;
import java.util.Comparator;
import java.util.List;

/** A replica on a node as the host's fit test sees it. */
record FitView(NodeState state, Workload workload, int replica, Transaction transaction)
    implements FitTest.Context {
  private record Neighbor(Workload workload, int replica, Node node) implements FitTest.Neighbor {
    static FitTest.Neighbor of(Booking booking) {
      return new Neighbor(booking.demand().workload(), booking.replica(), booking.node().node());
    }
  }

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
        .map(Neighbor::of)
        .toList();
  }

  @Override
  public List<FitTest.Neighbor> unannounced() {
    return transaction.unannounced().map(Neighbor::of).toList();
  }
}

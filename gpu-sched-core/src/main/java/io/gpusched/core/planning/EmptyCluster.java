package io.gpusched.core.planning;

import com.google.common.collect.ImmutableSet;
import com.google.common.collect.Lists;
import io.gpusched.core.ledger.Booking;
import io.gpusched.core.ledger.Demand;
import io.gpusched.core.ledger.Ledger;
import io.gpusched.core.ledger.NodeState;
import io.gpusched.core.placement.GangPlacer;
import io.gpusched.workload.Workload;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * A ledger's nodes and queues with nothing running, to tell what can never fit. Built when first
 * asked.
 */
public final class EmptyCluster {
  private final Ledger real;
  private final Settings settings;
  private @Nullable GangPlacer placer;

  public EmptyCluster(Planner planner) {
    real = planner.ledger();
    settings = planner.settings();
  }

  /** Follows a change to a node of the real ledger. */
  public void follow(NodeState changed) {
    if (placer != null) {
      Ledger empty = placer.ledger();
      NodeState old = empty.nodes().get(changed.name());
      if (old != null && (!changed.isPresent() || old.order() != changed.order())) {
        empty.removeNode(old);
      }
      if (changed.isPresent()) {
        empty.putNode(changed.node(), changed.order());
      }
      empty.transaction().drainEvents(event -> {});
    }
  }

  /** Drops what it knows, as it must when the queues change. */
  public void clear() {
    placer = null;
  }

  /**
   * Returns the names of some nodes that could hold the workload, or null if it was shown not to
   * fit. There are none if the search ran out of budget.
   */
  public @Nullable Set<String> nodesFor(Workload workload, boolean withinQuota) {
    if (placer == null) {
      placer = settings.placerFor(new Ledger());
      placer.ledger().nodes().setTopology(real.nodes().topology());
      placer.ledger().setQueues(real.queues().tree());
      real.nodes().all().forEach(this::follow);
    }
    long cutShortBefore = placer.searchesCutShort();
    try (Demand demand = placer.ledger().demands().open(workload)) {
      List<Booking> bookings =
          withinQuota
              ? placer.probe(demand)
              : placer.place(demand, placer.strategies().roomiest(), charge -> true);
      if (bookings == null) {
        return placer.searchesCutShort() == cutShortBefore ? null : Set.of();
      }
      return ImmutableSet.copyOf(Lists.transform(bookings, booking -> booking.node().name()));
    }
  }
}

package io.gpusched.core.scheduler;

import static java.util.Objects.requireNonNull;

import io.gpusched.core.ledger.Ledger;
import io.gpusched.core.ledger.QueueState;
import io.gpusched.core.ledger.Tally;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.NavigableSet;
import java.util.PriorityQueue;
import java.util.Set;
import java.util.TreeSet;
import org.jspecify.annotations.Nullable;

/**
 * Says which of the waiters that are due to be tried comes next. At each level of the tree, queues
 * under their guarantee go first, the least satisfied leading, and then the least dominant share
 * over weight.
 */
final class ServiceOrder {
  private static final Comparator<Lane> MOST_DESERVING =
      Comparator.comparingDouble((Lane lane) -> lane.satisfaction)
          .thenComparingDouble(lane -> lane.share)
          .thenComparing(lane -> requireNonNull(lane.front), Waiter.IN_LINE);

  /** A queue that has waiters to try, with the keys that it was last sorted by. */
  private static final class Lane {
    final PriorityQueue<Waiter> waiters = new PriorityQueue<>(Waiter.IN_LINE);
    final NavigableSet<Lane> children = new TreeSet<>(MOST_DESERVING);
    final QueueState queue;
    @Nullable Waiter front;
    double satisfaction;
    double share;

    Lane(QueueState queue) {
      this.queue = queue;
    }
  }

  private final Ledger ledger;
  private final List<Waiter> arrivals = new ArrayList<>();
  private final Map<QueueState, Lane> lanes = new LinkedHashMap<>();

  ServiceOrder(Ledger ledger) {
    this.ledger = ledger;
  }

  void add(Waiter waiter) {
    if (!waiter.active) {
      waiter.active = true;
      arrivals.add(waiter);
    }
  }

  /** Takes out the next waiter, or returns null if there is none. */
  @Nullable Waiter poll() {
    while (!arrivals.isEmpty() || !lanes.isEmpty()) {
      Waiter next = lanes.isEmpty() && arrivals.size() == 1 ? arrivals.remove(0) : pollLanes();
      next.active = false;
      if (next.live) {
        return next;
      }
    }
    return null;
  }

  /** Sorts a leaf and the queues above it again, after their usage has changed. */
  void usageChanged(QueueState leaf) {
    if (!lanes.isEmpty()) {
      sort(leaf);
    }
  }

  /** Forgets the order, which may be out of date by the next round, and keeps the waiters. */
  void unsort() {
    lanes.values().forEach(lane -> arrivals.addAll(lane.waiters));
    lanes.clear();
  }

  private Waiter pollLanes() {
    Set<QueueState> leaves = new LinkedHashSet<>();
    for (Waiter waiter : arrivals) {
      leaves.add(waiter.demand.leaf());
      lane(waiter.demand.leaf()).waiters.add(waiter);
    }
    arrivals.clear();
    leaves.forEach(this::sort);
    Lane lane = lane(ledger.queues().root());
    while (!lane.children.isEmpty()) {
      lane = lane.children.first();
    }
    Waiter next = lane.waiters.remove();
    sort(lane.queue);
    return next;
  }

  private Lane lane(QueueState queue) {
    return lanes.computeIfAbsent(queue, Lane::new);
  }

  private void sort(QueueState leaf) {
    for (QueueState queue = leaf; queue != null; queue = queue.parent()) {
      Lane lane = lane(queue);
      QueueState parent = queue.parent();
      if (parent != null && lane.front != null) {
        lane(parent).children.remove(lane);
      }
      Lane first = lane.children.isEmpty() ? null : lane.children.first();
      lane.front = first == null ? lane.waiters.peek() : first.front;
      if (lane.front == null) {
        lanes.remove(queue);
      } else if (parent != null) {
        // A queue with no guarantee of its own speaks for the guarantees below it.
        lane.satisfaction =
            queue.hasGuarantee()
                ? Math.min(1, largestRatio(queue.settled(), queue.guarantee()))
                : first == null ? 1 : first.satisfaction;
        lane.share =
            largestRatio(queue.settled(), ledger.nodes().capacity().vector())
                / queue.spec().weight();
        lane(parent).children.add(lane);
      }
    }
  }

  private static double largestRatio(Tally usage, long[] bounds) {
    double largest = 0;
    for (int id = 0; id < bounds.length; id++) {
      if (bounds[id] > 0) {
        largest = Math.max(largest, (double) usage.get(id) / bounds[id]);
      }
    }
    return largest;
  }
}

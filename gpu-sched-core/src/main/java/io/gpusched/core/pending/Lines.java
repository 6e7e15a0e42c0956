package io.gpusched.core.pending;

import static java.util.Objects.requireNonNull;

import com.google.common.collect.Iterables;
import io.gpusched.core.ledger.Event;
import io.gpusched.core.ledger.Ledger;
import io.gpusched.core.ledger.NodeState;
import io.gpusched.core.ledger.QueueState;
import io.gpusched.core.ledger.ReservationState;
import io.gpusched.core.preemption.Blocker;
import io.gpusched.core.preemption.Need;
import io.gpusched.core.preemption.UpperBound;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * The {@link Line} of each queue that has waiters, and the way of an event to those that it could
 * help. Room that opens on a node is offered to the lines in the order of service, until it is
 * gone. The other events wake the buckets whose {@link Blocker}s named them.
 */
final class Lines {
  /** With more opened nodes than this, every line looks at them. */
  private static final int MOST_NODES = 16;

  private final Ledger ledger;
  private final Duration victimTimeout;
  private final Map<QueueState, Line> byLeaf = new LinkedHashMap<>();
  private final ServiceOrder order;
  private final Watches watches;

  /** The nodes on which room has opened in this round, and how many did in earlier ones. */
  private final List<NodeState> opened = new ArrayList<>();

  private long openedEarlier;

  /** Whether some line may have candidates. */
  private boolean anyAwake;

  Lines(Ledger ledger, Duration victimTimeout, Timers timers) {
    this.ledger = ledger;
    this.victimTimeout = victimTimeout;
    order = new ServiceOrder(ledger, byLeaf);
    watches = new Watches(timers, this::wake);
  }

  boolean isEmpty() {
    return byLeaf.isEmpty();
  }

  /** Returns whether nothing has happened that could help anyone in a line. */
  boolean areAsleep() {
    return !anyAwake && opened.isEmpty();
  }

  /** Returns a waiter's line, which it enters now if it has not yet. */
  Line enter(Waiter waiter) {
    if (waiter.line == null) {
      waiter.line =
          byLeaf.computeIfAbsent(
              waiter.demand.leaf(), leaf -> new Line(leaf, openedEarlier + opened.size()));
      waiter.line.waiters.add(waiter);
      order.changed(waiter.line.leaf);
    }
    return waiter.line;
  }

  void leave(Waiter waiter) {
    Line line = waiter.line;
    if (line != null) {
      waiter.line = null;
      line.waiters.remove(waiter);
      if (line.waiters.isEmpty()) {
        byLeaf.remove(line.leaf);
      }
      order.changed(line.leaf);
    }
  }

  /** Stops its timers, and returns its waiters. It is not to be used again. */
  List<Waiter> dissolve() {
    byLeaf.values().forEach(line -> line.buckets().forEach(watches::remove));
    return byLeaf.values().stream().flatMap(line -> line.waiters.stream()).toList();
  }

  /** Has a waiter tried whatever has happened. */
  void activate(Waiter waiter) {
    Line line = enter(waiter);
    line.push(waiter);
    awakened(line);
  }

  /** Has one class tested against the whole cluster. */
  void wake(EquivalenceClass blocked) {
    Line line = requireNonNull(blocked.bucket).line;
    line.wake(blocked);
    awakened(line);
  }

  /** Records that the classes of a bucket have changed, and drops it if none is left. */
  void changed(Bucket bucket) {
    if (bucket.classes.root() == null) {
      bucket.line.drop(bucket);
      watches.remove(bucket);
    }
    order.changed(bucket.line.leaf);
  }

  void watch(Bucket bucket, Blocker blocker) {
    watches.add(bucket, blocker);
  }

  void on(Event event) {
    if (event instanceof Event.RoomFreed freed) {
      opened.add(freed.node());
    } else if (event instanceof Event.NodeChanged changed) {
      opened.add(changed.node());
    } else if (event instanceof Event.UsageFell fell) {
      order.changed(fell.leaf());
      watches.usageChanged(fell.leaf(), false);
    } else if (event instanceof Event.UsageRose rose) {
      order.changed(rose.leaf());
      watches.usageChanged(rose.leaf(), true);
    } else if (event instanceof Event.AllocationChanged changed
        && (changed.wasStopping() || !changed.allocation().isReleased())) {
      watches.victimsChanged();
    }
  }

  /** Returns the first waiter in the order of service that is worth a try, or null. */
  @Nullable Waiter next(Instant now) {
    Line.Test test = (bucket, need, own, nodes) -> mayServe(bucket, need, own, nodes, now);
    Waiter next;
    if (byLeaf.size() > 1) {
      next = order.find(this::isWorthAVisit, line -> next(line, test));
    } else {
      next = byLeaf.isEmpty() ? null : next(byLeaf.values().iterator().next(), test);
    }
    if (next == null) {
      anyAwake = false;
      openedEarlier += opened.size();
      opened.clear();
    }
    return next;
  }

  private boolean isWorthAVisit(ServiceOrder.Interest interest) {
    boolean worth = interest.awake() || opened.size() > MOST_NODES;
    for (int i = 0; !worth && i < opened.size(); i++) {
      worth = interest.couldUse(opened.get(i));
    }
    return worth;
  }

  private @Nullable Waiter next(Line line, Line.Test test) {
    boolean wasAwake = line.isAwake();
    int seen = (int) Math.max(0, line.nodesSeen - openedEarlier);
    if (seen < opened.size()) {
      line.nodesSeen = openedEarlier + opened.size();
      line.offer(opened.subList(seen, opened.size()));
    }
    Waiter next = line.next(test);
    if (line.isAwake() != wasAwake) {
      order.changed(line.leaf);
    }
    return next;
  }

  /** Tests some waiters against the upper bound, and if they fail, watches for what they lack. */
  private boolean mayServe(
      Bucket bucket,
      Need need,
      @Nullable ReservationState own,
      @Nullable List<NodeState> nodes,
      Instant now) {
    QueueState leaf = bucket.line.leaf;
    if (nodes != null && nodes.size() == 1 && !need.mayFitOn(nodes.get(0), leaf)) {
      return false;
    }
    Blocker blocker = new Blocker();
    UpperBound bound =
        UpperBound.of(ledger, leaf, bucket.selector, need, own, now, victimTimeout, blocker);
    boolean passes =
        Bucket.passesOrThrows(
            () ->
                (nodes == null ? bound.hasRoom() : Iterables.any(nodes, bound::hasRoomUsing))
                    && bound.hasQuota());
    if (!passes && bucket.classes.root() != null) {
      watches.add(bucket, blocker);
    }
    return passes;
  }

  private void wake(Bucket bucket) {
    bucket.line.wake(bucket, null);
    awakened(bucket.line);
  }

  private void awakened(Line line) {
    anyAwake = true;
    order.changed(line.leaf);
  }
}

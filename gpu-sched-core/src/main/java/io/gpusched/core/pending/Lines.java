package io.gpusched.core.pending;

import static java.util.Objects.requireNonNull;

import com.google.common.collect.HashMultiset;
import com.google.common.collect.Iterables;
import com.google.common.collect.LinkedHashMultimap;
import com.google.common.collect.Multiset;
import com.google.common.collect.SetMultimap;
import io.gpusched.core.ledger.Demand;
import io.gpusched.core.ledger.Event;
import io.gpusched.core.ledger.Ledger;
import io.gpusched.core.ledger.NodeState;
import io.gpusched.core.ledger.QueueState;
import io.gpusched.core.ledger.ReservationState;
import io.gpusched.core.ledger.Scope;
import io.gpusched.core.ledger.UserState;
import io.gpusched.core.preemption.Blocker;
import io.gpusched.core.preemption.Need;
import io.gpusched.core.preemption.NodeSelector;
import io.gpusched.core.preemption.Trend;
import io.gpusched.core.preemption.UpperBound;
import io.gpusched.core.tree.SummaryTree;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.Iterator;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * The {@link Line}s that have waiters, and the way of an event to those that it could help. Room
 * that opens on a node is offered to the lines in the order of service, until it is gone. The other
 * events wake the buckets whose {@link Blocker}s named them.
 */
final class Lines {
  /** With more opened nodes than this, every line looks at them. */
  private static final int MOST_NODES = 16;

  /** A leaf with more lines than this is tested against its max before they are. */
  private static final int MOST_LINES = 2;

  private final Ledger ledger;
  private final Duration victimTimeout;
  private final SetMultimap<UserState, Line> byUser = LinkedHashMultimap.create();
  private final Multiset<QueueState> linesByLeaf = HashMultiset.create();
  private final Map<QueueState, LeafAtMax> atMax = new HashMap<>();
  private final ServiceOrder order;
  private final Watches watches;

  /** The nodes on which room has opened in this round, and how many did in earlier ones. */
  private final List<NodeState> opened = new ArrayList<>();

  private long openedEarlier;

  /** Those that have opened since the last search. One change often announces a node many times. */
  private final Set<NodeState> unsearched = new LinkedHashSet<>();

  /** Whether some line may have candidates. */
  private boolean anyAwake;

  Lines(Ledger ledger, Duration victimTimeout, Timers timers, FairShare fairShare) {
    this.ledger = ledger;
    this.victimTimeout = victimTimeout;
    order = new ServiceOrder(ledger, fairShare, byUser.values(), atMax);
    watches = new Watches(timers, this::wake);
  }

  boolean isEmpty() {
    return byUser.isEmpty();
  }

  Collection<Line> all() {
    return byUser.values();
  }

  /** Returns whether nothing has happened that could help anyone in a line. */
  boolean areAsleep() {
    return !anyAwake && opened.isEmpty();
  }

  /** Returns a waiter's line, which it enters now if it has not yet. */
  Line enter(Waiter waiter) {
    Line line = waiter.line;
    if (line == null) {
      line = lineFor(waiter.demand.user(), waiter.workload().priority());
      waiter.line = line;
      line.waiters.add(waiter);
      order.changed(line);
    }
    return line;
  }

  private Line lineFor(UserState user, int priority) {
    Line line =
        byUser.get(user).stream().filter(own -> own.priority == priority).findAny().orElse(null);
    if (line == null) {
      unsearched.clear(); // A new line is shown only the nodes that open from now on.
      line = new Line(user, priority, openedEarlier + opened.size());
      byUser.put(user, line);
      if (linesByLeaf.add(line.leaf, 1) >= MOST_LINES && !line.leaf.quota().isEmpty()) {
        atMax.computeIfAbsent(line.leaf, LeafAtMax::new);
      }
      LeafAtMax limit = atMax.get(line.leaf);
      line.lookedAt = limit == null ? 0 : limit.openings;
    }
    return line;
  }

  void leave(Waiter waiter) {
    Line line = waiter.line;
    if (line != null) {
      waiter.line = null;
      line.waiters.remove(waiter);
      if (line.waiters.isEmpty()) {
        byUser.remove(line.user, line);
        LeafAtMax limit = linesByLeaf.remove(line.leaf, 1) == 1 ? atMax.remove(line.leaf) : null;
        if (limit != null) {
          watches.remove(limit);
        }
      }
      order.changed(line);
    }
  }

  /** Stops its timers, and returns its waiters. It is not to be used again. */
  List<Waiter> dissolve() {
    byUser.values().forEach(line -> line.buckets().forEach(watches::remove));
    atMax.values().forEach(watches::remove);
    return byUser.values().stream().flatMap(line -> line.waiters.stream()).toList();
  }

  @Nullable Precedence precedenceOver(Line line, Instant now) {
    return order.precedenceOver(line, now);
  }

  boolean hasWaiters(Scope scope) {
    return scope instanceof UserState user
        ? byUser.containsKey(user)
        : linesByLeaf.elementSet().stream().anyMatch(scope.queue()::contains);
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
    order.changed(bucket.line);
  }

  void watch(Bucket bucket, Blocker blocker) {
    watches.add(bucket, blocker);
  }

  void on(Event event) {
    if (event instanceof Event.RoomFreed freed) {
      open(freed.node());
    } else if (event instanceof Event.NodeChanged changed) {
      open(changed.node());
      if (!changed.labelsOnly()) {
        watches.capacityChanged(ledger.queues().root());
      }
    } else if (event instanceof Event.UsageFell fell) {
      usageChanged(fell.demand(), Trend.FALLS);
    } else if (event instanceof Event.UsageRose rose) {
      usageChanged(rose.demand(), Trend.RISES);
    } else if (event instanceof Event.AllocationChanged changed
        && (changed.wasStopping() || !changed.allocation().isReleased())) {
      watches.victimsChanged();
    }
  }

  private void open(NodeState node) {
    if (unsearched.add(node)) {
      opened.add(node);
    }
  }

  /** Returns the first waiter in the order of service that is worth a try, or null. */
  @Nullable Waiter next(Instant now) {
    unsearched.clear();
    Search search = new Search(now);
    Waiter next =
        byUser.size() == 1 && atMax.isEmpty()
            ? search.visit(byUser.values().iterator().next())
            : order.find(search, now);
    if (next == null) {
      anyAwake = false;
      openedEarlier += opened.size();
      opened.clear();
    }
    return next;
  }

  private void usageChanged(Demand demand, Trend trend) {
    if (byUser.containsKey(demand.user())) {
      byUser.get(demand.user()).forEach(order::changed);
    }
    order.changed(demand.leaf());
    watches.usageChanged(demand, trend);
  }

  private void wake(Watcher watcher) {
    if (watcher instanceof Bucket bucket) {
      bucket.line.wake(bucket, null);
      awakened(bucket.line);
    } else if (watcher instanceof LeafAtMax limit) {
      limit.ruledOut = null;
      anyAwake = true;
      order.changed(limit.leaf);
    }
  }

  private void awakened(Line line) {
    anyAwake = true;
    order.changed(line);
  }

  /** One search for a waiter. Where some fail the upper bound, it watches for what they lack. */
  private final class Search implements ServiceOrder.Visitor, Line.Test {
    private final Instant now;

    Search(Instant now) {
      this.now = now;
    }

    @Override
    public boolean isWorthAVisit(Interest interest) {
      boolean worth = interest.awake() || opened.size() > MOST_NODES;
      for (int i = 0; !worth && i < opened.size(); i++) {
        worth = interest.couldUse(opened.get(i));
      }
      return worth;
    }

    @Override
    public @Nullable Waiter visit(
        QueueState leaf, SummaryTree<ServiceOrder.Ranked, Interest> lines) {
      LeafAtMax limit = atMax.get(leaf);
      boolean held = limit != null && holds(limit, requireNonNull(lines.root()).summary().need());
      long openings = limit == null || held ? 0 : limit.openings;
      Iterator<ServiceOrder.Ranked> each =
          lines.matching(
              interest ->
                  interest.oldestLook() < openings
                      || isWorthAVisit(held ? interest.atMax() : interest));
      Waiter found = null;
      while (found == null && each.hasNext()) {
        Line line = requireNonNull(each.next().line());
        if (line.lookedAt < openings) {
          line.lookedAt = openings;
          line.buckets().forEach(bucket -> line.wake(bucket, null));
          order.changed(line);
        }
        found = visit(line);
      }
      return found;
    }

    @Nullable Waiter visit(Line line) {
      boolean wasAwake = line.isAwake();
      int seen = (int) Math.max(0, line.nodesSeen - openedEarlier);
      if (seen < opened.size()) {
        line.nodesSeen = openedEarlier + opened.size();
        line.offer(opened.subList(seen, opened.size()));
      }
      Waiter next = line.next(this);
      if (line.isAwake() != wasAwake) {
        order.changed(line);
      }
      return next;
    }

    @Override
    public boolean mayServe(
        Bucket bucket, Need need, @Nullable ReservationState own, @Nullable List<NodeState> nodes) {
      QueueState leaf = bucket.line.leaf;
      if (nodes != null && nodes.size() == 1 && !need.mayFitOn(nodes.get(0), leaf)) {
        return false;
      }
      Blocker blocker = new Blocker();
      UpperBound bound =
          UpperBound.of(
              ledger,
              leaf,
              bucket.key.quota(),
              bucket.key.selector(),
              need,
              own,
              now,
              victimTimeout,
              blocker);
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

    /** Returns whether a queue's max rules out the least that a leaf's blocked waiters need. */
    private boolean holds(LeafAtMax limit, @Nullable Need need) {
      if (need != null && need.equals(limit.ruledOut)) {
        return true;
      }
      Blocker blocker = new Blocker();
      boolean held =
          need != null
              && !UpperBound.of(
                      ledger,
                      limit.leaf,
                      limit.leaf.quota(),
                      NodeSelector.ANY,
                      need,
                      null,
                      now,
                      victimTimeout,
                      blocker)
                  .hasQuota();
      if (held) {
        watches.add(limit, blocker);
      }
      if (held || limit.held) {
        limit.openings += held ? 0 : 1;
        limit.held = held;
        limit.ruledOut = held ? need : null;
        order.changed(limit.leaf);
      }
      return held;
    }
  }
}

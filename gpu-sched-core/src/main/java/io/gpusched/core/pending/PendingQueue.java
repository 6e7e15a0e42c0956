package io.gpusched.core.pending;

import static java.util.Objects.requireNonNull;

import com.google.common.collect.Iterables;
import io.gpusched.core.ledger.Account;
import io.gpusched.core.ledger.Demand;
import io.gpusched.core.ledger.Event;
import io.gpusched.core.ledger.Ledger;
import io.gpusched.core.ledger.NodeState;
import io.gpusched.core.ledger.QueueState;
import io.gpusched.core.ledger.ReservationState;
import io.gpusched.core.ledger.ResourceIds;
import io.gpusched.core.planning.EmptyCluster;
import io.gpusched.core.planning.Planner;
import io.gpusched.core.planning.Settings;
import io.gpusched.core.preemption.Blocker;
import io.gpusched.core.preemption.Need;
import io.gpusched.core.preemption.NodeSelector;
import io.gpusched.core.preemption.Preemptor;
import io.gpusched.core.preemption.UpperBound;
import io.gpusched.workload.Workload;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * The workloads that wait. It answers one question: who is first in the order of service among
 * those that are worth a try? It never passes over one that could be served.
 *
 * <p>A new waiter is <i>active</i>, and is tried once. If that fails it is <i>blocked</i>: it joins
 * the {@link EquivalenceClass} of those like it, which is indexed by what it needs in a {@link
 * Lane} of its queue's {@link Line}. From then on only an {@link Event} can have it tried. Room
 * that opens on a node is offered to the lines in order, until it is gone. The other events wake
 * the lanes whose {@link Blocker}s named them.
 */
public final class PendingQueue {
  /** With more opened nodes than this, every line looks at them. */
  private static final int MOST_NODES = 16;

  private final Ledger ledger;
  private final Settings settings;
  private final Timers timers;
  private final Heads heads;
  private final Map<String, Waiter> byId = new HashMap<>();
  private final Map<EquivalenceClass.Key, EquivalenceClass> classes = new HashMap<>();
  private final Map<QueueState, Line> lines = new LinkedHashMap<>();
  private final Watches watches;
  private ServiceOrder order;

  /** The waiters that are not yet in a line. One that comes alone and starts never enters it. */
  private final List<Waiter> arrivals = new ArrayList<>();

  /** Whether some line may have candidates. */
  private boolean anyAwake;

  /** The nodes on which room has opened in this round, and how many did in earlier ones. */
  private final List<NodeState> opened = new ArrayList<>();

  private long openedEarlier;
  private long classesMade;

  /** Creates a queue whose heads may reserve after a wait, or never if that is null. */
  public PendingQueue(
      Planner planner, EmptyCluster emptyCluster, Timers timers, @Nullable Duration reserveAfter) {
    this.timers = timers;
    ledger = planner.ledger();
    settings = planner.settings();
    heads = new Heads(ledger, emptyCluster, timers, reserveAfter, this::retry);
    order = new ServiceOrder(ledger, lines);
    watches = new Watches(timers, this::wake);
  }

  public Heads heads() {
    return heads;
  }

  public @Nullable Waiter get(String workloadId) {
    return byId.get(workloadId);
  }

  /** Returns all waiters, in no fixed order. */
  public Collection<Waiter> all() {
    return byId.values();
  }

  public void add(Waiter waiter) {
    byId.put(waiter.id(), waiter);
    waiter.active = true;
    arrivals.add(waiter);
  }

  public void remove(Waiter waiter) {
    byId.remove(waiter.id());
    waiter.active = false;
    Line line = waiter.line;
    if (line != null) {
      suspend(waiter, null);
      waiter.line = null;
      line.waiters.remove(waiter);
      if (line.waiters.isEmpty()) {
        lines.remove(line.leaf);
      }
      order.changed(line.leaf);
    } else {
      retryAt(waiter, null);
    }
  }

  /** Has a waiter tried again, because its own case has changed. One that has left is ignored. */
  public void retry(Waiter waiter) {
    if (!waiter.active && waiter.equals(byId.get(waiter.id()))) {
      suspend(waiter, null);
      activate(waiter);
    }
  }

  /** Forgets all that is known of what blocks whom, as it must when queues or hooks change. */
  public void retryAll() {
    List<Waiter> all = lines.values().stream().flatMap(line -> line.waiters.stream()).toList();
    for (Line line : lines.values()) {
      line.lanes().forEach(watches::remove);
    }
    lines.clear();
    classes.clear();
    watches.clear();
    heads.clear();
    order = new ServiceOrder(ledger, lines);
    for (Waiter waiter : all) {
      waiter.blockedIn = null;
      waiter.line = null;
      retryAt(waiter, null);
      add(waiter);
    }
  }

  /**
   * Sets a waiter aside until a time or, if that is null, until it is {@linkplain #retry retried}.
   */
  public void suspend(Waiter waiter, @Nullable Instant until) {
    lineOf(waiter);
    waiter.active = false;
    leaveClass(waiter);
    retryAt(waiter, until);
  }

  /** Has a waiter tried again at a time, whatever else happens, or not if that is null. */
  public void retryAt(Waiter waiter, @Nullable Instant time) {
    if (waiter.timer == null && time != null) {
      waiter.timer = timers.create(() -> retry(waiter));
    }
    if (waiter.timer != null) {
      waiter.timer.set(time);
    }
  }

  /** Puts an active waiter behind a blocked one like it, if there is one, which saves a try. */
  public boolean parkBehindEqual(Waiter waiter, Preemptor preemptor) {
    EquivalenceClass.Key key = waiter.active && !classes.isEmpty() ? keyOf(preemptor) : null;
    EquivalenceClass equal = key == null ? null : classes.get(key);
    if (equal == null || Waiter.IN_LINE.compare(waiter, requireNonNull(equal.first())) < 0) {
      return false;
    }
    lineOf(waiter);
    waiter.active = false;
    equal.add(waiter);
    return true;
  }

  /** Blocks a waiter that was tried in vain, and with it those like it. */
  public void park(Waiter waiter, Preemptor preemptor, Blocker blocker) {
    park(waiter, preemptor, blocker, keyOf(preemptor));
  }

  /** Blocks a waiter whose attempt ended in an exception, until any work leaves. */
  public void parkAfterFailure(Waiter waiter, Preemptor preemptor) {
    Blocker unknown = new Blocker();
    unknown.untilRelieved(List.of(new Account(ledger.queues().root(), ResourceIds.GPU)));
    leaveClass(waiter);
    park(waiter, preemptor, unknown, null);
  }

  private void park(
      Waiter waiter, Preemptor preemptor, Blocker blocker, EquivalenceClass.@Nullable Key key) {
    EquivalenceClass blocked = waiter.blockedIn;
    if (blocked == null || !Objects.equals(key, blocked.key)) {
      leaveClass(waiter);
      blocked =
          key == null
              ? new EquivalenceClass(null, classesMade++)
              : classes.computeIfAbsent(key, absent -> new EquivalenceClass(key, classesMade++));
      blocked.add(waiter);
    }
    waiter.active = false;
    Demand demand = waiter.demand;
    Demand.Group lacking = blocker.shortOfRoom();
    Need need =
        lacking == null
            ? preemptor.need(demand.leastRoom(), demand.size())
            : preemptor.need(lacking.shape().room(), lacking.count());
    ReservationState own = ledger.reservationOf(waiter.id());
    blocked.owner = own == null ? null : new EquivalenceClass.Owner(own, need);
    Line line = lineOf(waiter);
    Lane lane = line.laneFor(NodeSelector.of(demand, need.replica()), ledger.nodes());
    index(blocked, lane, own == null ? need : need.besideReservation());
    line.tried(blocked);
    watches.add(lane, blocker);
  }

  /** Takes note of a change to the ledger. It runs no user code. */
  public void on(Event event) {
    heads.on(event);
    if (lines.isEmpty()) {
      return;
    }
    if (event instanceof Event.RoomFreed freed) {
      open(freed.node());
    } else if (event instanceof Event.NodeChanged changed) {
      open(changed.node());
    } else if (event instanceof Event.UsageFell fell) {
      order.changed(fell.leaf());
      watches.usageChanged(fell.leaf(), false);
    } else if (event instanceof Event.UsageRose rose) {
      order.changed(rose.leaf());
      watches.usageChanged(rose.leaf(), true);
    } else if (event instanceof Event.AllocationChanged changed
        && (changed.wasStopping() || !changed.allocation().isReleased())) {
      watches.victimsChanged();
    } else if (event instanceof Event.ReservationChanged changed) {
      reservationChanged(changed.reservation());
    }
  }

  /** Returns the first waiter that is worth a try, or null. The caller removes or parks it. */
  public @Nullable Waiter next(Instant now) {
    if (!anyAwake && opened.isEmpty() && arrivals.size() <= 1) {
      if (!arrivals.isEmpty() && arrivals.get(0).active) {
        return arrivals.get(0);
      }
      arrivals.clear();
      return null;
    }
    for (Waiter waiter : arrivals) {
      if (waiter.active) {
        activate(waiter);
      }
    }
    arrivals.clear();
    Line.Test test = (lane, need, own, nodes) -> mayServe(lane, need, own, nodes, now);
    Waiter next;
    if (lines.size() > 1) {
      next = order.find(this::isWorthAVisit, line -> next(line, test));
    } else {
      next = lines.isEmpty() ? null : next(lines.values().iterator().next(), test);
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

  private boolean mayServe(
      Lane lane,
      Need need,
      @Nullable ReservationState own,
      @Nullable List<NodeState> nodes,
      Instant now) {
    if (nodes != null && nodes.size() == 1 && !need.mayFitOn(nodes.get(0), lane.line.leaf)) {
      return false;
    }
    Blocker blocker = new Blocker();
    UpperBound bound =
        UpperBound.of(
            ledger,
            lane.line.leaf,
            lane.selector,
            need,
            own,
            now,
            settings.victimTimeout(),
            blocker);
    boolean passes =
        Lane.passesUnlessRefused(
            () ->
                (nodes == null ? bound.hasRoom() : Iterables.any(nodes, bound::hasRoomUsing))
                    && bound.hasQuota());
    if (!passes && lane.classes.root() != null) {
      watches.add(lane, blocker);
    }
    return passes;
  }

  private void open(NodeState node) {
    opened.add(node);
    // The index takes reserved room to be taken, which it is not for its owner.
    for (int i = 0; node.hasReservations() && i < node.bookings().size(); i++) {
      if (node.bookings().get(i).owner() instanceof ReservationState reservation) {
        Waiter owner = get(reservation.workload().id());
        if (owner != null && owner.blockedIn != null) {
          lineOf(owner).wake(owner.blockedIn);
          awakened(lineOf(owner));
        }
      }
    }
  }

  /** A waiter that has got or lost a reservation is in another case than when it was parked. */
  private void reservationChanged(ReservationState reservation) {
    Waiter waiter = get(reservation.workload().id());
    EquivalenceClass blocked = waiter == null ? null : waiter.blockedIn;
    if (waiter != null && blocked != null) {
      ReservationState known = blocked.owner == null ? null : blocked.owner.reservation();
      if (!Objects.equals(known, ledger.reservationOf(waiter.id()))) {
        retry(waiter);
      }
    }
  }

  private void wake(Lane lane) {
    lane.line.wake(lane, null);
    awakened(lane.line);
  }

  private void activate(Waiter waiter) {
    waiter.active = true;
    lineOf(waiter).push(waiter);
    awakened(lineOf(waiter));
  }

  private void awakened(Line line) {
    anyAwake = true;
    order.changed(line.leaf);
  }

  /** Returns null for a waiter that is in a case of its own. */
  private EquivalenceClass.@Nullable Key keyOf(Preemptor waiter) {
    Workload workload = waiter.demand().workload();
    if (ledger.reservationOf(workload.id()) != null
        || ledger.demands().sharesImplicitGroup(workload)) {
      return null;
    }
    return new EquivalenceClass.Key(waiter, workload, settings.hookKeys(workload));
  }

  private void leaveClass(Waiter waiter) {
    EquivalenceClass blocked = waiter.blockedIn;
    if (blocked != null) {
      blocked.remove(waiter);
      index(blocked, requireNonNull(blocked.lane), requireNonNull(blocked.entry).need());
      if (blocked.first() == null) {
        classes.remove(blocked.key);
      }
    }
  }

  /** Files a class in a lane under its present first waiter, or nowhere if it is empty. */
  private void index(EquivalenceClass blocked, Lane lane, Need need) {
    Waiter first = blocked.first();
    Blocked before = blocked.entry;
    Blocked after = first == null ? null : new Blocked(first, blocked, need);
    Lane old = blocked.lane;
    boolean staysInPlace =
        lane.equals(old)
            && after != null
            && Blocked.BY_NEED.compare(requireNonNull(before), after) == 0;
    if (staysInPlace && requireNonNull(before).first().equals(first)) {
      return;
    }
    if (old != null && !staysInPlace) {
      old.classes.remove(requireNonNull(before));
    }
    if (after != null) {
      lane.classes.put(after);
    }
    blocked.entry = after;
    blocked.lane = after == null ? null : lane;
    if (old != null && old.classes.root() == null) {
      old.line.drop(old);
      watches.remove(old);
    }
    heads.replace(before, after);
    order.changed(lane.line.leaf);
  }

  /** Returns a waiter's line, which it enters now if it has not yet. */
  private Line lineOf(Waiter waiter) {
    if (waiter.line == null) {
      waiter.line =
          lines.computeIfAbsent(
              waiter.demand.leaf(), leaf -> new Line(leaf, openedEarlier + opened.size()));
      waiter.line.waiters.add(waiter);
      order.changed(waiter.line.leaf);
    }
    return waiter.line;
  }
}

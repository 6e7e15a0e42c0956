package io.gpusched.core.pending;

import static java.util.Objects.requireNonNull;

import io.gpusched.core.ledger.Account;
import io.gpusched.core.ledger.AllocationState;
import io.gpusched.core.ledger.Demand;
import io.gpusched.core.ledger.Event;
import io.gpusched.core.ledger.Holding;
import io.gpusched.core.ledger.Ledger;
import io.gpusched.core.ledger.NodeState;
import io.gpusched.core.ledger.ReservationState;
import io.gpusched.core.ledger.ResourceIds;
import io.gpusched.core.ledger.Scope;
import io.gpusched.core.planning.EmptyCluster;
import io.gpusched.core.planning.Planner;
import io.gpusched.core.planning.Settings;
import io.gpusched.core.preemption.Blocker;
import io.gpusched.core.preemption.Need;
import io.gpusched.core.preemption.NodeSelector;
import io.gpusched.core.preemption.Preemptor;
import io.gpusched.scheduler.PendingQuery;
import io.gpusched.scheduler.Scheduler;
import io.gpusched.workload.Workload;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.NavigableSet;
import java.util.Objects;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The workloads that wait. It answers one question: who is first in the order of service among
 * those that are worth a try? It never passes over one that could be served.
 *
 * <p>A new waiter is <i>active</i>, and is tried once. If that fails it is <i>blocked</i>: it joins
 * the {@link EquivalenceClass} of those like it, which is indexed by what it needs in a {@link
 * Bucket} of its {@link Line}. From then on only an {@link Event} can have it tried.
 */
public final class PendingQueue {
  private static final Logger LOG = LoggerFactory.getLogger(Scheduler.class);

  private final Ledger ledger;
  private final Settings settings;
  private final Timers timers;
  private final FairShare fairShare;
  private final HeadsOfLine heads;
  private final Map<String, Waiter> byId = new HashMap<>();
  private final Map<EquivalenceClass.Key, EquivalenceClass> classes = new HashMap<>();
  private final Set<EquivalenceClass> classesOfOne = new HashSet<>();
  private final NavigableSet<Waiter> held = new TreeSet<>(Waiter.IN_LINE);
  private final Set<Waiter> failed = new LinkedHashSet<>();

  /**
   * The owners whose reserved room has changed. Each is woken once, however many of its nodes have.
   */
  private final Set<ReservationState> touched = new LinkedHashSet<>();

  private Lines lines;
  private long classesMade;

  /** The waiters that are not yet in a line. One that comes alone and starts never enters it. */
  private final List<Waiter> arrivals = new ArrayList<>();

  /** Creates a queue whose heads may reserve after a wait, or never if that is null. */
  public PendingQueue(
      Planner planner,
      EmptyCluster emptyCluster,
      Timers timers,
      FairShare fairShare,
      @Nullable Duration reserveAfter) {
    this.fairShare = fairShare;
    this.timers = timers;
    ledger = planner.ledger();
    settings = planner.settings();
    heads = new HeadsOfLine(planner, emptyCluster, timers, reserveAfter);
    lines = new Lines(ledger, settings.victimTimeout(), timers, fairShare);
  }

  public HeadsOfLine heads() {
    return heads;
  }

  public @Nullable Waiter get(String workloadId) {
    return byId.get(workloadId);
  }

  /** Returns all waiters, in no fixed order. */
  public Collection<Waiter> all() {
    return byId.values();
  }

  /** Returns the first waiter of each class of blocked ones, in no fixed order. */
  public Stream<Waiter> firstOfEachClass() {
    return Stream.concat(classes.values().stream(), classesOfOne.stream())
        .map(blocked -> requireNonNull(blocked.first()));
  }

  /** Returns who goes before a waiter on account of their share, or null if no one does. */
  public @Nullable Precedence precedenceOver(Waiter waiter, Instant now) {
    return waiter.line == null ? null : lines.precedenceOver(waiter.line, now);
  }

  /** Lists the waiters that a query matches, from its offset on. */
  public Listing list(PendingQuery query, Instant now) {
    arrivals.stream().filter(waiter -> waiter.active).forEach(lines::enter);
    long[] capacity = ledger.nodes().capacity().vector();
    return new Listing(
        query,
        ledger.reservations().stream()
            .sorted(Comparator.comparing(ReservationState::isByWaiting))
            .flatMap(room -> Stream.ofNullable(get(room.workload().id())))
            .toList(),
        lines.all(),
        held,
        ledger.queues().root(),
        (scope, more) -> fairShare.weightedShareWith(scope, more, now, capacity));
  }

  /** Returns whether any workload of a queue or user has been tried, and waits. */
  public boolean hasWaiters(Scope scope) {
    return lines.hasWaiters(scope);
  }

  public void add(Waiter waiter) {
    byId.put(waiter.id(), waiter);
    if (waiter.isHeld) {
      held.add(waiter);
    } else {
      waiter.active = true;
      arrivals.add(waiter);
    }
  }

  public void remove(Waiter waiter) {
    byId.remove(waiter.id());
    if (waiter.isHeld) {
      held.remove(waiter);
    }
    setAside(waiter);
    lines.leave(waiter);
  }

  /** Returns the first waiter that is worth a try, or null. The caller removes or parks it. */
  public @Nullable Waiter next(Instant now) {
    if (!touched.isEmpty()) {
      touched.forEach(this::wakeOwnerOf);
      touched.clear();
    }
    if (lines.areAsleep() && arrivals.size() <= 1) {
      if (!arrivals.isEmpty() && arrivals.get(0).active) {
        return arrivals.get(0);
      }
      arrivals.clear();
      return null;
    }
    for (Waiter waiter : arrivals) {
      if (waiter.active) {
        lines.activate(waiter);
      }
    }
    arrivals.clear();
    return lines.next(now);
  }

  /** Takes note of a change to the ledger. It runs no user code. */
  public void on(Event event) {
    heads.on(event);
    if (lines.isEmpty()) {
      return;
    }
    lines.on(event);
    if (event instanceof Event.RoomFreed freed) {
      wakeOwnersOn(freed.node());
    } else if (event instanceof Event.NodeChanged changed) {
      wakeOwnersOn(changed.node());
      List.copyOf(failed).forEach(this::retry);
    } else if (event instanceof Event.ReservationChanged changed) {
      touched.add(changed.reservation());
      reservationChanged(changed.reservation().workload().id());
    }
  }

  /** Has a waiter tried again, because its own case has changed. One that has left is ignored. */
  public void retry(Waiter waiter) {
    if (!waiter.active && !waiter.isHeld && waiter.equals(byId.get(waiter.id()))) {
      setAside(waiter);
      waiter.active = true;
      lines.activate(waiter);
    }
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

  /** Forgets all that is known of what blocks whom, as it must when queues or hooks change. */
  public void retryAll() {
    List<Waiter> inLine = lines.dissolve();
    lines = new Lines(ledger, settings.victimTimeout(), timers, fairShare);
    classes.clear();
    classesOfOne.clear();
    failed.clear();
    heads.clear();
    for (Waiter waiter : inLine) {
      waiter.blockedIn = null;
      waiter.line = null;
      retryAt(waiter, null);
      add(waiter);
    }
  }

  /** Has no event wake a waiter: only a time, if one is given, or {@link #retry}. */
  public void suspend(Waiter waiter, @Nullable Instant until) {
    lines.enter(waiter);
    setAside(waiter);
    retryAt(waiter, until);
  }

  /** Puts an active waiter behind a blocked one like it, if there is one, which saves a try. */
  public boolean parkBehindEqual(Waiter waiter, Preemptor preemptor) {
    EquivalenceClass.Key key =
        waiter.active && !classes.isEmpty() ? keyOf(waiter, preemptor) : null;
    EquivalenceClass equal = key == null ? null : classes.get(key);
    if (equal == null || Waiter.IN_LINE.compare(waiter, requireNonNull(equal.first())) < 0) {
      return false;
    }
    lines.enter(waiter);
    waiter.active = false;
    equal.add(waiter);
    return true;
  }

  /** Blocks a waiter that was tried in vain, and with it those like it. */
  public void park(Waiter waiter, Preemptor preemptor, Blocker blocker) {
    park(waiter, preemptor, blocker, keyOf(waiter, preemptor));
  }

  /**
   * Blocks a waiter whose attempt ended in an exception, until any work leaves or a node changes.
   */
  public void parkAfterFailure(Waiter waiter, Preemptor preemptor) {
    Blocker unknown = new Blocker();
    unknown.untilRelieved(List.of(new Account(ledger.queues().root(), ResourceIds.GPU)));
    leaveClass(waiter);
    park(waiter, preemptor, unknown, null);
    failed.add(waiter);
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
      if (key == null) {
        classesOfOne.add(blocked);
      }
    }
    waiter.active = false;
    Demand demand = waiter.demand;
    Demand.Group lacking = blocker.shortOfRoom();
    ReservationState own = ledger.reservationOf(waiter.id());
    Preemptor entitled = own == null || own.isByWaiting() ? preemptor : preemptor.awaitingVictims();
    Need need =
        lacking == null
            ? entitled.need(demand.leastRoom(), demand.size())
            : entitled.need(lacking.shape().room(), lacking.count());
    blocked.owner = own == null ? null : new EquivalenceClass.Owner(own, need);
    Line line = lines.enter(waiter);
    Bucket bucket =
        line.bucketFor(
            new Bucket.Key(
                NodeSelector.of(demand, need.replica(), ledger), demand.quota(), own != null),
            ledger.nodes());
    index(blocked, bucket, own == null ? need : need.besideReservation());
    line.tried(blocked);
    lines.watch(bucket, blocker);
  }

  /** Returns null for a waiter that is in a case of its own. */
  private EquivalenceClass.@Nullable Key keyOf(Waiter waiter, Preemptor preemptor) {
    Workload workload = waiter.workload();
    if (ledger.reservationOf(workload.id()) != null
        || ledger.demands().sharesImplicitGroup(workload)) {
      return null;
    }
    try {
      return new EquivalenceClass.Key(waiter, preemptor, settings.hookKeys(workload));
    } catch (RuntimeException e) {
      LOG.debug("A hook gave no equivalence key for workload {}", workload.id(), e);
      return null;
    }
  }

  /**
   * The index takes reserved room and provisional work to stay, which they do not for the owner.
   */
  private void wakeOwnersOn(NodeState node) {
    for (int i = 0; !ledger.reservations().isEmpty() && i < node.bookings().size(); i++) {
      Holding holding = node.bookings().get(i).owner();
      if (holding instanceof ReservationState reservation) {
        touched.add(reservation);
      } else if (holding instanceof AllocationState allocation
          && allocation.value().isProvisional()) {
        touched.addAll(allocation.awaitedBy());
      }
    }
  }

  private void wakeOwnerOf(ReservationState reservation) {
    Waiter owner = get(reservation.workload().id());
    if (owner != null && owner.blockedIn != null) {
      lines.wake(owner.blockedIn);
    }
  }

  /** A waiter that has got or lost a reservation is in another case than when it was parked. */
  private void reservationChanged(String workloadId) {
    Waiter waiter = get(workloadId);
    EquivalenceClass blocked = waiter == null ? null : waiter.blockedIn;
    if (waiter != null && blocked != null) {
      ReservationState known = blocked.owner == null ? null : blocked.owner.reservation();
      if (!Objects.equals(known, ledger.reservationOf(workloadId))) {
        retry(waiter);
      }
    }
  }

  private void setAside(Waiter waiter) {
    if (!failed.isEmpty()) {
      failed.remove(waiter);
    }
    waiter.active = false;
    leaveClass(waiter);
    retryAt(waiter, null);
  }

  private void leaveClass(Waiter waiter) {
    EquivalenceClass blocked = waiter.blockedIn;
    if (blocked != null) {
      blocked.remove(waiter);
      index(blocked, requireNonNull(blocked.bucket), requireNonNull(blocked.entry).need());
      if (blocked.key == null) {
        classesOfOne.remove(blocked);
      } else if (blocked.first() == null) {
        classes.remove(blocked.key);
      }
    }
  }

  /** Files a class in a bucket under its present first waiter, or nowhere if it is empty. */
  private void index(EquivalenceClass blocked, Bucket bucket, Need need) {
    Waiter first = blocked.first();
    ClassEntry before = blocked.entry;
    ClassEntry after = first == null ? null : new ClassEntry(first, blocked, need);
    Bucket old = blocked.bucket;
    boolean staysInPlace =
        bucket.equals(old)
            && after != null
            && ClassEntry.BY_NEED.compare(requireNonNull(before), after) == 0;
    if (staysInPlace && requireNonNull(before).first().equals(first)) {
      return;
    }
    if (after != null) {
      bucket.classes.put(after);
      lines.changed(bucket);
    }
    if (old != null && !staysInPlace) {
      old.classes.remove(requireNonNull(before));
      lines.changed(old);
    }
    blocked.entry = after;
    blocked.bucket = after == null ? null : bucket;
    heads.replace(before, after);
  }
}

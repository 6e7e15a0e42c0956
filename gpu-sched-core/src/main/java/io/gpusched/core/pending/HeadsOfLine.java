package io.gpusched.core.pending;

import static java.util.Objects.requireNonNull;

import com.google.common.collect.LinkedHashMultimap;
import com.google.common.collect.SetMultimap;
import io.gpusched.core.ledger.Demand;
import io.gpusched.core.ledger.Event;
import io.gpusched.core.ledger.Ledger;
import io.gpusched.core.ledger.NodeState;
import io.gpusched.core.ledger.ReservationState;
import io.gpusched.core.ledger.ResourceIds;
import io.gpusched.core.ledger.Room;
import io.gpusched.core.planning.EmptyCluster;
import io.gpusched.core.planning.Planner;
import io.gpusched.core.preemption.NodeSelector;
import io.gpusched.state.Times;
import io.gpusched.state.Turns;
import io.gpusched.workload.Constraints;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.NavigableSet;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Function;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * Knows whose turn it is to reserve by waiting. Among each set of {@link Peers} it is the
 * <i>head</i>: the first in line, once it has waited long enough. Work that could never fit is
 * passed over, and so is work that has its victims, backs off or is stuck.
 */
public final class HeadsOfLine {
  /** With this many peers stuck on their reservations, one more would only be stuck beside them. */
  public static final int MOST_STUCK = 2;

  /** The pause after a head has started with no help is {@code reserveAfter} over this. */
  public static final int PAUSES_IN_A_WAIT = 12;

  /** The blocked classes of some peers, and their head. */
  final class Head {
    final NavigableSet<ClassEntry> inLine =
        new TreeSet<>((one, other) -> Waiter.IN_LINE.compare(one.first(), other.first()));
    final Timers.Timer timer = timers.create(() -> changed.add(this));
    final Peers peers;
    @Nullable Waiter waiter;

    Instant pausedUntil = Instant.MIN;

    /** The entry that was last shown to fit an empty cluster, and on which nodes. */
    @Nullable ClassEntry shownToFit;

    Set<String> fitsOn = Set.of();

    Head(Peers peers) {
      this.peers = peers;
    }
  }

  private final Ledger ledger;
  private final boolean hasFitTest;
  private final EmptyCluster emptyCluster;
  private final Timers timers;
  private final @Nullable Duration reserveAfter;
  private final ReservationTurns turns;
  private final Map<Peers, Head> byPeers = new LinkedHashMap<>();

  /** Those that have a head, by the path of their queue. */
  private final SetMultimap<String, Head> leading = LinkedHashMultimap.create();

  private final Set<Head> changed = new LinkedHashSet<>();

  /** The classes that were passed over, which a change to a node may make heads after all. */
  private final Set<ClassEntry> tooLarge = new LinkedHashSet<>();

  HeadsOfLine(
      Planner planner, EmptyCluster emptyCluster, Timers timers, @Nullable Duration reserveAfter) {
    ledger = planner.ledger();
    hasFitTest = planner.settings().fitTest() != null;
    this.emptyCluster = emptyCluster;
    this.timers = timers;
    this.reserveAfter = reserveAfter;
    turns = new ReservationTurns(ledger);
  }

  /**
   * Returns the next head that is to look for room to reserve, or null. Call it when no one can be
   * served, so that all who wait are blocked.
   */
  public @Nullable Waiter nextToReserve(Instant now) {
    while (!changed.isEmpty()) {
      Head head = changed.iterator().next();
      changed.remove(head);
      update(head, now);
    }
    return turns.next();
  }

  /** Returns the heads of a waiter's queue and priority that want more GPUs, in line. */
  public List<Waiter> largerThan(Waiter waiter) {
    String queue = waiter.workload().queue();
    if (!leading.containsKey(queue)) {
      return List.of();
    }
    return leading.get(queue).stream()
        .filter(
            head ->
                head.peers.priority() == waiter.workload().priority()
                    && head.peers.gpuMillis() > waiter.demand.leastCharge()[ResourceIds.GPU])
        .map(head -> requireNonNull(head.waiter))
        .sorted(Waiter.IN_LINE)
        .toList();
  }

  /**
   * Records a start outside a reservation. If that was a head's, its line is moving, and the next
   * head will likely start unaided too. So that one reserves only after a pause.
   */
  public void startedUnaided(Waiter waiter, Instant now) {
    if (waiter.leads != null) {
      waiter.leads.pausedUntil = now.plus(requireNonNull(reserveAfter).dividedBy(PAUSES_IN_A_WAIT));
    }
  }

  /** Records that a start was taken back, which shows that the line is not moving after all. */
  public void takenBack(Waiter waiter) {
    if (waiter.leads != null) {
      waiter.leads.pausedUntil = Instant.MIN;
    }
  }

  /** Takes away the turn that a head was just given, until a time or until it is head no more. */
  public void postpone(Waiter head, Instant until) {
    turns.remove(head);
    requireNonNull(head.leads).timer.set(until);
  }

  /** Has the heads that found no room look again, because a hook or a preference has changed. */
  public void reconsider() {
    turns.retryThoseWithoutRoom(head -> true);
  }

  /** Returns the heads and their pauses, given a test of whether a waiter still waits. */
  public List<Turns.Head> save(Predicate<Waiter> waits) {
    List<Turns.Head> saved = new ArrayList<>();
    for (Head head : byPeers.values()) {
      String id = head.waiter != null && waits.test(head.waiter) ? head.waiter.id() : null;
      Peers peers = head.peers;
      if (id != null || head.pausedUntil.isAfter(Instant.MIN)) {
        saved.add(
            new Turns.Head(
                peers.queue(),
                peers.user(),
                peers.priority(),
                peers.replicas(),
                peers.gpuMillis(),
                peers.constraints(),
                id,
                Times.saved(head.pausedUntil)));
      }
    }
    return saved;
  }

  public void load(List<Turns.Head> saved, Function<String, Waiter> waiters) {
    for (Turns.Head its : reserveAfter == null ? List.<Turns.Head>of() : saved) {
      Head head =
          byPeers.computeIfAbsent(
              new Peers(
                  its.queue(),
                  its.user(),
                  its.priority(),
                  its.replicas(),
                  its.gpuMillis(),
                  its.constraints()),
              Head::new);
      head.pausedUntil = Times.loaded(its.pausedUntil());
      if (its.workload() != null) {
        head.waiter = waiters.apply(its.workload());
        head.waiter.leads = head;
        leading.put(its.queue(), head);
      }
      changed.add(head);
    }
  }

  private void update(Head head, Instant now) {
    Waiter first = findHead(head, now);
    if (head.waiter != null && !head.waiter.equals(first)) {
      turns.remove(head.waiter);
      if (head.equals(head.waiter.leads)) {
        head.waiter.leads = null;
      }
    }
    head.waiter = first;
    if (first == null) {
      leading.remove(head.peers.queue(), head);
      head.shownToFit = null;
      head.pausedUntil = Instant.MIN;
      if (head.inLine.isEmpty()) {
        byPeers.remove(head.peers);
      }
      return;
    }
    first.leads = head;
    leading.put(head.peers.queue(), head);
    if (now.isBefore(head.pausedUntil)) {
      turns.remove(first);
      head.timer.set(head.pausedUntil);
    } else {
      turns.add(first);
    }
  }

  /** Records that a class has come, gone or got another first waiter. */
  void replace(@Nullable ClassEntry before, @Nullable ClassEntry after) {
    if (reserveAfter == null) {
      return;
    }
    Demand demand = requireNonNull(before == null ? after : before).first().demand;
    Head head = byPeers.computeIfAbsent(Peers.of(demand), Head::new);
    if (before != null && (tooLarge.isEmpty() || !tooLarge.remove(before))) {
      head.inLine.remove(before);
    }
    if (after != null) {
      head.inLine.add(after);
    }
    changed.add(head);
  }

  /** Forgets the classes. The heads stay until the next update. */
  void clear() {
    turns.clear();
    tooLarge.clear();
    byPeers.values().forEach(head -> head.inLine.clear());
    changed.addAll(byPeers.values());
  }

  void on(Event event) {
    turns.on(event);
    if (event instanceof Event.NodeChanged change) {
      nodeChanged(change);
    }
  }

  private void nodeChanged(Event.NodeChanged change) {
    NodeState node = change.node();
    for (Head head : leading.values()) {
      if (head.shownToFit != null
          && (head.fitsOn.isEmpty()
              || head.fitsOn.contains(node.name())
              || dependsOnCapacity(head.shownToFit))
          && concerns(change, head.shownToFit)) {
        head.shownToFit = null;
        changed.add(head);
      }
    }
    if (!tooLarge.isEmpty()) {
      Room empty = node.roomWithout(holding -> true);
      tooLarge.stream()
          .filter(
              entry ->
                  concerns(change, entry)
                      && (dependsOnCapacity(entry) || couldUse(entry.first().demand, node, empty)))
          .toList()
          .forEach(entry -> replace(entry, entry));
    }
  }

  private boolean concerns(Event.NodeChanged change, ClassEntry entry) {
    Constraints constraints = entry.first().workload().constraints();
    return !change.labelsOnly()
        || hasFitTest
        || !constraints.nodeLabels().isEmpty()
        || constraints.sameLabel().isPresent()
        || constraints.nodeFilter().isPresent();
  }

  /** How much may be held for good beside the guarantees depends on every node, usable or not. */
  private static boolean dependsOnCapacity(ClassEntry entry) {
    Demand demand = entry.first().demand;
    return !demand.workload().isPreemptible() && !demand.quota().isEmpty();
  }

  private boolean couldUse(Demand demand, NodeState node, Room empty) {
    Room least = demand.leastRoom();
    return node.takesWork()
        && empty.holds(least)
        && NodeSelector.of(demand, least, ledger).mayMatch(node);
  }

  @SuppressWarnings("ReferenceEquality") // A class gets a new entry whenever its case changes.
  private @Nullable Waiter findHead(Head head, Instant now) {
    head.timer.set(null);
    int stuck = 0;
    for (Iterator<ClassEntry> each = head.inLine.iterator(); each.hasNext(); ) {
      ClassEntry entry = each.next();
      Waiter waiter = entry.first();
      ReservationState own = ledger.reservationOf(waiter.id());
      if (waiter.stuck && own != null && ++stuck == MOST_STUCK) {
        return null;
      }
      if (waiter.hookFailed
          || waiter.stuck
          || waiter.backsOff
          || (own != null && !own.isByWaiting())) {
        continue;
      }
      Instant turn = waiter.demand.seniority().since().plus(requireNonNull(reserveAfter));
      if (now.isBefore(turn)) {
        head.timer.set(turn);
        return null;
      }
      Set<String> nodes = entry == head.shownToFit ? head.fitsOn : nodesFor(waiter);
      if (nodes != null) {
        head.shownToFit = entry;
        head.fitsOn = nodes;
        return waiter;
      }
      each.remove();
      tooLarge.add(entry);
    }
    return null;
  }

  private @Nullable Set<String> nodesFor(Waiter waiter) {
    try {
      return emptyCluster.nodesFor(waiter.workload(), true);
    } catch (RuntimeException e) {
      return null; // The waiter's own attempts report what its hooks throw.
    }
  }
}

package io.gpusched.core.pending;

import static java.util.Objects.requireNonNull;

import io.gpusched.core.ledger.Demand;
import io.gpusched.core.ledger.Event;
import io.gpusched.core.ledger.Ledger;
import io.gpusched.core.ledger.NodeState;
import io.gpusched.core.ledger.ReservationState;
import io.gpusched.core.ledger.Room;
import io.gpusched.core.planning.EmptyCluster;
import io.gpusched.core.planning.Planner;
import io.gpusched.core.preemption.NodeSelector;
import io.gpusched.workload.Constraints;
import java.time.Duration;
import java.time.Instant;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.NavigableSet;
import java.util.Objects;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Knows whose turn it is to reserve by waiting, and has that waiter tried. Among each set of {@link
 * Peers} it is the <i>head</i>: the first in line, once it has waited long enough. Work that could
 * never fit is passed over, and so is work that has its victims, backs off or is stuck.
 */
public final class HeadsOfLine {
  /** With this many peers stuck on their reservations, one more would only be stuck beside them. */
  public static final int MOST_STUCK = 2;

  /** The blocked classes of some peers, and their head. */
  final class Head {
    final NavigableSet<ClassEntry> inLine =
        new TreeSet<>((one, other) -> Waiter.IN_LINE.compare(one.first(), other.first()));
    final Timers.Timer timer = timers.create(() -> changed.add(this));
    final Peers peers;
    @Nullable Waiter waiter;

    /** The entry that was last shown to fit an empty cluster, and on which nodes. */
    @Nullable ClassEntry shownToFit;

    Set<String> fitsOn = Set.of();

    Head(Peers peers) {
      this.peers = peers;
    }

    void retry() {
      if (waiter != null) {
        retry.accept(waiter);
      }
    }
  }

  private final Ledger ledger;
  private final boolean hasFitTest;
  private final EmptyCluster emptyCluster;
  private final Timers timers;
  private final @Nullable Duration reserveAfter;
  private final Consumer<Waiter> retry;
  private final Map<Peers, Head> byPeers = new LinkedHashMap<>();

  /** Those that have a head. */
  private final Set<Head> leading = new LinkedHashSet<>();

  private final Set<Head> changed = new LinkedHashSet<>();

  /** The classes that were passed over, which a change to a node may make heads after all. */
  private final Set<ClassEntry> tooLarge = new LinkedHashSet<>();

  /** The heads that found no room to reserve. */
  private final Set<Head> withoutRoom = new LinkedHashSet<>();

  HeadsOfLine(
      Planner planner,
      EmptyCluster emptyCluster,
      Timers timers,
      @Nullable Duration reserveAfter,
      Consumer<Waiter> retry) {
    ledger = planner.ledger();
    hasFitTest = planner.settings().fitTest() != null;
    this.emptyCluster = emptyCluster;
    this.timers = timers;
    this.reserveAfter = reserveAfter;
    this.retry = retry;
  }

  /**
   * Returns whether a waiter may reserve now. If it then finds no room, it is tried again when that
   * may have changed.
   */
  public boolean claimTurn(Waiter waiter) {
    Head head = waiter.leads;
    if (head == null || waiter.stuck || ledger.reservationOf(waiter.id()) != null) {
      return false;
    }
    withoutRoom.add(head);
    return true;
  }

  /**
   * Finds the heads that have changed. Call it when no one can be served, so that all who wait are
   * blocked.
   *
   * @return whether there is a new one
   */
  public boolean update(Instant now) {
    if (changed.isEmpty()) {
      return false;
    }
    List<Head> heads = List.copyOf(changed);
    changed.clear();
    boolean anyNew = false;
    for (Head head : heads) {
      Waiter first = findHead(head, now);
      if (!Objects.equals(first, head.waiter)) {
        appoint(head, first);
        anyNew |= first != null;
      }
      if (first == null && head.inLine.isEmpty() && !changed.contains(head)) {
        byPeers.remove(head.peers);
      }
    }
    return anyNew;
  }

  private void appoint(Head head, @Nullable Waiter first) {
    if (head.waiter != null && head.equals(head.waiter.leads)) {
      head.waiter.leads = null;
    }
    head.waiter = first;
    withoutRoom.remove(head);
    if (first == null) {
      leading.remove(head);
      head.shownToFit = null;
    } else {
      first.leads = head;
      leading.add(head);
      head.retry();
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

  /** Forgets the classes. The heads keep their turn until the next update. */
  void clear() {
    tooLarge.clear();
    byPeers.values().forEach(head -> head.inLine.clear());
    changed.addAll(byPeers.values());
  }

  void on(Event event) {
    if (event instanceof Event.NodeChanged change) {
      nodeChanged(change);
      retryThoseWithoutRoom();
    } else if (event instanceof Event.ReservationChanged change) {
      ReservationState reservation = change.reservation();
      if (reservation.isStalled()
          || !reservation.equals(ledger.reservationOf(reservation.workload().id()))) {
        retryThoseWithoutRoom();
      }
    } else if (event instanceof Event.AllocationChanged change) {
      // Other work is counted on to end anyway, but not a victim that has overstayed.
      if (change.wasStopping()) {
        retryThoseWithoutRoom();
      }
    }
  }

  private void retryThoseWithoutRoom() {
    for (Iterator<Head> each = withoutRoom.iterator(); each.hasNext(); each.remove()) {
      Head head = each.next();
      if (head.waiter != null && ledger.reservationOf(head.waiter.id()) == null) {
        head.retry();
      }
    }
  }

  private void nodeChanged(Event.NodeChanged change) {
    NodeState node = change.node();
    for (Head head : leading) {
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

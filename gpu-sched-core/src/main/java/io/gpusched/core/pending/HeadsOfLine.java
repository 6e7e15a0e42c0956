package io.gpusched.core.pending;

import static java.util.Objects.requireNonNull;

import com.google.common.collect.LinkedHashMultimap;
import com.google.common.collect.SetMultimap;
import io.gpusched.core.ledger.AllocationState;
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
 * Knows which waiter is at the head of each queue, and has it tried when it has been there long
 * enough to reserve. Work that could never fit is not a head, nor is work that has its victims.
 */
public final class HeadsOfLine {
  /** The blocked classes of one queue, and its head. */
  private final class Head {
    final NavigableSet<ClassEntry> inLine =
        new TreeSet<>((one, other) -> Waiter.IN_LINE.compare(one.first(), other.first()));
    final Timers.Timer timer = timers.create(this::retry);
    final String queue;
    @Nullable Waiter waiter;
    Instant dueAt = Instant.MAX;

    /** The entry that was last shown to fit an empty cluster, and on which nodes. */
    @Nullable ClassEntry shownToFit;

    Set<String> fitsOn = Set.of();

    Head(String queue) {
      this.queue = queue;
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
  private final Map<String, Head> byQueue = new LinkedHashMap<>();
  private final Set<Head> changed = new LinkedHashSet<>();

  /** The classes that were passed over, which a change to a node may make heads after all. */
  private final Set<ClassEntry> tooLarge = new LinkedHashSet<>();

  /** The heads that found no room to reserve. */
  private final Set<Head> withoutRoom = new LinkedHashSet<>();

  /** The heads whose reservation lapsed, by the work that has to end before they reserve again. */
  private final SetMultimap<AllocationState, Head> lapsed = LinkedHashMultimap.create();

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
   * Returns whether a waiter may reserve now. If it is a head and then finds no room, or if its
   * last lapse forbids it, it is tried again when that may have changed.
   */
  public boolean claimTurn(Waiter waiter, Instant now) {
    Head head = byQueue.isEmpty() ? null : byQueue.get(waiter.workload().queue());
    if (head == null
        || !waiter.equals(head.waiter)
        || now.isBefore(head.dueAt)
        || ledger.reservationOf(waiter.id()) != null) {
      return false;
    }
    if (!waiter.lapsedOn.isEmpty()
        && waiter.lapsedOn.stream().noneMatch(AllocationState::isReleased)) {
      waiter.lapsedOn.forEach(allocation -> lapsed.put(allocation, head));
      return false;
    }
    withoutRoom.add(head);
    return true;
  }

  /**
   * Finds the head of each queue that has changed. Call it when no one can be served, so that work
   * which starts at once does not restart another's wait.
   *
   * @return whether a new head may reserve at once
   */
  public boolean update(Instant now) {
    if (changed.isEmpty()) {
      return false;
    }
    List<Head> heads = List.copyOf(changed);
    changed.clear();
    boolean anyDue = false;
    for (Head head : heads) {
      Waiter first = firstThatMayLead(head);
      if (!Objects.equals(first, head.waiter)) {
        head.waiter = first;
        head.dueAt = now.plus(requireNonNull(reserveAfter));
        withoutRoom.remove(head);
        if (first != null && !now.isBefore(head.dueAt)) {
          head.retry();
          anyDue = true;
        }
      }
      head.timer.set(first != null && now.isBefore(head.dueAt) ? head.dueAt : null);
      if (first == null && head.inLine.isEmpty() && !changed.contains(head)) {
        byQueue.remove(head.queue);
      }
    }
    return anyDue;
  }

  /** Records that a class has come, gone or got another first waiter. */
  void replace(@Nullable ClassEntry before, @Nullable ClassEntry after) {
    if (reserveAfter == null) {
      return;
    }
    String queue = requireNonNull(before == null ? after : before).first().workload().queue();
    Head head = byQueue.computeIfAbsent(queue, Head::new);
    if (before != null && (tooLarge.isEmpty() || !tooLarge.remove(before))) {
      head.inLine.remove(before);
    }
    if (after != null) {
      head.inLine.add(after);
    }
    changed.add(head);
  }

  /** Forgets the classes, and keeps each head's wait in case it is the head again. */
  void clear() {
    tooLarge.clear();
    byQueue.values().forEach(head -> head.inLine.clear());
    changed.addAll(byQueue.values());
  }

  void on(Event event) {
    if (event instanceof Event.NodeChanged change) {
      nodeChanged(change);
      retryThoseWithoutRoom();
    } else if (event instanceof Event.ReservationChanged change) {
      ReservationState reservation = change.reservation();
      if (!reservation.equals(ledger.reservationOf(reservation.workload().id()))) {
        retryThoseWithoutRoom();
      }
    } else if (event instanceof Event.AllocationChanged change) {
      if (change.allocation().isReleased() && !lapsed.isEmpty()) {
        lapsed.removeAll(change.allocation()).forEach(Head::retry);
      }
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
    for (Head head : byQueue.values()) {
      if (head.shownToFit != null
          && (head.fitsOn.isEmpty() || head.fitsOn.contains(node.name()))
          && concerns(change, head.shownToFit)) {
        head.shownToFit = null;
        changed.add(head);
      }
    }
    if (!tooLarge.isEmpty() && node.takesWork()) {
      Room empty = node.roomWithout(holding -> true);
      tooLarge.stream()
          .filter(entry -> concerns(change, entry) && couldUse(entry.first().demand, node, empty))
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

  private boolean couldUse(Demand demand, NodeState node, Room empty) {
    Room least = demand.leastRoom();
    return empty.holds(least) && NodeSelector.of(demand, least, ledger).mayMatch(node);
  }

  @SuppressWarnings("ReferenceEquality") // A class gets a new entry whenever its case changes.
  private @Nullable Waiter firstThatMayLead(Head head) {
    for (Iterator<ClassEntry> each = head.inLine.iterator(); each.hasNext(); ) {
      ClassEntry entry = each.next();
      Waiter waiter = entry.first();
      ReservationState own = ledger.reservationOf(waiter.id());
      if (waiter.hookFailed || (own != null && !own.isByWaiting())) {
        continue;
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

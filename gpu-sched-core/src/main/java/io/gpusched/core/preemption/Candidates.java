package io.gpusched.core.preemption;

import com.google.common.collect.AbstractIterator;
import com.google.common.collect.Iterators;
import com.google.common.collect.PeekingIterator;
import io.gpusched.core.ledger.Booking;
import io.gpusched.core.ledger.Grant;
import io.gpusched.core.ledger.Holding;
import io.gpusched.core.ledger.Ledger;
import io.gpusched.core.ledger.NodeState;
import io.gpusched.core.ledger.QueueState;
import io.gpusched.core.placement.Scope;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.Iterator;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.PriorityQueue;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Lists the holdings that one asker could take, lazily, in the order most likely to be cheap. */
final class Candidates {
  private static final Comparator<Holding> MOST_PROMISING =
      Comparator.comparingLong(Candidates::tier).thenComparing(Holding.OLDEST_FIRST.reversed());

  private final Ledger ledger;
  private final Asker asker;
  private final Selection selection;

  Candidates(Ledger ledger, Asker asker, Selection selection) {
    this.ledger = ledger;
    this.asker = asker;
    this.selection = selection;
  }

  /** Returns the least top priority of a plan that includes this holding. */
  static long tier(Holding holding) {
    return holding instanceof Grant grant && !grant.isStopping()
        ? grant.workload().priority()
        : Long.MIN_VALUE;
  }

  /** Returns all: stopping work, reservations, then running work by priority and newest first. */
  PeekingIterator<Holding> all() {
    return under(ledger.queues().root());
  }

  /** Returns those in a queue or below it, in the order of {@link #all()}. */
  PeekingIterator<Holding> under(QueueState queue) {
    Iterator<Holding> leaving =
        Iterators.filter(
            Iterators.concat(ledger.stopping().iterator(), ledger.reserves().iterator()),
            holding -> queue.contains(holding.demand().leaf()));
    return candidates(
        asker.barred() == null ? Iterators.concat(leaving, new Running(queue)) : leaving);
  }

  /** Returns those that have room in a scope, in the order of {@link #all()}. */
  PeekingIterator<Holding> within(Scope scope) {
    if (scope.isWholeCluster()) {
      return all();
    }
    List<Holding> holdings = new ArrayList<>();
    scope.nodes().forEach(node -> holdings.addAll(on(node)));
    holdings.sort(MOST_PROMISING);
    return Iterators.peekingIterator(holdings.iterator());
  }

  /** Returns those that have room on a node, in no fixed order. */
  List<Holding> on(NodeState node) {
    return owners(bookingsOn(node));
  }

  /** Returns their bookings on a node, in no fixed order. */
  List<Booking> bookingsOn(NodeState node) {
    List<Booking> bookings = new ArrayList<>();
    for (Booking booking : node.bookings()) {
      Holding owner = booking.owner();
      if (owner != null && selection.isCandidate(owner)) {
        bookings.add(booking);
      }
    }
    return bookings;
  }

  static List<Holding> owners(List<Booking> bookings) {
    Set<Holding> owners = new LinkedHashSet<>();
    for (Booking booking : bookings) {
      Holding owner = booking.owner();
      if (owner != null) {
        owners.add(owner);
      }
    }
    return List.copyOf(owners);
  }

  private PeekingIterator<Holding> candidates(Iterator<Holding> holdings) {
    return Iterators.peekingIterator(Iterators.filter(holdings, selection::isCandidate));
  }

  /** Merges the leaves within reach at each priority, and never enters the others. */
  private final class Running extends AbstractIterator<Holding> {
    private final QueueState queue;
    private final Iterator<Map.Entry<Integer, Map<QueueState, Grant>>> priorities;
    private final PriorityQueue<Grant> fronts =
        new PriorityQueue<>(Holding.OLDEST_FIRST.reversed());

    Running(QueueState queue) {
      this.queue = queue;
      NavigableMap<Integer, Map<QueueState, Grant>> index = ledger.running().byPriority();
      priorities =
          (selection.entitlement().mayEverReclaim()
                  ? index
                  : index.headMap(asker.demand().workload().priority()))
              .entrySet()
              .iterator();
    }

    @Override
    protected @Nullable Holding computeNext() {
      while (fronts.isEmpty() && priorities.hasNext()) {
        Map.Entry<Integer, Map<QueueState, Grant>> level = priorities.next();
        level
            .getValue()
            .forEach(
                (leaf, newest) -> {
                  if (queue.contains(leaf)
                      && selection.entitlement().reaches(leaf, level.getKey())) {
                    fronts.add(newest);
                  }
                });
      }
      Grant next = fronts.poll();
      if (next == null) {
        return endOfData();
      }
      Grant older = next.older();
      if (older != null) {
        fronts.add(older);
      }
      return next;
    }
  }
}

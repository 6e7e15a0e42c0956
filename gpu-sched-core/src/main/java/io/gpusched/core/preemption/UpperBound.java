package io.gpusched.core.preemption;

import com.google.common.collect.Iterators;
import io.gpusched.core.ledger.Account;
import io.gpusched.core.ledger.Booking;
import io.gpusched.core.ledger.Domain;
import io.gpusched.core.ledger.Holding;
import io.gpusched.core.ledger.Ledger;
import io.gpusched.core.ledger.NodeState;
import io.gpusched.core.ledger.QueueState;
import io.gpusched.core.ledger.ReservationState;
import io.gpusched.core.ledger.Room;
import io.gpusched.core.ledger.RoomLevel;
import io.gpusched.core.ledger.Transaction;
import java.time.Duration;
import java.time.Instant;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Set;

/**
 * Tests whether a {@link Need} could be met if all that it may take were gone. A workload that
 * fails the test cannot be served in any way, and one that passes may still fail a real attempt:
 * the test ignores the host's hooks, and weighs each victim alone. It leaves the ledger as it was.
 */
public final class UpperBound {
  private final Ledger ledger;
  private final QueueState leaf;
  private final NodeSelector selector;
  private final Need need;
  private final Instant now;
  private final Candidates candidates;
  private final Blocker blocker;

  /** Creates the test for several waiters of a leaf, which notes in a blocker what it rests on. */
  public static UpperBound ofMerged(
      Ledger ledger,
      QueueState leaf,
      NodeSelector selector,
      Need need,
      Instant now,
      Duration victimTimeout,
      Blocker blocker) {
    Entitlement entitlement = new Entitlement(leaf, need, true, null, blocker);
    Candidates candidates = new Candidates(ledger, entitlement, now, victimTimeout, blocker);
    return new UpperBound(ledger, leaf, selector, need, now, candidates, blocker);
  }

  UpperBound(
      Ledger ledger,
      QueueState leaf,
      NodeSelector selector,
      Need need,
      Instant now,
      Candidates candidates,
      Blocker blocker) {
    this.ledger = ledger;
    this.leaf = leaf;
    this.selector = selector;
    this.need = need;
    this.now = now;
    this.candidates = candidates;
    this.blocker = blocker;
  }

  /**
   * Returns whether all the replicas might fit with one of them on a node that the selector suits.
   */
  public boolean hasRoomUsing(NodeState node) {
    int copies = copiesOn(node);
    if (copies == 0 || copies >= need.replicas()) {
      return copies > 0;
    }
    String label = selector.constraints().sameLabel().orElse(null);
    return hasRoomIn(
        label == null ? selector.domainIn(ledger.nodes()) : ledger.nodes().around(node, label),
        List.of());
  }

  /**
   * Returns whether all the replicas might fit somewhere.
   *
   * @param own the bookings of the workload's own reservation, which must be lifted
   */
  public boolean hasRoom(List<Booking> own) {
    return need.replicas() == 0 || hasRoomIn(selector.domainIn(ledger.nodes()), own);
  }

  /** Returns whether its accounts might pay for it. */
  public boolean hasQuota() {
    List<Account> exceeded = leaf.quota().exceededBy(need.charge());
    if (exceeded.isEmpty()) {
      return true;
    }
    try (Transaction.Trial trial = ledger.transaction().begin()) {
      if (need.timeLimit() != null) {
        ledger.reservations().stream().filter(this::isLent).forEach(ledger.transaction()::lift);
      }
      if (candidates.freeQuota(leaf.quota(), need.charge(), holding -> true)) {
        return true;
      }
    }
    blocker.untilRelieved(exceeded);
    return false;
  }

  private boolean hasRoomIn(Domain domain, List<Booking> own) {
    Iterator<NodeState> nodes =
        Iterators.transform(
            domain.levelsHolding(need.replica(), candidates.tierLimit()), RoomLevel::node);
    if (!own.isEmpty()) {
      nodes = Iterators.concat(Iterators.transform(own.iterator(), Booking::node), nodes);
    }
    String label = selector.constraints().sameLabel().orElse(null);
    Set<NodeState> seen = new HashSet<>();
    Map<String, Integer> copiesByDomain = new HashMap<>();
    while (nodes.hasNext()) {
      NodeState node = nodes.next();
      int copies = seen.add(node) ? copiesWithoutCandidates(node) : 0;
      if (copies > 0 && selector.matches(node)) {
        String value = label == null ? "" : node.node().labels().get(label);
        if (copies >= need.replicas()
            || copiesByDomain.merge(value, copies, Integer::sum) >= need.replicas()) {
          return true;
        }
      }
    }
    return false;
  }

  private int copiesOn(NodeState node) {
    return node.roomBelow(candidates.tierLimit()).holds(need.replica())
        ? copiesWithoutCandidates(node)
        : 0;
  }

  private int copiesWithoutCandidates(NodeState node) {
    Room room =
        node.roomWithout(held -> held.isLifted() || isLent(held) || candidates.contains(held));
    return selector.mostCopies(room, need.replica());
  }

  private boolean isLent(Holding holding) {
    return holding instanceof ReservationState reservation
        && reservation.admitsBackfill(need.timeLimit(), now);
  }
}

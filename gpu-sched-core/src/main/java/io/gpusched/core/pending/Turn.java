package io.gpusched.core.pending;

import static java.util.Objects.requireNonNull;

import com.google.common.collect.AbstractIterator;
import com.google.common.collect.Iterators;
import io.gpusched.core.ledger.QueueState;
import io.gpusched.core.ledger.Scope;
import io.gpusched.core.ledger.Tally;
import io.gpusched.core.ledger.UserState;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.HashMap;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.PriorityQueue;
import java.util.Queue;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * A queue or a line, as it would stand in the {@link ServiceOrder} if the waiters that it has given
 * so far had started. Each of those raises its share, so the turns go round as they will in fact.
 */
final class Turn {
  /** Gives the share of a queue or user, over its weight, with more charged to it from now on. */
  interface Shares {
    double of(Scope scope, long[] more);
  }

  private static final Comparator<Turn> MOST_DESERVING =
      Comparator.comparingDouble((Turn turn) -> turn.urgency)
          .thenComparingDouble(turn -> turn.share)
          .thenComparing(turn -> requireNonNull(turn.first), Waiter.IN_LINE);

  private final Scope scope;
  private final Shares shares;
  private final Tally started;
  private final List<Turn> children = new ArrayList<>(0);
  private final Queue<Turn> below = new PriorityQueue<>(1, MOST_DESERVING);
  private @Nullable Iterator<Waiter> line;
  private @Nullable Waiter first;
  private double urgency;
  private double share;

  private Turn(Scope scope, Shares shares, Tally started) {
    this.scope = scope;
    this.shares = shares;
    this.started = started;
  }

  /** Returns, lazily and in order, the waiters of some lines that pass a test. */
  static Iterator<Waiter> inOrder(
      Collection<Line> lines, Predicate<Waiter> test, QueueState root, Shares shares) {
    Turn top = new Turn(root, shares, new Tally());
    Map<QueueState, Turn> queues = new HashMap<>(Map.of(root, top));
    Map<UserState, Tally> startedByUser = new HashMap<>();
    for (Line line : lines) {
      Turn turn =
          new Turn(
              line.user, shares, startedByUser.computeIfAbsent(line.user, absent -> new Tally()));
      turn.line = Iterators.filter(line.waiters.iterator(), test::test);
      turn.urgency = 0.0 - line.priority;
      of(line.leaf, queues, shares).children.add(turn);
    }
    top.begin();
    return new AbstractIterator<>() {
      @Override
      protected @Nullable Waiter computeNext() {
        return top.first == null ? endOfData() : top.take();
      }
    };
  }

  private static Turn of(QueueState queue, Map<QueueState, Turn> known, Shares shares) {
    Turn turn = known.get(queue);
    if (turn == null) {
      turn = new Turn(queue, shares, new Tally());
      known.put(queue, turn);
      of(requireNonNull(queue.parent()), known, shares).children.add(turn);
    }
    return turn;
  }

  private void begin() {
    for (Turn child : children) {
      child.begin();
      offer(child);
    }
    advance();
  }

  private Waiter take() {
    Waiter taken = requireNonNull(first);
    Turn child = below.poll();
    if (child != null) {
      child.take();
      offer(child);
    }
    started.add(taken.demand.leastCharge(), 1);
    advance();
    return taken;
  }

  private void offer(Turn child) {
    if (child.first != null) {
      below.add(child);
    }
  }

  private void advance() {
    Turn neediest = below.peek();
    // A user's lines of lower priority were ranked before the higher ones gave their waiters.
    while (neediest != null && neediest.line != null && neediest.refreshShare()) {
      below.add(below.remove());
      neediest = below.peek();
    }
    if (line != null) {
      first = line.hasNext() ? line.next() : null;
    } else {
      first = neediest == null ? null : neediest.first;
      urgency =
          scope.queue().hasGuarantee()
              ? scope.queue().satisfaction(started.vector())
              : neediest != null && neediest.line == null ? neediest.urgency : 1;
    }
    refreshShare();
  }

  private boolean refreshShare() {
    double before = share;
    share = shares.of(scope, started.vector());
    return share != before;
  }
}

package io.gpusched.core.pending;

import static java.util.Objects.requireNonNull;

import io.gpusched.core.ledger.Holding;
import io.gpusched.core.ledger.Ledger;
import io.gpusched.core.ledger.NodeState;
import io.gpusched.core.ledger.QueueState;
import io.gpusched.core.ledger.Room;
import io.gpusched.core.ledger.Tally;
import io.gpusched.core.preemption.Need;
import io.gpusched.core.tree.SummaryTree;
import java.util.Arrays;
import java.util.Comparator;
import java.util.HashMap;
import java.util.Iterator;
import java.util.LinkedHashSet;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * The lines in the order in which they are served. At each level of the tree, queues under their
 * guarantee go first, the least satisfied leading, then the least dominant share over weight, and
 * then the queue whose first waiter would be first in one line.
 */
final class ServiceOrder {
  /** With more buckets than this, a line is taken to have a use for any room. */
  private static final int MOST_BUCKETS = 8;

  /**
   * What some lines could want, so that those which want nothing are passed over together.
   *
   * @param room what none of their blocked waiters needs less than, or null if they have none
   * @param priority the highest priority with which one may preempt
   */
  record Interest(boolean awake, @Nullable Room room, long priority, boolean mayReclaim) {
    Interest merge(Interest other) {
      Room least = room == null ? other.room : other.room == null ? room : room.min(other.room);
      return new Interest(
          awake || other.awake,
          least,
          Math.max(priority, other.priority),
          mayReclaim || other.mayReclaim);
    }

    boolean couldUse(NodeState node) {
      return room != null && node.roomBelow(priority, mayReclaim).holds(room);
    }
  }

  /** A queue that has waiters, as it stood when it was sorted. */
  private record Ranked(
      QueueState queue, double satisfaction, double share, Waiter first, Interest interest) {}

  private static final Comparator<Ranked> MOST_DESERVING =
      (one, other) -> {
        int order = Double.compare(one.satisfaction, other.satisfaction);
        order = order != 0 ? order : Double.compare(one.share, other.share);
        return order != 0 ? order : Waiter.IN_LINE.compare(one.first, other.first);
      };

  private final Ledger ledger;
  private final Map<QueueState, Line> lines;
  private final Map<QueueState, Ranked> ranked = new HashMap<>();
  private final Map<QueueState, SummaryTree<Ranked, Interest>> children = new HashMap<>();
  private final Set<QueueState> changed = new LinkedHashSet<>();
  private long[] capacity = {};

  ServiceOrder(Ledger ledger, Map<QueueState, Line> lines) {
    this.ledger = ledger;
    this.lines = lines;
  }

  /** Records that a leaf's usage or its line has changed. It is sorted when the order is needed. */
  void changed(QueueState leaf) {
    if (lines.containsKey(leaf) || ranked.containsKey(leaf)) {
      changed.add(leaf);
      return;
    }
    changed.remove(leaf);
    QueueState parent = leaf.parent();
    if (parent != null && parent.parent() != null) {
      changed(parent);
    }
  }

  /** Shows the lines whose interest passes a test to a visitor, until it returns a waiter. */
  @Nullable Waiter find(Predicate<Interest> test, Function<Line, @Nullable Waiter> visitor) {
    if (!Arrays.equals(capacity, ledger.nodes().capacity().vector())) {
      capacity = ledger.nodes().capacity().vector().clone();
      changed.addAll(lines.keySet());
    }
    for (Iterator<QueueState> each = changed.iterator(); each.hasNext(); each.remove()) {
      sort(each.next());
    }
    return find(ledger.queues().root(), test, visitor);
  }

  private @Nullable Waiter find(
      QueueState queue, Predicate<Interest> test, Function<Line, @Nullable Waiter> visitor) {
    SummaryTree<Ranked, Interest> below = children.get(queue);
    if (below == null) {
      Line line = lines.get(queue);
      return line == null ? null : visitor.apply(line);
    }
    Waiter found = null;
    for (Iterator<Ranked> each = below.matching(test); found == null && each.hasNext(); ) {
      found = find(each.next().queue, test, visitor);
    }
    return found;
  }

  private void sort(QueueState queue) {
    QueueState parent = queue.parent();
    if (parent == null) {
      return;
    }
    Ranked before = ranked.get(queue);
    Ranked after = rank(queue);
    SummaryTree<Ranked, Interest> siblings =
        children.computeIfAbsent(
            parent, absent -> new SummaryTree<>(MOST_DESERVING, Ranked::interest, Interest::merge));
    if (before != null && (after == null || MOST_DESERVING.compare(before, after) != 0)) {
      siblings.remove(before);
    }
    if (after == null) {
      ranked.remove(queue);
    } else {
      ranked.put(queue, after);
      siblings.put(after);
    }
    if (siblings.root() == null) {
      children.remove(parent);
    }
    sort(parent);
  }

  private @Nullable Ranked rank(QueueState queue) {
    Line line = lines.get(queue);
    SummaryTree<Ranked, Interest> below = children.get(queue);
    Ranked neediest = below == null ? null : below.first();
    // A queue with no guarantee of its own speaks for the guarantees below it.
    double satisfaction =
        queue.hasGuarantee()
            ? Math.min(1, largestRatio(queue.settled(), queue.guarantee()))
            : neediest == null ? 1 : neediest.satisfaction;
    double share = largestRatio(queue.settled(), capacity) / queue.spec().weight();
    if (below != null && neediest != null) {
      Interest interest = requireNonNull(below.root()).summary();
      return new Ranked(queue, satisfaction, share, neediest.first, interest);
    }
    return line == null
        ? null
        : new Ranked(queue, satisfaction, share, line.waiters.first(), interestOf(line));
  }

  private static Interest interestOf(Line line) {
    if (line.buckets().size() > MOST_BUCKETS) {
      return new Interest(line.isAwake(), Room.NONE, Holding.NEVER, true);
    }
    Interest interest = new Interest(line.isAwake(), null, Holding.NO_VICTIM, false);
    for (Bucket bucket : line.buckets()) {
      Need need = bucket.need();
      interest =
          interest.merge(
              new Interest(false, need.replica(), need.priority(), need.mayReclaimIn(line.leaf)));
    }
    return interest;
  }

  private static double largestRatio(Tally usage, long[] bounds) {
    double largest = 0;
    for (int id = 0; id < bounds.length; id++) {
      if (bounds[id] > 0) {
        largest = Math.max(largest, (double) usage.get(id) / bounds[id]);
      }
    }
    return largest;
  }
}

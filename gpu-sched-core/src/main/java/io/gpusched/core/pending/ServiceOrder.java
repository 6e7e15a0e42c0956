package io.gpusched.core.pending;

import static java.util.Objects.requireNonNull;

import io.gpusched.core.ledger.Ledger;
import io.gpusched.core.ledger.QueueState;
import io.gpusched.core.ledger.Scope;
import io.gpusched.core.tree.SummaryTree;
import java.time.Instant;
import java.util.Arrays;
import java.util.Collection;
import java.util.Comparator;
import java.util.HashMap;
import java.util.Iterator;
import java.util.LinkedHashSet;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * The lines in the order in which they are served. At each level of the tree, queues under their
 * guarantee go first, the least satisfied leading, and then the least {@link FairShare} over
 * weight. In a leaf it is the highest priority, and then the user with the least share. Between
 * equals, the one whose first waiter would be first in one line goes first.
 */
final class ServiceOrder {
  /** Searches the lines of a leaf for a waiter that is worth a try. */
  interface Visitor {
    boolean isWorthAVisit(Interest interest);

    @Nullable Waiter visit(QueueState leaf, SummaryTree<Ranked, Interest> lines);
  }

  /**
   * A queue that has waiters or one of its lines, as it stood when it was sorted.
   *
   * @param urgency the negated priority of a line, or how much of its guarantee a queue has
   */
  record Ranked(
      Scope scope,
      @Nullable Line line,
      double urgency,
      double share,
      Waiter first,
      Interest interest) {}

  private static final Comparator<Ranked> MOST_DESERVING =
      (one, other) -> {
        int order = Double.compare(one.urgency, other.urgency);
        order = order != 0 ? order : Double.compare(one.share, other.share);
        return order != 0 ? order : Waiter.IN_LINE.compare(one.first, other.first);
      };

  private final Ledger ledger;
  private final FairShare fairShare;
  private final Collection<Line> lines;
  private final Map<QueueState, LeafAtMax> atMax;
  private final Map<QueueState, Ranked> ranked = new HashMap<>();
  private final Map<QueueState, SummaryTree<Ranked, Interest>> children = new HashMap<>();
  private final Set<Line> changedLines = new LinkedHashSet<>();
  private final Set<QueueState> changedQueues = new LinkedHashSet<>();
  private long[] capacity = {};
  private long step;

  /** Creates the order of the lines in a live view, of which it must be told every change. */
  ServiceOrder(
      Ledger ledger,
      FairShare fairShare,
      Collection<Line> lines,
      Map<QueueState, LeafAtMax> atMax) {
    this.ledger = ledger;
    this.fairShare = fairShare;
    this.lines = lines;
    this.atMax = atMax;
  }

  /** Records that a line or its user's usage has changed. It is sorted when the order is needed. */
  void changed(Line line) {
    if (line.ranked != null || !line.waiters.isEmpty()) {
      changedLines.add(line);
    } else {
      changedLines.remove(line);
    }
  }

  /** Records that the usage of a leaf, and so of the queues above it, has changed. */
  void changed(QueueState leaf) {
    QueueState queue = leaf;
    while (queue != null && !ranked.containsKey(queue)) {
      queue = queue.parent();
    }
    if (queue != null) {
      changedQueues.add(queue);
    }
  }

  /** Shows the lines that are worth it to a visitor, until it returns a waiter. */
  @Nullable Waiter find(Visitor visitor, Instant now) {
    catchUp(now);
    return find(ledger.queues().root(), visitor);
  }

  /**
   * Returns the highest level at which others go before a line on account of their share, or null.
   */
  @Nullable Precedence precedenceOver(Line line, Instant now) {
    catchUp(now);
    Precedence highest = null;
    Ranked own = line.ranked;
    for (QueueState queue = line.leaf; queue != null; queue = queue.parent()) {
      Ranked first = requireNonNull(requireNonNull(children.get(queue)).first());
      boolean byGuarantee = first.line == null && first.urgency < requireNonNull(own).urgency;
      if (byGuarantee
          || (first.urgency == requireNonNull(own).urgency && first.share < own.share)) {
        highest =
            new Precedence(
                first.scope, first.share, requireNonNull(own).scope, own.share, byGuarantee);
      }
      own = ranked.get(queue);
    }
    return highest;
  }

  private @Nullable Waiter find(QueueState queue, Visitor visitor) {
    SummaryTree<Ranked, Interest> below = children.get(queue);
    if (below == null) {
      return null;
    }
    if (requireNonNull(below.root()).element().line != null) {
      return visitor.visit(queue, below);
    }
    Waiter found = null;
    for (Iterator<Ranked> each = below.matching(visitor::isWorthAVisit);
        found == null && each.hasNext(); ) {
      found = find(each.next().scope.queue(), visitor);
    }
    return found;
  }

  private void catchUp(Instant now) {
    if (step != fairShare.stepAt(now)
        || !Arrays.equals(capacity, ledger.nodes().capacity().vector())) {
      step = fairShare.stepAt(now);
      capacity = ledger.nodes().capacity().vector().clone();
      changedLines.addAll(lines);
    }
    for (Iterator<Line> each = changedLines.iterator(); each.hasNext(); each.remove()) {
      Line line = each.next();
      Ranked after = rank(line);
      move(line.leaf, line.ranked, after);
      line.ranked = after;
      changedQueues.add(line.leaf);
    }
    for (Iterator<QueueState> each = changedQueues.iterator(); each.hasNext(); each.remove()) {
      for (QueueState queue = each.next();
          queue.parent() != null;
          queue = requireNonNull(queue.parent())) {
        Ranked after = rank(queue);
        move(
            requireNonNull(queue.parent()),
            after == null ? ranked.remove(queue) : ranked.put(queue, after),
            after);
      }
    }
  }

  private void move(QueueState parent, @Nullable Ranked before, @Nullable Ranked after) {
    SummaryTree<Ranked, Interest> siblings =
        children.computeIfAbsent(
            parent, absent -> new SummaryTree<>(MOST_DESERVING, Ranked::interest, Interest::merge));
    if (before != null && (after == null || MOST_DESERVING.compare(before, after) != 0)) {
      siblings.remove(before);
    }
    if (after != null) {
      siblings.put(after);
    }
    if (siblings.root() == null) {
      children.remove(parent);
    }
  }

  private @Nullable Ranked rank(Line line) {
    return line.waiters.isEmpty()
        ? null
        : new Ranked(
            line.user,
            line,
            0.0 - line.priority,
            fairShare.shareOf(line.user, step, capacity),
            line.waiters.first(),
            Interest.of(line));
  }

  private @Nullable Ranked rank(QueueState queue) {
    SummaryTree<Ranked, Interest> below = children.get(queue);
    if (below == null) {
      return null;
    }
    Ranked neediest = requireNonNull(below.first());
    // A queue with no guarantee of its own speaks for the guarantees below it.
    double satisfaction =
        queue.hasGuarantee() ? queue.satisfaction() : neediest.line == null ? neediest.urgency : 1;
    double share = fairShare.weightedShareOf(queue, step, capacity);
    Interest interest = requireNonNull(below.root()).summary();
    LeafAtMax limit = atMax.get(queue);
    return new Ranked(
        queue,
        null,
        satisfaction,
        share,
        neediest.first,
        limit == null ? interest : limit.interest(interest));
  }
}

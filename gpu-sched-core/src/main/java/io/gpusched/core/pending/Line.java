package io.gpusched.core.pending;

import static java.util.Objects.requireNonNull;

import io.gpusched.core.ledger.NodeState;
import io.gpusched.core.ledger.NodeTable;
import io.gpusched.core.ledger.QueueState;
import io.gpusched.core.ledger.ReservationState;
import io.gpusched.core.ledger.UserState;
import io.gpusched.core.preemption.Need;
import io.gpusched.core.tree.SummaryTree;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.NavigableSet;
import java.util.PriorityQueue;
import java.util.Queue;
import java.util.Set;
import java.util.TreeSet;
import org.jspecify.annotations.Nullable;

/**
 * The waiters of one user and priority in a leaf, and the search for the first of them that is
 * worth a try.
 *
 * <p>An event puts the whole tree of a {@link Bucket} on a heap, in the place of its first waiter.
 * When a tree comes to the top, its summary is tested against the cluster as it is then. If no
 * waiter in it could be served, the whole tree is dropped, and otherwise it is split into its
 * parts. So once freed room has been given away, a few tests dismiss all the other waiters.
 */
final class Line {
  /** A bucket that more nodes than this have opened for is tested against the whole cluster. */
  private static final int MOST_NODES = 8;

  /**
   * Says whether some waiters of a bucket might be served: on one of some nodes or, if null, on
   * any.
   */
  interface Test {
    boolean mayServe(
        Bucket bucket, Need need, @Nullable ReservationState own, @Nullable List<NodeState> nodes);
  }

  /** An event as it concerns one bucket, and how many attempts the line had made by then. */
  private record Wake(Bucket bucket, @Nullable List<NodeState> nodes, long time) {}

  /** An active waiter alone, or some blocked classes and the event that may have unblocked them. */
  private record Candidate(
      Waiter first,
      SummaryTree.@Nullable Subtree<ClassEntry, ClassEntry> tree,
      @Nullable Wake wake,
      boolean isWholeBucket) {}

  final QueueState leaf;
  final UserState user;
  final int priority;
  final NavigableSet<Waiter> waiters = new TreeSet<>(Waiter.IN_LINE);
  private final Queue<Candidate> candidates =
      new PriorityQueue<>(4, (one, other) -> Waiter.IN_LINE.compare(one.first, other.first));
  private final Map<Bucket.Key, Bucket> buckets = new LinkedHashMap<>();
  private final Map<Map.@Nullable Entry<String, String>, Set<Bucket>> bucketsByLabel =
      new HashMap<>();
  private long attempts;
  private boolean hasActive;
  ServiceOrder.@Nullable Ranked ranked;

  /** The {@link LeafAtMax#openings} of its leaf when it last looked at the whole cluster. */
  long lookedAt;

  /** How many of the nodes that have ever opened it has been shown. */
  long nodesSeen;

  Line(UserState user, int priority, long nodesSeen) {
    leaf = user.queue();
    this.user = user;
    this.priority = priority;
    this.nodesSeen = nodesSeen;
  }

  Collection<Bucket> buckets() {
    return buckets.values();
  }

  Bucket bucketFor(Bucket.Key key, NodeTable nodes) {
    Bucket bucket = buckets.get(key);
    if (bucket == null) {
      bucket = new Bucket(this, key, nodes);
      buckets.put(key, bucket);
      bucketsByLabel.computeIfAbsent(bucket.label, absent -> new LinkedHashSet<>()).add(bucket);
    }
    return bucket;
  }

  void drop(Bucket bucket) {
    buckets.remove(bucket.key);
    Set<Bucket> filed = requireNonNull(bucketsByLabel.get(bucket.label));
    filed.remove(bucket);
    if (filed.isEmpty()) {
      bucketsByLabel.remove(bucket.label);
    }
  }

  /** Returns whether it has candidates, apart from any on nodes that it has not seen. */
  boolean isAwake() {
    return !candidates.isEmpty();
  }

  /** Returns whether a waiter that is to be tried whatever has happened may be among them. */
  boolean hasActive() {
    return hasActive;
  }

  void push(Waiter active) {
    hasActive = true;
    candidates.add(new Candidate(active, null, null, false));
  }

  /** Records that a class was tried, so that no earlier event has it tried again. */
  void tried(EquivalenceClass blocked) {
    blocked.triedAt = ++attempts;
  }

  /** Has a bucket searched for waiters that could use some nodes or, if those are null, any. */
  void wake(Bucket bucket, @Nullable List<NodeState> nodes) {
    push(bucket.classes.root(), new Wake(bucket, nodes, attempts), true);
  }

  /** Has one class tested against the whole cluster. */
  void wake(EquivalenceClass blocked) {
    push(blocked, new Wake(requireNonNull(blocked.bucket), null, attempts));
  }

  /** Wakes the buckets that could use some nodes on which room has opened. */
  void offer(List<NodeState> opened) {
    if (opened.size() > MOST_NODES * buckets.size()) {
      buckets.values().forEach(bucket -> wake(bucket, null));
      return;
    }
    Map<Bucket, List<NodeState>> byBucket = new LinkedHashMap<>();
    for (NodeState node : opened) {
      offer(node, null, byBucket);
      if (bucketsByLabel.size() > 1 || !bucketsByLabel.containsKey(null)) {
        node.node().labels().entrySet().forEach(label -> offer(node, label, byBucket));
      }
    }
    byBucket.forEach((bucket, nodes) -> wake(bucket, nodes.size() > MOST_NODES ? null : nodes));
  }

  /**
   * Returns the first waiter that is worth a try, or null. It stays a candidate until it has left
   * or has been parked.
   */
  @Nullable Waiter next(Test test) {
    for (Candidate top = candidates.peek(); top != null; top = candidates.peek()) {
      SummaryTree.Subtree<ClassEntry, ClassEntry> tree = top.tree;
      Wake wake = top.wake;
      if (tree == null || wake == null) {
        if (top.first.active) {
          return top.first;
        }
        candidates.remove();
      } else {
        boolean isSingle = tree.left() == null && tree.right() == null;
        boolean passes =
            isSingle || test.mayServe(wake.bucket, tree.summary().need(), null, wake.nodes);
        EquivalenceClass blocked = tree.summary().of();
        boolean isCurrent = top.first.equals(blocked.first()) && blocked.triedAt <= wake.time;
        // The first of a whole bucket is the likeliest to be served, so it is tested before any
        // split.
        if (passes
            && isCurrent
            && (isSingle || top.isWholeBucket)
            && mayServe(blocked, wake, test)) {
          return top.first;
        }
        candidates.remove();
        if (passes && !(isSingle && isCurrent)) {
          push(tree.left(), wake, false);
          push(tree.right(), wake, false);
          push(tree.element().of(), wake); // If its first has started, the next is worth a try.
        }
      }
    }
    hasActive = false;
    return null;
  }

  private static boolean mayServe(EquivalenceClass blocked, Wake wake, Test test) {
    EquivalenceClass.Owner owner = blocked.owner;
    return owner == null
        ? test.mayServe(wake.bucket, requireNonNull(blocked.entry).need(), null, wake.nodes)
        : test.mayServe(wake.bucket, owner.need(), owner.reservation(), wake.nodes);
  }

  private void offer(
      NodeState node,
      Map.@Nullable Entry<String, String> label,
      Map<Bucket, List<NodeState>> byBucket) {
    for (Bucket bucket : bucketsByLabel.getOrDefault(label, Set.of())) {
      if (bucket.need().mayFitOn(node, leaf) && bucket.suits(node)) {
        byBucket.computeIfAbsent(bucket, absent -> new ArrayList<>(2)).add(node);
      }
    }
  }

  private void push(EquivalenceClass blocked, Wake wake) {
    ClassEntry entry = blocked.entry;
    if (entry != null && blocked.triedAt <= wake.time) {
      push(new SummaryTree.Subtree<>(entry, entry, null, null, 0), wake, false);
    }
  }

  private void push(
      SummaryTree.@Nullable Subtree<ClassEntry, ClassEntry> tree,
      Wake wake,
      boolean isWholeBucket) {
    if (tree != null) {
      candidates.add(new Candidate(tree.summary().first(), tree, wake, isWholeBucket));
    }
  }
}

package io.gpusched.core.fragmentation;

import io.gpusched.core.ledger.NodeState;
import java.util.Arrays;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * Classes by their score for one shape, then by their earliest node, as a binary heap.
 *
 * <p>An entry is not touched when nodes leave its class. It then promises too much, which does no
 * harm, and is put right when it reaches the top.
 */
final class ClassHeap {
  /** The best node found so far, in a search that may span several heaps. */
  static final class Search {

    private final Predicate<NodeState> fits;
    private NodeClass.@Nullable Member best;
    private long bestScore;

    Search(Predicate<NodeState> fits) {

      this.fits = fits;
    }

    @Nullable NodeState result() {
      return best == null ? null : best.node();
    }

    private boolean isBeatenBy(long score, long order) {
      return best == null || precedes(score, order, bestScore, best.order());
    }

    private void offer(NodeClass nodeClass, long score) {

      for (NodeClass.Member member : nodeClass.members()) {
        if (!isBeatenBy(score, member.order())) {
          return;
        }
        if (fits.test(member.node())) {
          best = member;
          bestScore = score;
          return;
        }
      }
    }
  }

  private long[] scores = {};
  private long[] orders = {};
  private NodeClass[] classes = {};
  private int size;

  int size() {
    return size;
  }

  void add(NodeClass nodeClass, long score, long order) {
    if (size == classes.length) {
      int length = Math.max(8, 2 * size);
      scores = Arrays.copyOf(scores, length);
      orders = Arrays.copyOf(orders, length);
      classes = Arrays.copyOf(classes, length);
    }
    int at = size++;
    for (;
        at > 0 && precedes(score, order, scores[parent(at)], orders[parent(at)]);
        at = parent(at)) {
      move(parent(at), at);
    }
    put(at, nodeClass, score, order);
  }

  /** Offers a search the nodes that could beat what it has, with a cost taken off every score. */
  void search(Search search, long cost) {
    while (size > 0) {
      NodeClass.Member first = classes[0].first();
      if (first == null) {
        size--;
        sink(classes[size], scores[size], orders[size]);
      } else if (first.order() > orders[0]) {
        sink(classes[0], scores[0], first.order());
      } else {
        break;
      }
    }
    searchFrom(0, search, cost);
  }

  private void searchFrom(int at, Search search, long cost) {
    if (at < size && search.isBeatenBy(scores[at] - cost, orders[at])) {
      search.offer(classes[at], scores[at] - cost);
      int child = betterChild(at);
      searchFrom(child, search, cost);
      searchFrom(child % 2 == 1 ? child + 1 : child - 1, search, cost);
    }
  }

  /** Replaces the top entry. */
  private void sink(NodeClass nodeClass, long score, long order) {
    int at = 0;
    for (int child = betterChild(at);
        child < size && precedes(scores[child], orders[child], score, order);
        child = betterChild(at)) {
      move(child, at);
      at = child;
    }
    put(at, nodeClass, score, order);
  }

  private int betterChild(int at) {
    int left = 2 * at + 1;
    int right = left + 1;
    return right < size && precedes(scores[right], orders[right], scores[left], orders[left])
        ? right
        : left;
  }

  private void move(int from, int to) {
    put(to, classes[from], scores[from], orders[from]);
  }

  private void put(int at, NodeClass nodeClass, long score, long order) {
    classes[at] = nodeClass;
    scores[at] = score;
    orders[at] = order;
  }

  private static int parent(int at) {
    return (at - 1) / 2;
  }

  private static boolean precedes(long score, long order, long otherScore, long otherOrder) {
    return score != otherScore ? score > otherScore : order < otherOrder;
  }
}

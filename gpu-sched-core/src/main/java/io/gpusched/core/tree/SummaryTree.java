package io.gpusched.core.tree;

import com.google.common.collect.AbstractIterator;
import java.util.ArrayDeque;
import java.util.Comparator;
import java.util.Deque;
import java.util.Iterator;
import java.util.List;
import java.util.function.BinaryOperator;
import java.util.function.Function;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * A sorted set in which every subtree has a summary of its elements, so that a search can skip the
 * subtrees that hold nothing for it.
 *
 * <p>It is a treap whose subtrees never change: an edit makes new ones on the path to the root. So
 * a search that holds a subtree can go on while the set is edited, and sees the set as it was.
 *
 * @param <E> the elements
 * @param <S> their summaries
 */
public final class SummaryTree<E, S> {
  /** An element, with those before it on the left and those after it on the right. */
  public record Subtree<E, S>(
      E element,
      S summary,
      @Nullable Subtree<E, S> left,
      @Nullable Subtree<E, S> right,
      int weight) {}

  private final Comparator<E> order;
  private final Function<E, S> summarize;
  private final BinaryOperator<S> merge;
  private @Nullable Subtree<E, S> root;

  /** The latest of a fixed sequence of well mixed numbers, which keep the tree balanced. */
  private int weight = 0x2545F491;

  public SummaryTree(Comparator<E> order, Function<E, S> summarize, BinaryOperator<S> merge) {
    this.order = order;
    this.summarize = summarize;
    this.merge = merge;
  }

  public @Nullable Subtree<E, S> root() {
    return root;
  }

  /** Adds an element, in place of one that the order cannot tell from it. */
  public void put(E element) {
    weight ^= weight << 13;
    weight ^= weight >>> 17;
    weight ^= weight << 5;
    root = with(root, element);
  }

  /** Replaces all the elements, much faster than adding them one by one. */
  public void setAll(List<E> elements) {
    root = balanced(elements.stream().sorted(order).toList());
  }

  public void remove(E element) {
    root = without(root, element);
  }

  /** Returns the first element, or null if there is none. */
  public @Nullable E first() {
    Subtree<E, S> tree = root;
    while (tree != null && tree.left != null) {
      tree = tree.left;
    }
    return tree == null ? null : tree.element;
  }

  /**
   * Returns, lazily and in order, the elements whose summaries pass a test.
   *
   * @param test must pass the summary of any subtree that holds an element which it passes
   */
  public Iterator<E> matching(Predicate<S> test) {
    Deque<Subtree<E, S>> path = new ArrayDeque<>();
    return new AbstractIterator<>() {
      private @Nullable Subtree<E, S> below = root;

      @Override
      protected @Nullable E computeNext() {
        while (true) {
          for (; below != null && test.test(below.summary); below = below.left) {
            path.push(below);
          }
          Subtree<E, S> next = path.poll();
          if (next == null) {
            return endOfData();
          }
          below = next.right;
          if ((next.left == null && below == null) || test.test(summarize.apply(next.element))) {
            return next.element;
          }
        }
      }
    };
  }

  private @Nullable Subtree<E, S> balanced(List<E> sorted) {
    if (sorted.isEmpty()) {
      return null;
    }
    int middle = sorted.size() / 2;
    // The largest of that many mixed numbers would be about this, so later edits keep the balance.
    int largest = (int) (Integer.MAX_VALUE - (1L << Integer.SIZE) / (sorted.size() + 1));
    return subtree(
        sorted.get(middle),
        largest,
        balanced(sorted.subList(0, middle)),
        balanced(sorted.subList(middle + 1, sorted.size())));
  }

  private Subtree<E, S> with(@Nullable Subtree<E, S> tree, E element) {
    if (tree == null) {
      return subtree(element, weight, null, null);
    }
    int side = order.compare(element, tree.element);
    if (side == 0) {
      return subtree(element, tree.weight, tree.left, tree.right);
    }
    if (side < 0) {
      Subtree<E, S> left = with(tree.left, element);
      return left.weight > tree.weight
          ? linked(left, left.left, linked(tree, left.right, tree.right))
          : linked(tree, left, tree.right);
    }
    Subtree<E, S> right = with(tree.right, element);
    return right.weight > tree.weight
        ? linked(right, linked(tree, tree.left, right.left), right.right)
        : linked(tree, tree.left, right);
  }

  private @Nullable Subtree<E, S> without(@Nullable Subtree<E, S> tree, E element) {
    if (tree == null) {
      return null;
    }
    int side = order.compare(element, tree.element);
    if (side == 0) {
      return joined(tree.left, tree.right);
    }
    return side < 0
        ? linked(tree, without(tree.left, element), tree.right)
        : linked(tree, tree.left, without(tree.right, element));
  }

  private @Nullable Subtree<E, S> joined(
      @Nullable Subtree<E, S> first, @Nullable Subtree<E, S> second) {
    if (first == null || second == null) {
      return first == null ? second : first;
    }
    return first.weight > second.weight
        ? linked(first, first.left, joined(first.right, second))
        : linked(second, joined(first, second.left), second.right);
  }

  private Subtree<E, S> linked(
      Subtree<E, S> top, @Nullable Subtree<E, S> left, @Nullable Subtree<E, S> right) {
    return subtree(top.element, top.weight, left, right);
  }

  private Subtree<E, S> subtree(
      E element, int itsWeight, @Nullable Subtree<E, S> left, @Nullable Subtree<E, S> right) {
    S summary = summarize.apply(element);
    summary = left == null ? summary : merge.apply(left.summary, summary);
    summary = right == null ? summary : merge.apply(summary, right.summary);
    return new Subtree<>(element, summary, left, right, itsWeight);
  }
}

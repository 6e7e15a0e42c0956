package io.gpusched.core.tree;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.collect.Iterables;
import com.google.common.collect.Lists;
import java.util.Comparator;
import java.util.Iterator;
import java.util.List;
import java.util.NavigableSet;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.IntStream;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.constraints.IntRange;
import net.jqwik.api.constraints.Size;
import org.junit.jupiter.api.Test;

class SummaryTreeTest {
  /** Numbers in order, each subtree summarized by its largest last digit. */
  private static SummaryTree<Integer, Integer> newTree() {
    return new SummaryTree<>(Comparator.<Integer>naturalOrder(), number -> number % 10, Math::max);
  }

  @Property(seed = "1", tries = 200)
  void itFindsWhatAFilterOfASortedSetFinds(
      @ForAll @Size(max = 20) Set<@IntRange(max = 40) Integer> first,
      @ForAll List<@IntRange(min = -40, max = 40) Integer> edits,
      @ForAll @IntRange(max = 9) int leastDigit) {
    SummaryTree<Integer, Integer> tree = newTree();
    NavigableSet<Integer> plain = new TreeSet<>(first);
    tree.setAll(List.copyOf(first));
    for (int edit : edits) {
      if (edit < 0) {
        tree.remove(-edit);
        plain.remove(-edit);
      } else {
        tree.put(edit);
        plain.add(edit);
      }
    }
    assertThat(Lists.newArrayList(tree.matching(digit -> digit >= leastDigit)))
        .isEqualTo(plain.stream().filter(number -> number % 10 >= leastDigit).toList());
    assertThat(tree.first()).isEqualTo(Iterables.getFirst(plain, null));
  }

  @Test
  void aSearchThatHasBegunDoesNotSeeLaterEdits() {
    SummaryTree<Integer, Integer> tree = newTree();
    IntStream.range(0, 5).forEach(tree::put);
    Iterator<Integer> search = tree.matching(digit -> true);
    tree.remove(3);
    tree.put(7);
    assertThat(Lists.newArrayList(search)).containsExactly(0, 1, 2, 3, 4);
  }

  @Test
  void aSearchForOneOfManyLooksAtFewSummariesEvenIfTheyCameInOrder() {
    SummaryTree<Integer, Integer> tree = newTree();
    IntStream.range(0, 10_000).forEach(n -> tree.put(10 * n));
    tree.put(54_321);
    int[] looks = {0};
    assertThat(Lists.newArrayList(tree.matching(digit -> ++looks[0] > 0 && digit > 0)))
        .containsExactly(54_321);
    assertThat(looks[0]).isLessThan(100);
  }
}

package io.gpusched.testkit.jqwik;

import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import net.jqwik.api.Arbitraries;
import net.jqwik.api.Arbitrary;

/** Weighted choices that shrink towards the usual value. */
final class Choices {
  private Choices() {}

  /** Returns the usual value {@code weight} times as often as each of the others. */
  @SafeVarargs
  static <T> Arbitrary<T> mostly(int weight, T usual, T... others) {
    List<T> values = new ArrayList<>(Collections.nCopies(weight, usual));
    for (T other : others) {
      values.add(other);
    }
    return Arbitraries.of(values);
  }
}

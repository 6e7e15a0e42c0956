package io.gpusched.core.preemption;

import java.util.Comparator;
import org.jspecify.annotations.Nullable;

/** What taking some holdings costs. The fields are compared in order, and the lower price wins. */
record Price(long topPriority, double lostWork, int victims, int displaced, int awaited)
    implements Comparable<Price> {
  static final Price NOTHING = new Price(Long.MIN_VALUE, 0, 0, 0, 0);
  static final Price OF_AWAITING = new Price(Long.MIN_VALUE, 0, 0, 0, 1);
  static final Price OF_DISPLACING = new Price(Long.MIN_VALUE, 0, 0, 1, 0);

  private static final Comparator<Price> ORDER =
      Comparator.comparingLong(Price::topPriority)
          .thenComparingDouble(Price::lostWork)
          .thenComparingInt(Price::victims)
          .thenComparingInt(Price::displaced)
          .thenComparingInt(Price::awaited);

  static Price ofVictim(int priority, double lostWork) {
    return new Price(priority, lostWork, 1, 0, 0);
  }

  Price plus(Price other) {
    return new Price(
        Math.max(topPriority, other.topPriority),
        lostWork + other.lostWork,
        victims + other.victims,
        displaced + other.displaced,
        awaited + other.awaited);
  }

  /** Returns whether it costs no one else anything. */
  boolean isHarmless() {
    return victims == 0 && displaced == 0;
  }

  boolean beats(@Nullable Price other) {
    return other == null || compareTo(other) < 0;
  }

  @Override
  public int compareTo(Price other) {
    return ORDER.compare(this, other);
  }
}

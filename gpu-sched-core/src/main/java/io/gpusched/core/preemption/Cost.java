package io.gpusched.core.preemption;

import java.util.Comparator;
import org.jspecify.annotations.Nullable;

/** What taking some holdings costs. The fields are compared in order, and the lower cost wins. */
record Cost(long topPriority, double lostWork, int victims, int displaced, int awaited)
    implements Comparable<Cost> {
  static final Cost NOTHING = new Cost(Long.MIN_VALUE, 0, 0, 0, 0);
  static final Cost OF_AWAITING = new Cost(Long.MIN_VALUE, 0, 0, 0, 1);
  static final Cost OF_DISPLACING = new Cost(Long.MIN_VALUE, 0, 0, 1, 0);

  private static final Comparator<Cost> ORDER =
      Comparator.comparingLong(Cost::topPriority)
          .thenComparingDouble(Cost::lostWork)
          .thenComparingInt(Cost::victims)
          .thenComparingInt(Cost::displaced)
          .thenComparingInt(Cost::awaited);

  static Cost ofVictim(int priority, double lostWork) {
    return new Cost(priority, lostWork, 1, 0, 0);
  }

  Cost plus(Cost other) {
    return new Cost(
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

  boolean beats(@Nullable Cost other) {
    return other == null || compareTo(other) < 0;
  }

  @Override
  public int compareTo(Cost other) {
    return ORDER.compare(this, other);
  }
}

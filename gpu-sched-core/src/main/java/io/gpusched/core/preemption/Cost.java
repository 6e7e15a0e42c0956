package io.gpusched.core.preemption;

import io.gpusched.core.ledger.Holding;
import java.util.Comparator;
import org.jspecify.annotations.Nullable;

/**
 * What taking some holdings costs. The fields are compared in order, and the lower cost wins.
 *
 * @param repeats how often the victims have been preempted before, beyond the first few times
 * @param graveLoss the lost work that outweighs fairness: that of long runs, or by the host's
 *     measure
 * @param unfairness how far below another borrower a victim's queue is taken
 * @param shrunkPriority the highest priority of the elastic workloads that give back replicas
 * @param shrunk how many replicas those are
 * @param gaps how many replicas are numbered above those, so that the highest go first
 */
record Cost(
    long topPriority,
    long repeats,
    double graveLoss,
    double unfairness,
    double lostWork,
    int victims,
    long shrunkPriority,
    int shrunk,
    long gaps,
    int displaced,
    int awaited)
    implements Comparable<Cost> {
  private static final long NONE = Long.MIN_VALUE;

  static final Cost NOTHING = new Cost(NONE, 0, 0, 0, 0, 0, NONE, 0, 0, 0, 0);
  static final Cost OF_AWAITING = new Cost(NONE, 0, 0, 0, 0, 0, NONE, 0, 0, 0, 1);
  static final Cost OF_DISPLACING = new Cost(NONE, 0, 0, 0, 0, 0, NONE, 0, 0, 1, 0);

  private static final Comparator<Cost> ORDER =
      Comparator.comparingLong(Cost::topPriority)
          .thenComparingLong(Cost::repeats)
          .thenComparingDouble(Cost::graveLoss)
          .thenComparingDouble(Cost::unfairness)
          .thenComparingDouble(Cost::lostWork)
          .thenComparingInt(Cost::victims)
          .thenComparingLong(Cost::shrunkPriority)
          .thenComparingInt(Cost::shrunk)
          .thenComparingInt(Cost::displaced)
          .thenComparingInt(Cost::awaited)
          .thenComparingLong(Cost::gaps);

  static Cost ofStopping(long priority, long repeats, double graveLoss, double lostWork) {
    return new Cost(priority, repeats, graveLoss, 0, lostWork, 1, NONE, 0, 0, 0, 0);
  }

  static Cost ofShrinking(Holding surplus) {
    return new Cost(
        Holding.SURPLUS,
        0,
        0,
        0,
        0,
        0,
        surplus.workload().priority(),
        surplus.bookings().size(),
        surplus.workload().replicas().size() - 1 - surplus.bookings().get(0).replica(),
        0,
        0);
  }

  Cost plus(Cost other) {
    return new Cost(
        Math.max(topPriority, other.topPriority),
        repeats + other.repeats,
        graveLoss + other.graveLoss,
        Math.max(unfairness, other.unfairness),
        lostWork + other.lostWork,
        victims + other.victims,
        Math.max(shrunkPriority, other.shrunkPriority),
        shrunk + other.shrunk,
        gaps + other.gaps,
        displaced + other.displaced,
        awaited + other.awaited);
  }

  Cost withUnfairness(double amount) {
    return amount == unfairness
        ? this
        : new Cost(
            topPriority,
            repeats,
            graveLoss,
            amount,
            lostWork,
            victims,
            shrunkPriority,
            shrunk,
            gaps,
            displaced,
            awaited);
  }

  /** Returns whether it costs no one else anything. */
  boolean isHarmless() {
    return victims == 0 && shrunk == 0 && displaced == 0;
  }

  /** Compares all but the shares of queues and the first hours of runs. */
  boolean isNoGraverThan(Cost other) {
    return topPriority <= other.topPriority
        && repeats <= other.repeats
        && graveLoss <= other.graveLoss
        && victims <= other.victims
        && shrunkPriority <= other.shrunkPriority
        && shrunk <= other.shrunk
        && displaced <= other.displaced;
  }

  boolean beats(@Nullable Cost other) {
    return other == null || compareTo(other) < 0;
  }

  @Override
  public int compareTo(Cost other) {
    return ORDER.compare(this, other);
  }
}

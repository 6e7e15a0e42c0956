package io.gpusched.resource;

import io.gpusched.check.Checks;
import java.math.BigInteger;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * An exact fraction of a capacity. It is above one when the amount exceeds the capacity, and
 * infinite when there is an amount but no capacity. Immutable.
 */
public final class Share implements Comparable<Share> {
  private final long amount;
  private final long capacity;

  private Share(long amount, long capacity) {
    this.amount = amount;
    this.capacity = capacity;
  }

  /** Returns {@code amount / capacity}. Neither may be negative. Nothing of nothing is zero. */
  public static Share of(long amount, long capacity) {
    Checks.range("amount", amount, 0, Long.MAX_VALUE);
    Checks.range("capacity", capacity, 0, Long.MAX_VALUE);
    if (amount == 0) {
      return new Share(0, 1);
    }
    long divisor = BigInteger.valueOf(amount).gcd(BigInteger.valueOf(capacity)).longValue();
    return new Share(amount / divisor, capacity / divisor);
  }

  /** Returns an approximation, for display. Compare shares with {@link #compareTo}. */
  public double toDouble() {
    return (double) amount / capacity;
  }

  @Override
  public int compareTo(Share other) {
    int high =
        Long.compare(
            Math.multiplyHigh(amount, other.capacity), Math.multiplyHigh(other.amount, capacity));
    return high != 0
        ? high
        : Long.compareUnsigned(amount * other.capacity, other.amount * capacity);
  }

  @Override
  public boolean equals(@Nullable Object other) {
    return other instanceof Share that && amount == that.amount && capacity == that.capacity;
  }

  @Override
  public int hashCode() {
    return Objects.hash(amount, capacity);
  }

  @Override
  public String toString() {
    return amount + "/" + capacity;
  }
}

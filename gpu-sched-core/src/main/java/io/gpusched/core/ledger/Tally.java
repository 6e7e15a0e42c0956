package io.gpusched.core.ledger;

import java.util.Arrays;

/** A running total of vectors that are indexed by resource id and may differ in length. */
public final class Tally {
  private long[] amounts = new long[ResourceIds.STANDARD];

  /** Returns one amount of a vector, which is 0 past its end. */
  public static long get(long[] vector, int id) {
    return id < vector.length ? vector[id] : 0;
  }

  public long get(int id) {
    return get(amounts, id);
  }

  public boolean isEmpty() {
    return Arrays.stream(amounts).allMatch(amount -> amount == 0);
  }

  /** Adds a vector some number of times, which is -1 to take it away. */
  public void add(long[] vector, int times) {
    if (vector.length > amounts.length) {
      amounts = Arrays.copyOf(amounts, vector.length);
    }
    for (int id = 0; id < vector.length; id++) {
      amounts[id] += times * vector[id];
    }
  }

  /** Returns the first resource whose total would not fit in 64 bits with {@code more}, or -1. */
  int overflowWith(long[] more) {
    for (int id = 0; id < more.length; id++) {
      if (more[id] > Long.MAX_VALUE - get(id)) {
        return id;
      }
    }
    return -1;
  }

  /** Returns the totals themselves, not a copy. */
  public long[] vector() {
    return amounts;
  }
}

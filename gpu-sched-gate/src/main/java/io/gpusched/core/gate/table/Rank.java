package io.gpusched.core.gate.table;

/**
 * A request's place in line; smaller goes first. It is the time at which the request began to wait,
 * moved below zero once it is overdue. Every gate on a host thus sees one order, which is why
 * requests for several GPUs cannot deadlock.
 */
public final class Rank {
  /** Behind everyone: a newcomer, or a client that has no waiter. */
  public static final long NONE = Long.MAX_VALUE;

  private static final long OVERDUE = 1L << 62;

  private Rank() {}

  public static long of(long waitingSince, boolean overdue) {
    return overdue ? waitingSince - OVERDUE : waitingSince;
  }

  public static boolean isOverdue(long rank) {
    return rank < 0;
  }
}

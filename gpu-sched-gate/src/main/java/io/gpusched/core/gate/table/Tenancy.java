package io.gpusched.core.gate.table;

/**
 * The first word of a slot: whose it is (a 40-bit token), how far that client has joined (2 bits),
 * and how many permits it holds (22 bits). Zero is a free slot. Since all else that a client has
 * counts only while this word bears its token, one compare-and-set removes a client whole.
 */
final class Tenancy {
  /** The slot's other words may still be a former tenant's. */
  static final int CLAIMED = 0;

  /** Described, and waiting to join. */
  static final int QUEUED = 1;

  /** About to join, unless a rival sends it back to the queue. */
  static final int CANDIDATE = 2;

  static final int MEMBER = 3;

  static final int MAX_PERMITS = (1 << 22) - 1;
  static final long MAX_TOKEN = (1L << 40) - 1;

  private Tenancy() {}

  static long of(long token, int stage) {
    return token << 24 | (long) stage << 22;
  }

  static long token(long word) {
    return word >>> 24;
  }

  static int stage(long word) {
    return (int) (word >>> 22) & 3;
  }

  static int permits(long word) {
    return (int) word & MAX_PERMITS;
  }
}

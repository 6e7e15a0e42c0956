package io.gpusched.core.gate.admission;

/** Tells when a client that set a longest wait is owed a turn. It has one turn at a time. */
final class Turns {
  private static final long IN_PROGRESS = Long.MAX_VALUE;

  private final long longestWait;

  /** Waiting before this does not count. */
  private volatile long countFrom;

  Turns(long longestWait) {
    this.longestWait = longestWait;
  }

  /** Returns when a request that has waited since {@code since} becomes overdue. */
  long dueAt(long since) {
    long from = countFrom;
    return from == IN_PROGRESS ? Long.MAX_VALUE : Math.max(since, from) + longestWait;
  }

  synchronized void begin() {
    countFrom = IN_PROGRESS;
  }

  synchronized void end(long now) {
    countFrom = now;
  }

  /** Forgets the wait so far, which was for the client's own share. */
  synchronized void restart(long now) {
    countFrom = Math.max(countFrom, now);
  }
}

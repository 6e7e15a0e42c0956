package io.gpusched.core.gate.table;

/**
 * What a client tells the others about itself.
 *
 * @param ticket when it began to wait to have a GPU to itself, or 0 if it shares
 */
public record Profile(
    String name,
    int priority,
    long holdOffNanos,
    double computeShare,
    long memoryLimitBytes,
    long ticket) {
  /** The most memory that the gate counts, 4 PiB. As a limit, it means none. */
  public static final long MAX_BYTES = 1L << 52;

  public boolean isSole() {
    return ticket != 0;
  }

  /** One that has the GPU to itself holds back those of its own priority too. */
  public boolean outranks(Profile other) {
    return priority > other.priority || (priority == other.priority && isSole() && !other.isSole());
  }
}

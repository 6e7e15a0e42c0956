package io.gpusched.core.gate.table;

/** What a client tells the others about itself. */
public record Profile(
    String name, int priority, long holdOffNanos, double computeShare, long memoryLimitBytes) {
  /** The most memory that the gate counts, 4 PiB. As a limit, it means none. */
  public static final long MAX_BYTES = 1L << 52;
}

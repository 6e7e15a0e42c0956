package io.gpusched.core.gate.admission;

/**
 * Keeps a client to its share of time. Credit grows at the rate of the share, and is spent while
 * the client holds a permit that counts. A client that runs out rests until it has a whole burst
 * again: in short rests its own hold-off would keep the others out, and the GPU would idle.
 */
final class ShareMeter {
  private static final long SHORTEST_PERIOD_NANOS = 100_000_000;
  private static final long LONGEST_PERIOD_NANOS = 1_000_000_000;
  private static final int HOLD_OFFS_PER_REST = 5;

  private final double share;
  private final boolean strict;
  private final long period;
  private final double burst;

  private double credit;
  private long settledAt;
  private boolean counted;
  private boolean resting;

  /** Whether credit is full and nothing counts, so that time need not be tracked. */
  private volatile boolean idle = true;

  ShareMeter(double share, boolean strict, long holdOffNanos) {
    this.share = share;
    this.strict = strict;
    this.period =
        Pace.clamp(
            (long) ((double) holdOffNanos * HOLD_OFFS_PER_REST / (1 - share)),
            SHORTEST_PERIOD_NANOS,
            LONGEST_PERIOD_NANOS);
    this.burst = share * (1 - share) * (double) period;
    this.credit = burst;
  }

  /** Returns whether there is nothing to record for as long as nobody else wants the GPU. */
  boolean isIdle() {
    return idle && !strict;
  }

  /**
   * Records the time since the last call, and returns whether the client must now rest.
   *
   * @param held whether the client has had a permit since the last call
   * @param contended whether another client wants the GPU now
   */
  synchronized boolean settle(long now, boolean held, boolean contended) {
    boolean counts = strict || contended;
    long elapsed = idle ? 0 : Math.max(0, now - settledAt);
    // If contention came or went in between, when is unknown, so at most one period is charged.
    long spent = !held || !(counts || counted) ? 0 : counts && counted ? elapsed : period;
    // Room for a second burst lets a client make up for waking late.
    credit =
        Math.min(2 * burst, credit + share * (double) elapsed - (double) Math.min(spent, elapsed));
    resting = credit < 0 || (resting && credit < burst);
    settledAt = Math.max(settledAt, now);
    counted = counts;
    boolean nowIdle = !counts && credit >= burst;
    if (idle != nowIdle) {
      idle = nowIdle;
    }
    return resting && counts;
  }

  /** Returns when the current rest ends. */
  synchronized long restsUntil() {
    return settledAt + (long) Math.min((burst - credit) / share, (double) Pace.FOREVER);
  }
}

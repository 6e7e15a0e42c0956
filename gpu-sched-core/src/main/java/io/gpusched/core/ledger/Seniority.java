package io.gpusched.core.ledger;

import com.google.common.math.IntMath;
import java.time.Instant;

/**
 * What a workload keeps from one start to the next.
 *
 * @param serial its place in the order of submission
 * @param since when it was first submitted. A later serial never has an earlier time
 * @param preemptions how often it has been preempted
 * @param reclaims how often that was because another queue took back what it had borrowed
 */
public record Seniority(long serial, Instant since, int preemptions, int reclaims) {
  /** That of a workload which no scheduler has seen. */
  public static final Seniority NONE = new Seniority(Long.MAX_VALUE, Instant.EPOCH, 0, 0);

  public Seniority withPreemptions(int count) {
    return new Seniority(serial, since, count, reclaims);
  }

  public Seniority afterPreemption(boolean reclaimed) {
    return new Seniority(
        serial, since, IntMath.saturatedAdd(preemptions, 1), reclaims + (reclaimed ? 1 : 0));
  }
}

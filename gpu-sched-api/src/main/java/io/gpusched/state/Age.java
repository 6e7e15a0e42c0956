package io.gpusched.state;

import io.gpusched.check.Checks;
import java.time.Instant;
import java.util.Set;

/**
 * What a workload keeps from one start to the next.
 *
 * @param serial its place in the order of submission
 * @param reclaims how many of its preemptions took back what its queue had borrowed
 * @param moved the ids of the workloads that have been moved for it
 */
public record Age(long serial, Instant since, int preemptions, int reclaims, Set<String> moved) {
  public Age {
    Checks.range("serial", serial, 0, Long.MAX_VALUE);
    Checks.range("preemptions", preemptions, 0, Integer.MAX_VALUE);
    Checks.range("reclaims", reclaims, 0, Integer.MAX_VALUE);
  }
}

package io.gpusched.core.ledger;

import com.google.common.collect.ImmutableSet;
import com.google.common.collect.ImmutableSortedSet;
import com.google.common.collect.Iterables;
import com.google.common.math.IntMath;
import io.gpusched.state.Age;
import java.time.Instant;
import java.util.Set;

/**
 * What a workload keeps from one start to the next.
 *
 * @param serial its place in the order of submission
 * @param since when it was first submitted. A later serial never has an earlier time
 * @param preemptions how often it has been preempted
 * @param reclaims how often that was because another queue took back what it had borrowed
 * @param moved the ids of the workloads that have been moved for it
 */
public record Seniority(
    long serial, Instant since, int preemptions, int reclaims, Set<String> moved) {
  /** That of a workload which no scheduler has seen. */
  public static final Seniority NONE = of(Long.MAX_VALUE, Instant.EPOCH);

  public static Seniority of(long serial, Instant since) {
    return new Seniority(serial, since, 0, 0, Set.of());
  }

  public static Seniority load(Age age) {
    return new Seniority(age.serial(), age.since(), age.preemptions(), age.reclaims(), age.moved());
  }

  public Age save() {
    return new Age(serial, since, preemptions, reclaims, ImmutableSortedSet.copyOf(moved));
  }

  public Seniority afterMoving(Iterable<String> ids) {
    return new Seniority(
        serial, since, preemptions, reclaims, ImmutableSet.copyOf(Iterables.concat(moved, ids)));
  }

  public Seniority withPreemptions(int count) {
    return new Seniority(serial, since, count, reclaims, moved);
  }

  public Seniority afterPreemption(boolean reclaimed) {
    return new Seniority(
        serial, since, IntMath.saturatedAdd(preemptions, 1), reclaims + (reclaimed ? 1 : 0), moved);
  }
}

package io.gpusched.core.scheduler;

import static java.util.Objects.requireNonNull;

import com.google.common.collect.Comparators;
import io.gpusched.core.ledger.QueueState;
import io.gpusched.core.pending.Waiter;
import io.gpusched.core.preemption.Preemptor;
import io.gpusched.placement.Reason;
import java.time.Duration;
import java.time.Instant;
import java.time.InstantSource;
import org.jspecify.annotations.Nullable;

/**
 * The scheduler's own settings.
 *
 * @param reserveAfter null if no one reserves by waiting
 */
public record SchedulerSettings(
    InstantSource clock,
    boolean preempts,
    @Nullable Duration reserveAfter,
    Duration halfLife,
    Duration firstBackoff,
    Duration longestBackoff,
    int attemptsPerRound) {
  private static final int MOST_DOUBLINGS = 20;

  SchedulerSettings withClock(InstantSource other) {
    return new SchedulerSettings(
        other, preempts, reserveAfter, halfLife, firstBackoff, longestBackoff, attemptsPerRound);
  }

  /** Returns how long a workload is left alone after its launch has failed this many times. */
  Duration backoff(int failures) {
    return Comparators.min(doubled(firstBackoff, failures - 1), longestBackoff);
  }

  /**
   * Returns how long a reservation made by waiting goes with no progress before it stalls, after
   * earlier stalls.
   */
  Duration patience(int stalls) {
    return doubled(Comparators.max(requireNonNull(reserveAfter), Duration.ofSeconds(1)), stalls);
  }

  /** Returns a waiter with the right to preempt that it has now. */
  Preemptor preemptor(Waiter waiter, Instant now) {
    Duration delay = waiter.preemptionDelay();
    Reason barred = null;
    if (!mayEverPreempt(waiter)) {
      barred = Reason.MAY_NOT_PREEMPT;
    } else if (!delay.isZero() && now.isBefore(waiter.since.plus(delay))) {
      barred = Reason.PREEMPTION_DELAY;
    }
    QueueState leaf = waiter.demand.leaf();
    // Work with a minimum runtime could not be stopped when the owner of the room needs it.
    boolean mayBeProvisional =
        preempts
            && !waiter.demand.isAnchored()
            && waiter.workload().isPreemptible()
            && leaf.allowsProvisional()
            && leaf.minRuntime().isZero()
            && !Preemptor.wasPreemptedOften(waiter.demand);
    return new Preemptor(waiter.demand, now, barred, waiter.preemptedBefore, mayBeProvisional);
  }

  /**
   * Returns whether a waiter lets larger heads go first. It does not once it has waited as long as
   * they have to, or if its user has nothing running and so is owed the next free GPU.
   */
  boolean yieldsToHeads(Waiter waiter, Instant now) {
    return !waiter.demand.user().settled().isEmpty()
        && now.isBefore(waiter.demand.seniority().since().plus(requireNonNull(reserveAfter)));
  }

  /** Returns whether a waiter's reservation may let provisional work in. */
  boolean lends(Waiter waiter) {
    return mayEverPreempt(waiter) && waiter.demand.leaf().allowsProvisional();
  }

  private boolean mayEverPreempt(Waiter waiter) {
    return preempts && waiter.workload().mayPreempt() && !waiter.preemptionForbidden;
  }

  private static Duration doubled(Duration duration, int times) {
    return duration.multipliedBy(1L << Math.min(times, MOST_DOUBLINGS));
  }
}

package io.gpusched.core.preemption;

import com.google.common.collect.Comparators;
import io.gpusched.core.ledger.QueueState;
import io.gpusched.placement.Reason;
import java.time.Instant;
import java.util.Arrays;
import java.util.HashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * What got in the way during one search for victims, which says why it failed and when to retry.
 */
public final class Findings {
  boolean sawCandidate;

  /**
   * Whether a set of victims made room, but the asker as it would be charged had no right to it.
   */
  boolean sawUnentitled;

  boolean sawVeto;
  boolean cutShort;
  private @Nullable Instant firstMaturity;

  /** The queues whose guarantee protected some work, each with the least usage at which it did. */
  private final Map<QueueState, long[]> protectors = new HashMap<>();

  /** Returns why there are no victims. */
  public Reason reason() {
    return cutShort ? Reason.SEARCH_LIMIT : obstacle();
  }

  /** Returns what stood in the way of the sets of victims that were tried. */
  public Reason obstacle() {
    if (sawVeto) {
      return Reason.VETOED;
    }
    if (firstMaturity != null) {
      return Reason.MIN_RUNTIME;
    }
    if (dependsOnUsage()) {
      return Reason.PROTECTED;
    }
    return sawCandidate ? Reason.NO_ROOM : Reason.NO_CANDIDATES;
  }

  /** Returns when a workload that was too young to take no longer is, or null if there was none. */
  public @Nullable Instant firstMaturity() {
    return firstMaturity;
  }

  /** Returns whether a start elsewhere could help, by taking a queue past its guarantee. */
  public boolean dependsOnUsage() {
    return sawUnentitled || !protectors.isEmpty();
  }

  /** Returns whether victims were found that made room, and were then refused. */
  boolean sawRefusal() {
    return sawVeto || sawUnentitled;
  }

  /** Returns whether work that was too young or protected may no longer be. */
  boolean areOutdatedAt(Instant now) {
    if (firstMaturity != null && !firstMaturity.isAfter(now)) {
      return true;
    }
    for (Map.Entry<QueueState, long[]> protector : protectors.entrySet()) {
      long[] usage = protector.getValue();
      for (int id = 0; id < usage.length; id++) {
        if (protector.getKey().settled().get(id) > usage[id]) {
          return true;
        }
      }
    }
    return false;
  }

  void sawTooYoung(Instant maturity) {
    firstMaturity = firstMaturity == null ? maturity : Comparators.min(firstMaturity, maturity);
  }

  void sawProtectionBy(QueueState queue) {
    long[] guarantee = queue.guarantee();
    long[] usage = protectors.computeIfAbsent(queue, absent -> unbounded(guarantee.length));
    for (int id = 0; id < usage.length; id++) {
      if (guarantee[id] > 0) {
        usage[id] = Math.min(usage[id], queue.settled().get(id));
      }
    }
  }

  private static long[] unbounded(int length) {
    long[] usage = new long[length];
    Arrays.fill(usage, Long.MAX_VALUE);
    return usage;
  }
}

package io.gpusched.core.preemption;

import com.google.common.collect.Comparators;
import io.gpusched.placement.Reason;
import java.time.Instant;
import org.jspecify.annotations.Nullable;

/**
 * What got in the way during one search for victims, which says why it failed and when to retry.
 */
public final class Findings {
  boolean sawCandidate;
  boolean sawProtected;
  boolean sawVeto;
  boolean cutShort;
  private @Nullable Instant firstMaturity;

  /** Returns why there are no victims. */
  public Reason reason() {
    if (cutShort) {
      return Reason.SEARCH_LIMIT;
    }
    if (sawVeto) {
      return Reason.VETOED;
    }
    if (firstMaturity != null) {
      return Reason.MIN_RUNTIME;
    }
    if (sawProtected) {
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
    return sawProtected;
  }

  void sawTooYoung(Instant maturity) {
    firstMaturity = firstMaturity == null ? maturity : Comparators.min(firstMaturity, maturity);
  }
}

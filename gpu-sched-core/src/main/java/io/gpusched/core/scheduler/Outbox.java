package io.gpusched.core.scheduler;

import com.google.common.collect.Iterables;
import io.gpusched.placement.Reason;
import io.gpusched.scheduler.Decision;
import io.gpusched.scheduler.Scheduler;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The decisions that the host has not been given yet, and counts of those that it has. */
final class Outbox {
  private static final Logger LOG = LoggerFactory.getLogger(Scheduler.class);

  private final List<Decision> decisions = new ArrayList<>();
  private long started;
  private long backfilled;
  private long preempted;

  void add(Decision decision) {
    decisions.add(decision);
  }

  /** Returns whether the latest decision takes room from a workload, for a grant yet to follow. */
  boolean endsWithTaking() {
    Decision last = Iterables.getLast(decisions, null);
    return last instanceof Decision.Preempted
        || (last instanceof Decision.Unreserved ended && ended.reason().equals(Reason.DISPLACED));
  }

  /** Returns the end of the reservation that a start brought about, which comes right after it. */
  Decision.@Nullable Unreserved endedBy(Decision.Allocated start) {
    int next = decisions.lastIndexOf(start) + 1;
    return next < decisions.size()
            && decisions.get(next) instanceof Decision.Unreserved ended
            && ended.reason().equals(Reason.STARTED)
        ? ended
        : null;
  }

  /** Puts other decisions in the place of a start and of what it {@linkplain #endedBy ended}. */
  void replace(Decision.Allocated start, List<Decision> others) {
    int at = decisions.lastIndexOf(start);
    List<Decision> place = decisions.subList(at, at + (endedBy(start) == null ? 1 : 2));
    place.clear();
    place.addAll(others);
  }

  List<Decision> drain() {
    List<Decision> drained =
        decisions.size() == 1 ? List.of(decisions.get(0)) : List.copyOf(decisions);
    decisions.clear();
    for (Decision decision : drained) {
      LOG.debug("{}", decision);
      if (decision instanceof Decisions.Allocated allocated) {
        started++;
        backfilled += allocated.isBackfill() ? 1 : 0;
      } else if (decision instanceof Decisions.Preempted) {
        preempted++;
      }
    }
    return drained;
  }

  long started() {
    return started;
  }

  long backfilled() {
    return backfilled;
  }

  long preempted() {
    return preempted;
  }
}

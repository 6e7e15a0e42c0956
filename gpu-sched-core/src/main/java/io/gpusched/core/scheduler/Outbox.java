package io.gpusched.core.scheduler;

import io.gpusched.placement.Reason;
import io.gpusched.scheduler.Decision;
import io.gpusched.scheduler.Scheduler;
import java.util.ArrayList;
import java.util.List;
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

  /**
   * Takes back a workload's latest start. A reservation that the start had ended is now displaced.
   */
  void recallStart(String workloadId) {
    for (int i = decisions.size() - 1; ; i--) {
      Decision decision = decisions.get(i);
      if (decision.workload().id().equals(workloadId)) {
        decisions.remove(i);
        if (decision instanceof Decision.Unreserved ended) {
          decisions.add(
              new Decisions.Unreserved(ended.time(), ended.reservation(), Reason.DISPLACED));
        } else {
          return;
        }
      }
    }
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

package io.gpusched.core.scheduler;

import io.gpusched.workload.Workload;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.Map;
import java.util.Set;

/** What the scheduler remembers of workloads from one start to the next. */
final class History {
  /** Victims that never come back are forgotten, oldest first, past this many. */
  private static final int MOST_VICTIMS = 100_000;

  private final Set<String> victims = new LinkedHashSet<>();
  private final Map<String, Integer> failedLaunches = new HashMap<>();

  boolean wasPreempted(Workload workload) {
    return workload.wasPreemptedBefore() || victims.contains(workload.id());
  }

  void recordVictim(Workload workload) {
    victims.remove(workload.id());
    victims.add(workload.id());
    if (victims.size() > MOST_VICTIMS) {
      victims.remove(victims.iterator().next());
    }
  }

  /** Returns how many launches of the workload have now failed in a row. */
  int recordFailedLaunch(Workload workload) {
    return failedLaunches.merge(workload.id(), 1, Integer::sum);
  }

  /** Records that a workload has left. Only one that was stopping is expected back. */
  void recordEnd(Workload workload, boolean wasStopping) {
    failedLaunches.remove(workload.id());
    if (!wasStopping) {
      victims.remove(workload.id());
    }
  }
}

package io.gpusched.core.scheduler;

import com.google.common.collect.Comparators;
import io.gpusched.check.Checks;
import io.gpusched.core.ledger.AllocationState;
import io.gpusched.core.ledger.Demand;
import io.gpusched.core.ledger.Seniority;
import io.gpusched.core.ledger.Step;
import io.gpusched.core.pending.FairShare;
import io.gpusched.state.Past;
import io.gpusched.state.Times;
import io.gpusched.workload.Workload;
import java.time.Instant;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/** What the scheduler remembers of workloads from one start to the next. */
final class History {
  /** Victims that never come back are forgotten, oldest first, past this many. */
  private static final int MOST_VICTIMS = 100_000;

  private final Map<String, Seniority> victims = new LinkedHashMap<>();
  private final Map<String, Integer> failedLaunches = new HashMap<>();

  private long arrivals;
  private Instant lastArrival = Instant.MIN;

  boolean wasPreempted(Workload workload) {
    return workload.wasPreemptedBefore() || isVictim(workload);
  }

  boolean isVictim(Workload workload) {
    return victims.containsKey(workload.id());
  }

  Past save(FairShare fairShare, List<Past.Metered> gpuTime) {
    return new Past(
        arrivals,
        Times.saved(lastArrival),
        victims.entrySet().stream()
            .map(victim -> new Past.Victim(victim.getKey(), victim.getValue().save()))
            .toList(),
        new TreeMap<>(failedLaunches),
        fairShare.save(),
        fairShare.sizeAfterCleaning(),
        gpuTime);
  }

  void load(Past saved) {
    arrivals = Checks.range("arrivals", saved.arrivals(), 0, Long.MAX_VALUE / 2);
    lastArrival = Times.loaded(saved.lastArrival());
    saved.victims().forEach(victim -> victims.put(victim.workload(), Seniority.load(victim.age())));
    saved
        .failedLaunches()
        .forEach(
            (id, count) ->
                failedLaunches.put(
                    id,
                    Checks.range("the failed launches of " + id, count, 1, Integer.MAX_VALUE - 1)));
  }

  /**
   * Returns the seniority that a workload would have if it came now. A victim keeps what it had.
   */
  Seniority seniorityOf(Workload workload, Instant now) {
    Seniority kept = victims.isEmpty() ? null : victims.get(workload.id());
    return kept != null
        ? kept
        : Seniority.of(arrivals, Comparators.max(now, lastArrival))
            .withPreemptions(workload.wasPreemptedBefore() ? 1 : 0);
  }

  /** Gives its seniority to a workload that has been submitted. */
  void recordArrival(Demand demand, Instant now) {
    demand.setSeniority(seniorityOf(demand.workload(), now));
    arrivals++;
    lastArrival = Comparators.max(now, lastArrival);
  }

  /** Gives its seniority to a workload that has been restored. */
  void recordRestore(AllocationState restored, Instant now) {
    Demand demand = restored.demand();
    recordArrival(demand, now);
    demand.setSeniority(demand.seniority().withPreemptions(restored.value().earlierPreemptions()));
    if (restored.isStopping()) {
      remember(demand.workload(), demand.seniority().afterPreemption(false));
    }
  }

  void recordVictim(Step.Preempt stop) {
    Workload victim = stop.victim().workload();
    boolean reclaimed =
        stop.demand().leaf().mayReclaim()
            && !stop.isMove()
            && !stop.victim().isProvisional()
            && !stop.preemptor().queue().equals(victim.queue());
    remember(victim, stop.demand().seniority().afterPreemption(reclaimed));
  }

  /** Records that a waiter has lost room which it had been given but had yet to run in. */
  void recordSetback(Demand waiter) {
    remember(waiter.workload(), waiter.seniority());
  }

  private void remember(Workload workload, Seniority seniority) {
    victims.remove(workload.id());
    victims.put(workload.id(), seniority);
    if (victims.size() > MOST_VICTIMS) {
      victims.remove(victims.keySet().iterator().next());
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

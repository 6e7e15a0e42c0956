package io.gpusched.core.scheduler;

import com.google.common.collect.Comparators;
import com.google.common.collect.HashMultiset;
import com.google.common.collect.Multiset;
import io.gpusched.core.ledger.AllocationState;
import io.gpusched.core.ledger.Ledger;
import io.gpusched.core.ledger.NodeState;
import io.gpusched.core.ledger.QueueState;
import io.gpusched.core.ledger.ReservationState;
import io.gpusched.core.ledger.Tally;
import io.gpusched.core.pending.Waiter;
import io.gpusched.decision.Decisions;
import io.gpusched.placement.ClusterSnapshot;
import io.gpusched.resource.Resources;
import io.gpusched.scheduler.Decision;
import io.gpusched.scheduler.QueueStats;
import io.gpusched.scheduler.SchedulerStats;
import io.gpusched.state.Counters;
import java.time.Duration;
import java.time.Instant;
import java.util.Collection;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Stream;

/** The scheduler's counters, and its state as values for the host. */
final class Stats {
  long submitted;
  long released;
  long failedLaunches;
  long waitedMillis;
  private long started;
  private long backfilled;
  private long preempted;

  private record OfScheduler(
      int nodes,
      Resources capacity,
      Resources allocated,
      int waiting,
      int running,
      int stopping,
      int reservations,
      long submittedTotal,
      long startedTotal,
      Duration waitedTotal,
      long backfilledTotal,
      long preemptedTotal,
      long releasedTotal,
      long failedLaunchesTotal)
      implements SchedulerStats {}

  private record OfQueue(
      String path, Resources allocated, Resources reserved, int waiting, Duration longestWait)
      implements QueueStats {}

  Counters save(Ledger ledger) {
    return new Counters(
        submitted,
        started,
        backfilled,
        preempted,
        released,
        failedLaunches,
        waitedMillis,
        ledger.idsGiven(),
        ledger.releases());
  }

  void load(Counters saved) {
    submitted = saved.submitted();
    started = saved.started();
    backfilled = saved.backfilled();
    preempted = saved.preempted();
    released = saved.released();
    failedLaunches = saved.failedLaunches();
    waitedMillis = saved.waitedMillis();
  }

  void count(List<Decision> decisions) {
    for (int i = 0; i < decisions.size(); i++) {
      if (decisions.get(i) instanceof Decisions.Allocated allocated) {
        started++;
        backfilled += allocated.isBackfill() ? 1 : 0;
      } else if (decisions.get(i) instanceof Decisions.Preempted) {
        preempted++;
      }
    }
  }

  SchedulerStats of(Ledger ledger, int waiting) {
    int stopping =
        (int) ledger.allocations().stopping().stream().filter(part -> !part.isExtension()).count();
    return new OfScheduler(
        ledger.nodes().all().size(),
        ledger.ids().resources(ledger.nodes().capacity().vector()),
        ledger.ids().resources(ledger.queues().root().used().vector()),
        waiting,
        ledger.allocations().all().size() - stopping,
        stopping,
        ledger.reservations().size(),
        submitted,
        started,
        Duration.ofMillis(waitedMillis),
        backfilled,
        preempted,
        released,
        failedLaunches);
  }

  static Map<String, QueueStats> byQueue(Ledger ledger, Collection<Waiter> waiters, Instant now) {
    Multiset<QueueState> waiting = HashMultiset.create();
    Map<QueueState, Duration> longest = new HashMap<>();
    for (Waiter waiter : waiters) {
      Duration waited = waiter.isHeld ? Duration.ZERO : waiter.waitedUntil(now);
      for (QueueState queue = waiter.demand.leaf(); queue != null; queue = queue.parent()) {
        waiting.add(queue);
        longest.merge(queue, waited, Comparators::max);
      }
    }
    Map<QueueState, Tally> reserved = new HashMap<>();
    for (ReservationState reservation : ledger.reservations()) {
      upFrom(reservation.demand().leaf())
          .forEach(
              queue ->
                  reserved
                      .computeIfAbsent(queue, absent -> new Tally())
                      .add(reservation.charge(), 1));
    }
    Map<String, QueueStats> stats = new LinkedHashMap<>();
    Stream.concat(
            ledger.queues().all().stream(),
            waiting.elementSet().stream().sorted(Comparator.comparing(QueueState::path)))
        .forEach(
            queue ->
                stats.computeIfAbsent(
                    queue.path(),
                    path ->
                        new OfQueue(
                            path,
                            ledger.ids().resources(queue.used().vector()),
                            ledger
                                .ids()
                                .resources(reserved.getOrDefault(queue, new Tally()).vector()),
                            waiting.count(queue),
                            longest.getOrDefault(queue, Duration.ZERO))));
    return Collections.unmodifiableMap(stats);
  }

  static ClusterSnapshot snapshot(Ledger ledger, Instant now) {
    return ClusterSnapshot.builder(now)
        .topology(ledger.nodes().topology())
        .windows(ledger.windows().all())
        .nodes(ledger.nodes().all().stream().map(NodeState::node).toList())
        .queues(ledger.queues().tree())
        .allocations(ledger.allocations().all().stream().map(AllocationState::whole).toList())
        .reservations(ledger.reservations().stream().map(ReservationState::value).toList())
        .build();
  }

  private static Stream<QueueState> upFrom(QueueState leaf) {
    return Stream.iterate(leaf, Objects::nonNull, QueueState::parent);
  }
}

package io.gpusched.core.scheduler;

import static java.util.Objects.requireNonNull;

import com.google.common.collect.Comparators;
import com.google.common.collect.Sets;
import io.gpusched.core.pending.Waiter;
import io.gpusched.placement.Reason;
import io.gpusched.queue.QueueTree;
import io.gpusched.scheduler.Decision;
import io.gpusched.scheduler.DecisionListener;
import io.gpusched.scheduler.Scheduler;
import io.gpusched.state.State;
import io.gpusched.workload.Allocation;
import io.gpusched.workload.AllocationId;
import java.time.Instant;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.PriorityQueue;
import java.util.Queue;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * When some waiters would start. It runs a copy of the scheduler on, as a host would that gets no
 * new work, ends each job at its time limit, and stops and resubmits each victim at once.
 */
final class Forecast implements DecisionListener {
  private static final int MOST_ROUNDS = 20_000;

  private static final Set<Reason> PASSING =
      Set.of(Reason.READY, Reason.RESERVED_FOR_OTHERS, Reason.AWAITING_RELEASE);

  private record End(Instant time, AllocationId id) {}

  private final Set<String> wanted;
  private final Map<String, Instant> starts = new HashMap<>();
  private final Map<String, Reason> obstacles = new HashMap<>();
  private final Queue<End> ends =
      new PriorityQueue<>(
          Comparator.comparing(End::time).thenComparing(end -> end.id().toString()));
  private final QueueTree queues;
  private @Nullable Scheduler copy;
  private Instant time;

  private Forecast(Set<String> wanted, QueueTree queues, Instant now) {
    this.wanted = wanted;
    this.queues = queues;
    time = now;
  }

  /** Runs one in which only some waiters wait, until those that are wanted have started. */
  static Forecast of(SchedulerState state, Set<Waiter> waiters, Set<String> wanted, Instant now) {
    Forecast forecast = new Forecast(wanted, state.ledger.queues().tree(), now);
    if (!wanted.isEmpty()) {
      State saved = StateSaver.save(state, waiters, now);
      forecast.copy = LedgerScheduler.copyOf(state, saved, () -> forecast.time);
      for (Allocation work : saved.allocations()) {
        if (work.isStopping()) {
          forecast.stop(work, state.history.isVictim(work.workload()));
        } else {
          work.stoppingReplicas()
              .keySet()
              .forEach(replica -> forecast.copy().release(work.id(), replica));
          forecast.expectEnd(work);
        }
      }
      forecast.run();
    }
    return forecast;
  }

  Optional<Instant> startOf(String id) {
    return Optional.ofNullable(starts.get(id));
  }

  /** Returns why it has no start for a workload. */
  Reason whyNot(String id) {
    return obstacles.getOrDefault(id, Reason.TOO_FAR_BACK);
  }

  private void run() {
    for (int round = 0; round < MOST_ROUNDS && starts.size() < wanted.size(); round++) {
      while (!ends.isEmpty() && !ends.element().time().isAfter(time)) {
        copy().release(ends.remove().id());
      }
      List<Decision> decisions = copy().schedule();
      decisions.forEach(decision -> decision.accept(this));
      if (decisions.isEmpty() && !advance()) {
        findObstacles();
        return;
      }
    }
  }

  /** What is left runs for ever. A workload that its end would let start waits only for that. */
  private void findObstacles() {
    copy().reconcile(Set.of());
    for (String id : Sets.difference(wanted, starts.keySet())) {
      Reason why = copy().explain(id).reason();
      obstacles.put(id, PASSING.contains(why) ? Reason.NO_TIME_LIMIT : why);
    }
  }

  /** Moves on to the next time at which anything happens, and returns false if there is none. */
  private boolean advance() {
    Optional<Instant> next =
        Stream.concat(copy().nextWakeUp().stream(), Stream.ofNullable(ends.peek()).map(End::time))
            .min(Comparator.naturalOrder());
    next.ifPresent(later -> time = Comparators.max(time, later));
    return next.isPresent();
  }

  @Override
  public void onAllocated(Decision.Allocated decision) {
    if (wanted.contains(decision.workload().id())) {
      starts.putIfAbsent(decision.workload().id(), time);
    }
    expectEnd(decision.allocation());
  }

  @Override
  public void onPreempted(Decision.Preempted decision) {
    stop(decision.allocation(), true);
  }

  @Override
  public void onRepairFailed(Decision.RepairFailed decision) {
    stop(decision.allocation(), true);
  }

  @Override
  public void onShrunk(Decision.Shrunk decision) {
    decision
        .leaving()
        .forEach(place -> copy().release(decision.allocation().id(), place.replica()));
  }

  private void expectEnd(Allocation work) {
    work.workload()
        .timeLimit()
        .ifPresent(limit -> ends.add(new End(work.startedAt().plus(limit), work.id())));
  }

  private void stop(Allocation work, boolean comesBack) {
    if (copy().release(work.id()) && comesBack && queues.accepts(work.workload().queue())) {
      copy().submit(work.workload());
    }
  }

  private Scheduler copy() {
    return requireNonNull(copy);
  }
}

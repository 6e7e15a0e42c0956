package io.gpusched.core.scheduler;

import static com.google.common.base.Preconditions.checkArgument;
import static com.google.common.base.Preconditions.checkState;
import static java.util.Objects.requireNonNull;

import com.google.common.collect.Comparators;
import com.google.common.collect.Iterables;
import io.gpusched.check.Checks;
import io.gpusched.cluster.Node;
import io.gpusched.cluster.Topology;
import io.gpusched.core.ledger.AllocationState;
import io.gpusched.core.ledger.Booking;
import io.gpusched.core.ledger.Demand;
import io.gpusched.core.ledger.Ledger;
import io.gpusched.core.ledger.NodeState;
import io.gpusched.core.ledger.Step;
import io.gpusched.core.pending.PendingQueue;
import io.gpusched.core.pending.Waiter;
import io.gpusched.core.planning.Settings;
import io.gpusched.placement.ClusterSnapshot;
import io.gpusched.placement.Explanation;
import io.gpusched.placement.Plan;
import io.gpusched.placement.Reason;
import io.gpusched.queue.QueueTree;
import io.gpusched.scheduler.Decision;
import io.gpusched.scheduler.QueueStats;
import io.gpusched.scheduler.Scheduler;
import io.gpusched.scheduler.SchedulerStats;
import io.gpusched.workload.Allocation;
import io.gpusched.workload.AllocationId;
import io.gpusched.workload.Workload;
import java.time.Instant;
import java.time.InstantSource;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** The scheduler: it records what the host reports in a ledger, and runs {@link Round}s on it. */
public final class LedgerScheduler implements Scheduler {
  private final SchedulerState state;
  private final Ledger ledger;
  private final PendingQueue pending;
  private final Questions questions;
  private final Outbox outbox = new Outbox();
  private final Stats stats = new Stats();
  private boolean changed;
  private boolean modelsChecked;
  private Instant lastRound = Instant.MIN;
  private @Nullable Instant wakeUp;

  /** Whether a policy or hook may be running. */
  private boolean searching;

  public LedgerScheduler(
      Settings planning, SchedulerSettings settings, Topology topology, QueueTree queues) {
    state = new SchedulerState(planning, settings);
    ledger = state.ledger;
    pending = state.pending;
    questions = new Questions(state);
    ledger.nodes().setTopology(topology);
    ledger.setQueues(queues);
  }

  @Override
  public void putNode(Node node) {
    Node before = node(node.name()).orElse(null);
    if (!node.equals(before)) {
      Instant now = now();
      LostDevices.afterChange(ledger.putNode(node), before, now).forEach(outbox::add);
      commit();
    }
  }

  @Override
  public boolean removeNode(String name) {
    checkNotSearching();
    NodeState node = ledger.nodes().get(name);
    if (node == null) {
      return false;
    }
    LostDevices.onRemoval(node, now()).forEach(outbox::add);
    ledger.removeNode(node);
    return commit();
  }

  @Override
  public Optional<Node> node(String name) {
    checkNotSearching();
    return Optional.ofNullable(ledger.nodes().get(name)).map(NodeState::node);
  }

  @Override
  public void setQueues(QueueTree queues) {
    checkNotSearching();
    ledger.setQueues(queues);
    state.fairShare.queuesReplaced(ledger, now());
    state.emptyCluster.clear();
    modelsChecked = false;
    reconsider();
  }

  @Override
  public boolean submit(Workload workload) {
    checkNotSearching();
    if (state.isLive(workload)) {
      return false;
    }
    state.planner.placer().topology().check(workload);
    Instant now = now();
    Demand demand = ledger.demands().open(workload);
    if (!demand.hasQueue()) {
      demand.close();
      throw new IllegalArgumentException(
          "workload %s: queue %s is not a leaf of the queue tree"
              .formatted(workload.id(), workload.queue()));
    }
    state.enqueue(demand, now);
    state.planner.observe(demand);
    stats.submitted++;
    return commit();
  }

  @Override
  public boolean withdraw(String workloadId) {
    return withWaiter(
        workloadId,
        waiter -> {
          state.dequeue(waiter, Reason.WITHDRAWN);
          state.history.recordEnd(waiter.workload(), false);
        });
  }

  @Override
  public boolean forbidPreemption(String workloadId) {
    return withWaiter(
        workloadId,
        waiter -> {
          waiter.preemptionForbidden = true;
          pending.retry(waiter);
        });
  }

  @Override
  public List<Decision> schedule() {
    checkNotSearching();
    Instant now = now();
    if (now.isBefore(lastRound)) {
      // A clock that went back can make backfill fit, and puts timers that had passed ahead again.
      reconsider();
    }
    if (changed || (wakeUp != null && !wakeUp.isAfter(now))) {
      modelsChecked = modelsChecked || UnknownModels.warn(ledger);
      changed = true;
      lastRound = now;
      searching = true;
      try {
        new Round(state, now).run();
      } finally {
        searching = false;
        outbox.add(ledger.commit(), now);
      }
      changed = false;
      Instant next = state.timers.next();
      wakeUp = next == null ? null : Comparators.max(next, now);
    }
    List<Decision> decisions = outbox.drain();
    stats.count(decisions);
    return decisions;
  }

  @Override
  public Optional<Instant> nextWakeUp() {
    return Optional.ofNullable(wakeUp);
  }

  @Override
  public InstantSource clock() {
    return state.settings.clock();
  }

  @Override
  public void reconsider() {
    checkNotSearching();
    pending.retryAll();
    state.deadlines.doubtAll();
    changed = true;
  }

  @Override
  public void reconsiderWorkload(String workloadId) {
    withWaiter(workloadId, pending::retry);
    pending.heads().reconsider();
    ledger.reconsiderWorkload(workloadId);
    commit();
  }

  @Override
  public boolean release(AllocationId id) {
    return withAllocation(
        id,
        allocation -> {
          ledger.release(allocation, now());
          allocation.demand().close();
          stats.released++;
          Waiter retry = pending.get(allocation.workload().id());
          if (retry == null) {
            state.history.recordEnd(allocation.workload(), allocation.isStopping());
          } else {
            pending.retry(retry);
          }
        });
  }

  @Override
  public boolean release(AllocationId id, int replica) {
    AllocationState allocation = find(id);
    if (allocation == null) {
      return false;
    }
    Checks.range("replica", replica, 0, allocation.demand().size() - 1);
    Booking booking =
        Iterables.find(allocation.bookings(), held -> held.replica() == replica, null);
    if (booking == null || allocation.bookings().size() == 1) {
      return booking != null && release(id);
    }
    ledger.release(allocation, booking, now());
    return commit();
  }

  @Override
  public boolean launchFailed(AllocationId id) {
    return withAllocation(
        id,
        allocation -> {
          Instant now = now();
          ledger.release(allocation, now);
          stats.failedLaunches++;
          Waiter waiter = pending.get(allocation.workload().id());
          if (waiter == null) {
            waiter = state.enqueue(allocation.demand(), now);
          } else {
            allocation.demand().close(); // Another attempt of it has failed already.
            pending.retry(waiter);
          }
          int failures = state.history.recordFailedLaunch(allocation.workload());
          waiter.notBefore = now.plus(state.settings.backoff(failures));
        });
  }

  @Override
  public boolean checkpoint(AllocationId id) {
    return withAllocation(
        id, live -> ledger.update(live, live.value().toBuilder().checkpointedAt(now()).build()));
  }

  @Override
  public boolean markStopping(AllocationId id) {
    return withAllocation(
        id,
        live -> {
          if (!live.isStopping()) {
            ledger.update(live, live.value().toBuilder().stoppingSince(now()).build());
          }
        });
  }

  @Override
  public boolean stopFailed(AllocationId id) {
    AllocationState victim = find(id);
    if (victim == null || !victim.isStopping()) {
      return false;
    }
    victim.shieldUntil(now().plus(state.planner.settings().victimTimeout()));
    ledger.update(victim, victim.value().toBuilder().running().build());
    victim.awaitedBy().stream()
        .filter(reservation -> !reservation.isByWaiting())
        .forEach(reservation -> ledger.actions().cancel(reservation, Reason.VICTIM_STAYED));
    return commit();
  }

  @Override
  public boolean restore(Allocation allocation) {
    Workload workload = allocation.workload();
    AllocationState known = find(allocation.id());
    if (known != null) {
      checkArgument(
          known.workload().equals(workload),
          "allocation id %s is in use by a different workload: %s",
          allocation.id(),
          known.workload());
      return false;
    }
    Waiter waiter = state.isLive(workload) ? pending.get(workload.id()) : null;
    Instant now = now();
    AllocationState restored = ledger.restore(allocation);
    ledger.guessDevices(List.of(restored));
    if (waiter != null) {
      state.dequeue(waiter, Reason.STARTED);
    }
    state.history.recordRestore(restored, now);
    state.planner.observe(restored.demand());
    commit();
    LostDevices.afterRestore(restored, now).forEach(outbox::add);
    return true;
  }

  @Override
  public List<Allocation> reconcile(Set<AllocationId> live) {
    checkNotSearching();
    List<Allocation> vanished =
        ledger.allocations().all().stream()
            .map(AllocationState::value)
            .filter(allocation -> !live.contains(allocation.id()))
            .toList();
    vanished.forEach(allocation -> release(allocation.id()));
    return vanished;
  }

  @Override
  public Optional<Allocation> allocation(String workloadId) {
    checkNotSearching();
    return Optional.ofNullable(ledger.allocations().latestOf(workloadId))
        .map(AllocationState::value);
  }

  @Override
  public Explanation explain(String workloadId) {
    return search(() -> questions.explain(workloadId, now()));
  }

  @Override
  public Plan preview(Workload workload) {
    return search(() -> questions.preview(workload, now()));
  }

  @Override
  public ClusterSnapshot snapshot() {
    checkNotSearching();
    return Stats.snapshot(ledger, now());
  }

  @Override
  public SchedulerStats stats() {
    checkNotSearching();
    return stats.of(ledger, pending.all().size());
  }

  @Override
  public Map<String, QueueStats> queueStats() {
    checkNotSearching();
    return Stats.byQueue(ledger, pending.all());
  }

  /** Ends a call that has changed something, and returns true. */
  private boolean commit() {
    List<Step> steps = ledger.commit();
    if (!steps.isEmpty()) {
      outbox.add(steps, now());
    }
    if (ledger.transaction().hasEvents()) {
      state.dispatchEvents(now());
    }
    changed = true;
    return true;
  }

  private @Nullable AllocationState find(AllocationId id) {
    checkNotSearching();
    return ledger.allocations().get(requireNonNull(id, "id"));
  }

  private boolean withAllocation(AllocationId id, Consumer<AllocationState> change) {
    return changeIfPresent(find(id), change);
  }

  private boolean withWaiter(String workloadId, Consumer<Waiter> change) {
    checkNotSearching();
    return changeIfPresent(pending.get(workloadId), change);
  }

  private <T> boolean changeIfPresent(@Nullable T subject, Consumer<T> change) {
    if (subject == null) {
      return false;
    }
    change.accept(subject);
    return commit();
  }

  private <T> T search(Supplier<T> search) {
    checkNotSearching();
    searching = true;
    try {
      return search.get();
    } finally {
      searching = false;
    }
  }

  private void checkNotSearching() {
    checkState(!searching, "a policy, filter or hook may not call the scheduler");
  }

  private Instant now() {
    return state.settings.clock().instant();
  }
}

package io.gpusched.core.scheduler;

import static com.google.common.base.Preconditions.checkArgument;
import static com.google.common.base.Preconditions.checkState;
import static java.util.Objects.requireNonNull;

import com.google.common.collect.Comparators;
import com.google.common.collect.Streams;
import io.gpusched.check.Checks;
import io.gpusched.cluster.Node;
import io.gpusched.cluster.Topology;
import io.gpusched.core.ledger.AllocationState;
import io.gpusched.core.ledger.Booking;
import io.gpusched.core.ledger.Demand;
import io.gpusched.core.ledger.Holding;
import io.gpusched.core.ledger.Ledger;
import io.gpusched.core.ledger.NodeState;
import io.gpusched.core.ledger.ReservationState;
import io.gpusched.core.ledger.Step;
import io.gpusched.core.pending.PendingQueue;
import io.gpusched.core.pending.Waiter;
import io.gpusched.core.planning.Settings;
import io.gpusched.placement.ClusterSnapshot;
import io.gpusched.placement.Explanation;
import io.gpusched.placement.Plan;
import io.gpusched.placement.Reason;
import io.gpusched.placement.Window;
import io.gpusched.queue.QueueTree;
import io.gpusched.scheduler.Decision;
import io.gpusched.scheduler.GpuTime;
import io.gpusched.scheduler.PendingPage;
import io.gpusched.scheduler.PendingQuery;
import io.gpusched.scheduler.QueueStats;
import io.gpusched.scheduler.SavedState;
import io.gpusched.scheduler.Scheduler;
import io.gpusched.scheduler.SchedulerStats;
import io.gpusched.state.State;
import io.gpusched.workload.Allocation;
import io.gpusched.workload.AllocationId;
import io.gpusched.workload.Workload;
import java.time.Duration;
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
  private final Edits edits;
  private final Outbox outbox;
  private final Stats stats;
  private boolean modelsChecked;

  /** Whether a policy or hook may be running. */
  private boolean searching;

  public LedgerScheduler(
      Settings planning, SchedulerSettings settings, Topology topology, QueueTree queues) {
    this(new SchedulerState(planning, settings));
    ledger.nodes().setTopology(topology);
    ledger.setQueues(queues);
  }

  /** Creates one that goes on from a saved state, or throws if that contradicts itself. */
  public LedgerScheduler(Settings planning, SchedulerSettings settings, State saved) {
    this(new SchedulerState(planning, settings));
    StateLoader.load(saved, state);
  }

  private LedgerScheduler(SchedulerState state) {
    this.state = state;
    ledger = state.ledger;
    pending = state.pending;
    outbox = state.outbox;
    stats = state.stats;
    questions = new Questions(state);
    edits = new Edits(state);
  }

  /** Returns one with another's settings, which does not repeat that one's warnings. */
  static Scheduler copyOf(SchedulerState other, State saved, InstantSource clock) {
    LedgerScheduler copy =
        new LedgerScheduler(other.planner.settings(), other.settings.withClock(clock), saved);
    copy.modelsChecked = true;
    return copy;
  }

  @Override
  public void putNode(Node node) {
    Node before = node(node.name()).orElse(null);
    if (!node.equals(before)) {
      Instant now = now();
      state.meter.countOn(ledger.nodes().getOrStandIn(node.name()), now);
      LostDevices.afterChange(ledger.putNode(node), before, now).forEach(outbox::add);
      commit();
      state.windows.followNodes(now);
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
    state.meter.countOn(node, now());
    ledger.removeNode(node);
    commit();
    state.windows.followNodes(now());
    return true;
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
    state.forShares.queuesReplaced();
    state.emptyCluster.clear();
    modelsChecked = false;
    reconsider();
  }

  @Override
  public List<Allocation> putWindow(Window window) {
    checkNotSearching();
    return state.windows.put(window, now());
  }

  @Override
  public boolean removeWindow(String id) {
    checkNotSearching();
    boolean removed = state.windows.remove(window -> window.id().equals(id));
    state.windows.followNodes(now());
    return removed;
  }

  @Override
  public boolean submit(Workload workload) {
    checkNotSearching();
    if (state.isLive(workload)) {
      return false;
    }
    state.planner.placer().topology().check(workload);
    Instant now = now();
    Demand fresh = ledger.demands().open(workload);
    if (!fresh.hasQueue()) {
      fresh.close();
      state.checkQueue(workload);
    }
    Demand demand = state.movedWork.comeBack(fresh, now);
    state.changed();
    Waiter waiter = state.enqueue(demand, now);
    ReservationState moved = ledger.reservationOf(workload.id());
    if (moved != null) {
      waiter.waivePreference();
      state.deadlines.reschedule(moved);
      state.deadlines.doubtAll();
    }
    state.planner.observe(demand);
    stats.submitted++;
    return commit();
  }

  @Override
  public boolean withdraw(String workloadId) {
    checkNotSearching();
    if (state.movedWork.cancel(workloadId, Reason.WITHDRAWN)) {
      return commit();
    }
    return withWaiter(
        workloadId,
        waiter -> {
          state.dequeue(waiter, Reason.WITHDRAWN);
          state.history.recordEnd(waiter.workload(), false);
        });
  }

  @Override
  public boolean edit(String workloadId, Consumer<Workload.Builder> change) {
    checkNotSearching();
    Workload old = edits.live(workloadId);
    if (old == null) {
      return false;
    }
    Workload.Builder builder = old.toBuilder();
    Workload edited =
        search(
            () -> {
              change.accept(builder);
              return builder.build();
            });
    if (!edited.equals(old)) {
      edits.apply(old, edited, now());
      commit();
    }
    return true;
  }

  @Override
  public boolean hold(String workloadId) {
    return withWaiter(workloadId, edits::hold);
  }

  @Override
  public boolean unhold(String workloadId) {
    return withWaiter(workloadId, waiter -> edits.setHeld(waiter, false));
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
    if (now.isBefore(state.lastRound)) {
      // A clock that went back can make backfill fit, and puts timers that had passed ahead again.
      reconsider();
    }
    if (state.changedSinceRound || (state.wakeUp != null && !state.wakeUp.isAfter(now))) {
      modelsChecked = modelsChecked || UnknownModels.warn(ledger);
      state.changedSinceRound = true;
      state.lastRound = now;
      searching = true;
      boolean done;
      try {
        done = decide(now);
        List<Decision> failed = state.repairs.isEmpty() ? List.of() : state.repairs.expire(now);
        if (!failed.isEmpty()) {
          // A repair gets a last try first, and others may then reserve the room of work that
          // stops.
          failed.forEach(outbox::add);
          commit();
          done = decide(now);
        }
      } finally {
        searching = false;
      }
      state.changedSinceRound = false;
      Instant next = done ? state.timers.next() : now;
      state.wakeUp = next == null ? null : Comparators.max(next, now);
    }
    List<Decision> decisions = outbox.drain();
    stats.count(decisions);
    return decisions;
  }

  @Override
  public Optional<Instant> nextWakeUp() {
    return Optional.ofNullable(state.wakeUp);
  }

  @Override
  public InstantSource clock() {
    return state.settings.clock();
  }

  @Override
  public void reconsider() {
    checkNotSearching();
    state.reconsider();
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
          free(allocation, now());
          state.movedWork.closeOrKeep(allocation.demand());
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
    Booking booking = allocation.bookingOf(checked(replica, allocation));
    if (booking == null || allocation.hasOneReplica()) {
      return booking != null && release(id);
    }
    allocation.isWindingDown |= !requireNonNull(booking.owner()).isStopping();
    state.meter.count(allocation, now());
    ledger.release(booking, now());
    state.repairs.dropNeedless();
    return commit();
  }

  @Override
  public boolean replace(AllocationId id, int replica, Duration keepFor) {
    Checks.duration("keepFor", keepFor);
    AllocationState base = find(id);
    if (base == null || base.isStopping() || !ledger.allocations().isOnlyAttempt(base)) {
      return false;
    }
    Instant now = now();
    state.meter.count(base, now);
    state.repairs.replace(base, checked(replica, base), now, keepFor).ifPresent(outbox::add);
    if (!base.workload().needs(replica)) {
      state.growthPauses.shrank(base, now);
    }
    return commit();
  }

  private static int checked(int replica, AllocationState base) {
    return Checks.range("replica", replica, 0, base.workload().replicas().size() - 1);
  }

  @Override
  public boolean launchFailed(AllocationId id) {
    return withAllocation(
        id,
        allocation -> {
          Instant now = now();
          free(allocation, now);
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
          ReservationState moved = ledger.reservationOf(waiter.id());
          if (moved != null) {
            ledger
                .actions()
                .cancel(moved, Reason.ROOM_LOST); // It backs off, and cannot start there yet.
          }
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
          ledger.markStopping(live, now());
          state.repairs.dropNeedless();
        });
  }

  @Override
  public boolean stopFailed(AllocationId id) {
    AllocationState base = find(id);
    List<AllocationState> victims =
        base == null
            ? List.of()
            : base.withExtensions().stream().filter(Holding::isStopping).toList();
    for (AllocationState victim : victims) {
      victim.shieldUntil(now().plus(state.planner.settings().victimTimeout()));
      ledger.update(victim, victim.value().toBuilder().running().build());
      victim.awaitedBy().stream()
          .filter(reservation -> !reservation.isByWaiting())
          .forEach(reservation -> ledger.actions().cancel(reservation, Reason.VICTIM_STAYED));
    }
    return !victims.isEmpty() && commit();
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
    restored.meteredUntil = now;
    Streams.stream(restored.allBookings())
        .map(Booking::node)
        .distinct()
        .filter(NodeState::hasGuesses)
        .forEach(node -> state.meter.countOn(node, now));
    ledger.guessDevices(List.of(restored));
    state.repairs.end(workload.id(), Reason.WITHDRAWN);
    if (waiter != null) {
      state.dequeue(waiter, Reason.STARTED);
    }
    ReservationState moved = ledger.reservationOf(workload.id());
    if (moved != null) {
      ledger.actions().cancel(moved, Reason.STARTED);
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
            .map(AllocationState::whole)
            .filter(allocation -> !live.contains(allocation.id()))
            .toList();
    vanished.forEach(allocation -> release(allocation.id()));
    return vanished;
  }

  @Override
  public Optional<Allocation> allocation(String workloadId) {
    checkNotSearching();
    return Optional.ofNullable(ledger.allocations().latestOf(workloadId))
        .map(AllocationState::whole);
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
  public PendingPage pending(PendingQuery query) {
    return search(() -> new PendingPages(state, questions).page(query, now()));
  }

  @Override
  public List<GpuTime> gpuTime() {
    checkNotSearching();
    return List.copyOf(state.meter.totals(ledger.allocations().all(), now()));
  }

  @Override
  public SavedState state() {
    checkNotSearching();
    return StateSaver.save(state, pending.all(), now());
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
    return Stats.byQueue(ledger, pending.all(), now());
  }

  private boolean decide(Instant now) {
    try {
      return new Round(state, now).run();
    } finally {
      outbox.add(ledger.commit(), now);
    }
  }

  /** Takes an allocation out of the ledger, with any repair that it waits for. */
  private void free(AllocationState allocation, Instant now) {
    state.meter.count(allocation, now);
    ledger.release(allocation, now);
    state.growthPauses.forget(allocation);
    state.repairs.dropNeedless();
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
    state.changedSinceRound = true;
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
    ledger.windows().setTime(now());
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

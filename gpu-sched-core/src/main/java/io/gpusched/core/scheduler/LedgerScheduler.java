package io.gpusched.core.scheduler;

import static com.google.common.base.Preconditions.checkArgument;
import static com.google.common.base.Preconditions.checkState;
import static java.util.Objects.requireNonNull;

import com.google.common.collect.Iterables;
import io.gpusched.check.Checks;
import io.gpusched.cluster.Node;
import io.gpusched.core.ledger.Booking;
import io.gpusched.core.ledger.Demand;
import io.gpusched.core.ledger.Grant;
import io.gpusched.core.ledger.Ledger;
import io.gpusched.core.ledger.NodeState;
import io.gpusched.core.ledger.Reserve;
import io.gpusched.core.planning.EmptyCluster;
import io.gpusched.core.planning.Explainer;
import io.gpusched.core.planning.Planner;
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

/** The scheduler: it records what the host reports in a ledger, and runs {@link Rounds} on it. */
public final class LedgerScheduler implements Scheduler {
  private final Ledger ledger = new Ledger();
  private final Outbox outbox = new Outbox();
  private final History history = new History();
  private final Timing timing;
  private final Planner planner;
  private final EmptyCluster emptyCluster;
  private final Inquiries inquiries;
  private final WaitingRoom waiting;
  private final Reservations reservations;
  private final Rounds rounds;

  private long arrivals;
  private long submitted;
  private long released;
  private long failedLaunches;
  private boolean changed;
  private Instant lastRound = Instant.MIN;
  private @Nullable Instant wakeUp;

  /** Whether a policy or hook may be running. */
  private boolean searching;

  public LedgerScheduler(Settings settings, Timing timing, QueueTree queues) {
    this.timing = timing;
    ledger.setQueues(queues);
    planner = new Planner(ledger, settings, true);
    emptyCluster = new EmptyCluster(planner);

    ServiceOrder order = new ServiceOrder(ledger);
    Heads heads = new Heads();
    waiting = new WaitingRoom(order, heads, !settings.tellsEqualWorkloadsApart());
    reservations = new Reservations(planner, emptyCluster, timing, waiting, heads, outbox);
    rounds = new Rounds(planner, timing, waiting, order, reservations, history, outbox);
    inquiries =
        new Inquiries(planner, new Explainer(planner, emptyCluster), timing, waiting, history);
  }

  @Override
  public void putNode(Node node) {
    Node before = node(node.name()).orElse(null);
    if (!node.equals(before)) {
      Instant now = now();
      Losses.reportChange(ledger.putNode(node), before, now, outbox);
      emptyCluster.follow(empty -> empty.putNode(node));
      reconsider();
    }
  }

  @Override
  public boolean removeNode(String name) {
    checkNotSearching();
    NodeState node = ledger.nodes().get(name);
    if (node == null) {
      return false;
    }
    Losses.reportRemoval(node, now(), outbox);
    ledger.removeNode(node);
    emptyCluster.follow(empty -> empty.removeNode(requireNonNull(empty.nodes().get(name))));
    reconsider();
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
    emptyCluster.follow(empty -> empty.setQueues(queues));
    reconsider();
  }

  @Override
  public boolean submit(Workload workload) {
    if (isLive(workload)) {
      return false;
    }
    Demand demand = ledger.demand(workload);
    checkArgument(
        demand.hasQueue(),
        "workload %s: queue %s is not a leaf of the queue tree",
        workload.id(),
        workload.queue());
    enqueue(demand);
    planner.placer().strategies().observe(demand);
    submitted++;
    return true;
  }

  @Override
  public boolean withdraw(String workloadId) {
    checkNotSearching();
    Waiter waiter = waiting.get(workloadId);
    if (waiter != null) {
      dequeue(waiter, Reason.WITHDRAWN);
      history.recordEnd(waiter.workload(), false);
    }
    return waiter != null;
  }

  @Override
  public boolean forbidPreemption(String workloadId) {
    checkNotSearching();
    Waiter waiter = waiting.get(workloadId);
    if (waiter != null) {
      waiter.mayNotPreempt = true;
      waiting.retry(waiter);
      changed = true;
    }
    return waiter != null;
  }

  @Override
  public List<Decision> schedule() {
    checkNotSearching();
    Instant now = now();
    if (now.isBefore(lastRound)) {
      // A clock that went back can make backfill fit, and puts timers that had passed ahead again.
      reconsider();
    } else if (Times.hasCome(wakeUp, now)) {
      roomFreed();
    }
    if (changed) {
      searching = true;
      try {
        rounds.run(now);
      } finally {
        searching = false;
      }
      changed = false;
      lastRound = now;
      wakeUp = Times.earlier(waiting.retryAt(), reservations.nextDeadline(now));
    }
    return outbox.drain();
  }

  @Override
  public Optional<Instant> nextWakeUp() {
    return Optional.ofNullable(wakeUp);
  }

  @Override
  public InstantSource clock() {
    return timing.clock();
  }

  @Override
  public void reconsider() {
    checkNotSearching();
    reservations.clusterChanged();
    ledger.openings().addEverywhere();
    roomFreed();
  }

  @Override
  public boolean release(AllocationId id) {
    return withGrant(
        id,
        grant -> {
          free(grant);
          history.recordEnd(grant.workload(), grant.isStopping());
          released++;
        });
  }

  @Override
  public boolean release(AllocationId id, int replica) {
    Grant grant = grant(id);
    if (grant == null) {
      return false;
    }
    Checks.range("replica", replica, 0, grant.demand().size() - 1);
    Booking booking = Iterables.find(grant.bookings(), held -> held.replica() == replica, null);
    if (booking == null || grant.bookings().size() == 1) {
      return booking != null && release(id);
    }
    reservations.releasing(grant, now());
    ledger.release(grant, booking);
    roomFreed();
    return true;
  }

  @Override
  public boolean launchFailed(AllocationId id) {
    return withGrant(
        id,
        grant -> {
          free(grant);
          failedLaunches++;
          if (ledger.latestGrantOf(grant.workload().id()) == null) {
            Waiter waiter = enqueue(grant.demand());
            waiter.notBefore =
                waiter.since.plus(timing.backoff(history.recordFailedLaunch(grant.workload())));
          }
        });
  }

  @Override
  public boolean checkpoint(AllocationId id) {
    return withGrant(
        id,
        grant ->
            ledger.update(grant, grant.allocation().toBuilder().checkpointedAt(now()).build()));
  }

  @Override
  public boolean markStopping(AllocationId id) {
    return withGrant(
        id,
        grant -> {
          if (!grant.isStopping()) {
            ledger.update(grant, grant.allocation().toBuilder().stoppingSince(now()).build());
            roomFreed();
          }
        });
  }

  @Override
  public boolean stopFailed(AllocationId id) {
    Grant grant = grant(id);
    if (grant == null || !grant.isStopping()) {
      return false;
    }
    Instant now = now();
    ledger.update(grant, grant.allocation().toBuilder().running().build());
    grant.shieldUntil(now.plus(planner.settings().victimTimeout()));
    grant.waiters().stream()
        .filter(reserve -> !reserve.isByWaiting())
        .forEach(reserve -> reservations.end(reserve, Reason.VICTIM_STAYED, now));
    reconsider();
    return true;
  }

  @Override
  public boolean restore(Allocation allocation) {
    Workload workload = allocation.workload();
    Grant known = grant(allocation.id());
    if (known != null) {
      checkArgument(
          known.workload().equals(workload),
          "allocation id %s is in use by a different workload: %s",
          allocation.id(),
          known.workload());
      return false;
    }
    Waiter waiter = isLive(workload) ? waiting.get(workload.id()) : null;
    Instant now = now();
    Grant grant = ledger.restore(allocation);
    ledger.guessDevices(List.of(grant));
    if (waiter != null) {
      dequeue(waiter, Reason.STARTED);
    }
    if (allocation.isStopping()) {
      history.recordVictim(workload);
    }
    planner.placer().strategies().observe(grant.demand());
    Losses.reportRestored(grant, now, outbox);
    reservations.roomTaken();
    ledger.openings().addEverywhere();
    roomFreed();
    return true;
  }

  @Override
  public List<Allocation> reconcile(Set<AllocationId> live) {
    checkNotSearching();
    List<Allocation> vanished =
        ledger.grants().stream()
            .map(Grant::allocation)
            .filter(allocation -> !live.contains(allocation.id()))
            .toList();
    vanished.forEach(allocation -> release(allocation.id()));
    return vanished;
  }

  @Override
  public Optional<Allocation> allocation(String workloadId) {
    checkNotSearching();
    return Optional.ofNullable(ledger.latestGrantOf(workloadId)).map(Grant::allocation);
  }

  @Override
  public Explanation explain(String workloadId) {
    return search(() -> inquiries.explain(workloadId, now()));
  }

  @Override
  public Plan preview(Workload workload) {
    return search(() -> inquiries.preview(workload, now()));
  }

  @Override
  public ClusterSnapshot snapshot() {
    checkNotSearching();
    return Gauges.snapshot(ledger, now());
  }

  @Override
  public SchedulerStats stats() {
    checkNotSearching();
    return new Gauges.Stats(
        ledger.nodes().all().size(),
        ledger.ids().resources(ledger.nodes().capacity().vector()),
        ledger.ids().resources(ledger.queues().root().used().vector()),
        waiting.all().size(),
        ledger.grants().size() - ledger.stopping().size(),
        ledger.stopping().size(),
        ledger.reserves().size(),
        submitted,
        outbox.started(),
        outbox.backfilled(),
        outbox.preempted(),
        released,
        failedLaunches);
  }

  @Override
  public Map<String, QueueStats> queueStats() {
    checkNotSearching();
    return Gauges.byQueue(ledger, waiting.all());
  }

  /** Returns whether this very workload waits or runs, and throws if another has its id. */
  private boolean isLive(Workload workload) {
    checkNotSearching();
    Waiter waiter = waiting.get(workload.id());
    Grant grant = ledger.latestGrantOf(workload.id());
    Workload live = waiter != null ? waiter.workload() : grant != null ? grant.workload() : null;
    checkArgument(
        live == null || live.equals(workload),
        "workload id %s is in use by a different workload: %s",
        workload.id(),
        live);
    return live != null;
  }

  private Waiter enqueue(Demand demand) {
    Waiter waiter = new Waiter(demand, arrivals++, now());
    waiter.preemptedBefore = history.wasPreempted(demand.workload());
    waiting.add(waiter);
    changed = true;
    return waiter;
  }

  private void dequeue(Waiter waiter, Reason reason) {
    waiting.remove(waiter);
    Reserve reserve = ledger.reserveOf(waiter.id());
    if (reserve != null) {
      reservations.giveUp(reserve, reason, now());
    }
    changed = true;
  }

  private void free(Grant grant) {
    reservations.releasing(grant, now());
    ledger.release(grant);
    roomFreed();
  }

  private void roomFreed() {
    waiting.retryAll();
    changed = true;
  }

  private @Nullable Grant grant(AllocationId id) {
    checkNotSearching();
    return ledger.grant(requireNonNull(id, "id"));
  }

  private boolean withGrant(AllocationId id, Consumer<Grant> action) {
    Grant grant = grant(id);
    if (grant != null) {
      action.accept(grant);
    }
    return grant != null;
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
    return timing.clock().instant();
  }
}

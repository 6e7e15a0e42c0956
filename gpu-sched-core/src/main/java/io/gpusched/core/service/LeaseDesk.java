package io.gpusched.core.service;

import static com.google.common.base.Preconditions.checkArgument;
import static java.util.Objects.requireNonNull;

import com.google.common.collect.Comparators;
import io.gpusched.placement.Reason;
import io.gpusched.scheduler.Decision;
import io.gpusched.scheduler.DecisionListener;
import io.gpusched.scheduler.SavedState;
import io.gpusched.scheduler.Scheduler;
import io.gpusched.scheduler.SchedulerStats;
import io.gpusched.service.Lease;
import io.gpusched.service.StopRequest;
import io.gpusched.workload.Allocation;
import io.gpusched.workload.AllocationId;
import io.gpusched.workload.Workload;
import java.time.Duration;
import java.time.Instant;
import java.time.InstantSource;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.Executor;
import java.util.function.Consumer;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Who waits and who holds, and the rounds of scheduling that turn the one into the other. Apart
 * from the accessors, {@link #abandon} and the {@code change} methods, everything here runs on the
 * owner thread.
 */
final class LeaseDesk implements DecisionListener {
  private static final Logger LOG = LoggerFactory.getLogger(LeaseDesk.class);

  /** The clock may jump, or be a manual one, so it is read again at least this often. */
  private static final Duration LONGEST_SLEEP = Duration.ofMillis(250);

  /** A wake-up that stays in the past must not spin the thread. */
  private static final Duration SHORTEST_SLEEP = Duration.ofMillis(5);

  private final Scheduler scheduler;
  private final InstantSource clock;
  private final OwnerThread owner;
  private final Executor callbacks;
  private final Listeners listeners;
  private final PendingTickets pending;
  private final Map<AllocationId, HeldLease> leases = new LinkedHashMap<>();

  /** The tickets of workloads that waited before a restart, until their callers come for them. */
  private final Map<String, Ticket> unclaimed = new HashMap<>();

  private final TimeLimits timeLimits = new TimeLimits();
  private boolean roundQueued;
  private boolean shutDown;
  private boolean closed;

  LeaseDesk(
      Scheduler scheduler,
      OwnerThread owner,
      Executor callbacks,
      Listeners listeners,
      Duration victimStopTime) {
    this.scheduler = scheduler;
    clock = scheduler.clock();
    this.owner = owner;
    this.callbacks = callbacks;
    this.listeners = listeners;
    pending = new PendingTickets(scheduler, victimStopTime);
  }

  OwnerThread owner() {
    return owner;
  }

  Executor callbacks() {
    return callbacks;
  }

  Scheduler scheduler() {
    return scheduler;
  }

  /** Sends a change to the owner thread, and does not wait for it. */
  void change(Runnable step) {
    owner.post(
        () -> {
          try {
            step.run();
            queueRound();
          } catch (RuntimeException | Error e) {
            fail(e);
          }
        });
  }

  /** Makes a change on the owner thread, and returns its result. */
  <T> T changeAndGet(Supplier<T> step) {
    return owner.call(() -> thenQueueRound(step.get()));
  }

  /** Makes a change on the owner thread and waits for it, unless the service has ended. */
  void changeUnlessEnded(Runnable step) {
    owner.tryCall(
        () -> {
          step.run();
          return thenQueueRound(true);
        });
  }

  /** Withdraws a ticket whose caller has left, before any round that has yet to begin. */
  void abandon(Ticket ticket) {
    pending.markAbandoned(ticket);
    change(pending::withdrawAbandoned);
  }

  /** Gives a lease or a ticket to each workload that the scheduler has. Call it before all else. */
  void takeOver() {
    SchedulerStats stats = scheduler.stats();
    if (stats.waiting() + stats.running() + stats.stopping() == 0) {
      return;
    }
    SavedState state = scheduler.state();
    state.allocations().forEach(this::openRestored);
    for (Workload workload : state.pending()) {
      Ticket ticket = new Ticket(workload, false, Deadline.NEVER, this);
      pending.add(ticket);
      unclaimed.put(workload.id(), ticket);
    }
    queueRound();
  }

  /** Lets a caller's ticket take the place of the one that its workload has had since a restart. */
  private void claim(Ticket old, Ticket ticket) {
    String id = ticket.workload().id();
    HeldLease lease = old.granted().orElse(null);
    if (lease == null) {
      scheduler.submit(ticket.workload()); // This only checks that it is the workload that waits.
    } else {
      checkArgument(
          lease.allocation().workload().equals(ticket.workload()),
          "workload id %s is in use by a different workload: %s",
          id,
          lease.allocation().workload());
    }
    unclaimed.remove(id);
    if (lease == null) {
      pending.remove(old);
      pending.add(ticket);
      queueRound();
    } else {
      lease.submitted = ticket.isSubmitted();
      grant(ticket, lease);
    }
  }

  boolean edit(String workloadId, Consumer<Workload.Builder> change) {
    if (!scheduler.edit(workloadId, change)) {
      return false;
    }
    HeldLease lease =
        scheduler.allocation(workloadId).map(work -> leases.get(work.id())).orElse(null);
    if (lease != null) {
      timeLimits.remove(lease);
      lease.refresh();
      timeLimits.add(lease);
    }
    return true;
  }

  void admit(Ticket ticket) {
    requireRunning();
    String id = ticket.workload().id();
    if (ticket.grant().isDone()) {
      return;
    }
    Ticket old = unclaimed.get(id);
    if (old != null) {
      claim(old, ticket);
      return;
    }
    if (!scheduler.submit(ticket.workload())) {
      throw new IllegalArgumentException("workload " + id + " already waits or holds a lease");
    }
    pending.add(ticket);
    queueRound();
  }

  /** Grants a ticket on free room, or leaves no trace of it. */
  Optional<Lease> admitNow(Ticket ticket) {
    runRound();
    admit(ticket);
    try {
      if (scheduler.preview(ticket.workload()).allocation().isPresent()) {
        runRound();
      }
    } finally {
      pending.withdraw(ticket);
    }
    return ticket.granted().map(Lease.class::cast);
  }

  boolean cancel(String workloadId, String why) {
    Ticket old = unclaimed.remove(workloadId);
    Ticket ticket = pending.get(workloadId);
    if (ticket == null) {
      Optional<HeldLease> unused = Optional.ofNullable(old).flatMap(Ticket::granted);
      unused.ifPresent(this::release);
      return unused.isPresent();
    }
    pending.withdraw(ticket);
    return ticket.cancel(why);
  }

  Lease restore(Allocation allocation) {
    requireRunning();
    if (!scheduler.restore(allocation)) {
      return requireNonNull(leases.get(allocation.id()));
    }
    cancel(allocation.workload().id(), "it was restored as running");
    return openRestored(allocation);
  }

  private HeldLease openRestored(Allocation allocation) {
    HeldLease lease = open(allocation, false);
    if (allocation.isStopping()) {
      lease.requestStop(Stop.of(StopRequest.Cause.PREEMPTED, "was stopping before the restart"));
    }
    return lease;
  }

  void release(HeldLease lease) {
    if (forget(lease)) {
      scheduler.release(lease.allocation().id());
    }
  }

  /** A workload waits only once, even if several of its attempts were restored and all fail. */
  void launchFailed(HeldLease lease, Ticket next) {
    queueRound();
    pending.withdrawAbandoned();
    String id = next.workload().id();
    if (!forget(lease) || !scheduler.launchFailed(lease.allocation().id())) {
      next.cancel("its lease was closed");
    } else if (pending.get(id) != null) {
      next.cancel("the retry of another attempt gets its next start");
    } else {
      pending.add(next);
      if (shutDown) {
        next.cancel("the service shut down");
      }
      if (next.grant().isDone()) {
        pending.withdraw(next);
      }
    }
  }

  /** Asks a lease to stop for a cause that the scheduler does not know of. */
  void stop(HeldLease lease, StopRequest request) {
    scheduler.markStopping(lease.allocation().id());
    lease.requestStop(request);
  }

  void shutDown() {
    shutDown = true;
    List.copyOf(unclaimed.keySet()).forEach(id -> cancel(id, "the service shut down"));
    pending.all().forEach(ticket -> cancel(ticket.workload().id(), "the service shut down"));
  }

  void close() {
    shutDown();
    if (!closed) {
      closed = true;
      Stop request = Stop.of(StopRequest.Cause.SERVICE_CLOSED, "the service was closed");
      leases.values().forEach(lease -> stop(lease, request));
    }
  }

  /** Decides all that can be decided now, and carries it out. */
  void runRound() {
    try {
      for (HeldLease lease : timeLimits.takeEnded(clock.instant())) {
        stop(lease, Stop.of(StopRequest.Cause.TIME_LIMIT, "its time limit has passed"));
      }
      pending.prepareRound();
      List<Decision> round = scheduler.schedule();
      for (Decision decision : round) {
        LOG.debug("{}", decision);
        decision.accept(this);
      }
      listeners.publish(round);
      owner.takeReentry().ifPresent(this::failWhereHooksFailed);
      Stream.concat(scheduler.nextWakeUp().stream(), timeLimits.nextEnd().stream())
          .min(Comparator.naturalOrder())
          .ifPresent(this::wakeAt);
    } catch (RuntimeException | Error e) {
      fail(e);
    }
    if (isFinished()) {
      owner.end();
    }
  }

  @Override
  public void onAllocated(Decision.Allocated decision) {
    Ticket ticket = requireNonNull(pending.get(decision.workload().id()));
    pending.remove(ticket);
    grant(ticket, open(decision.allocation(), ticket.isSubmitted()));
  }

  private void grant(Ticket ticket, HeldLease lease) {
    if (!ticket.grant().complete(lease)) {
      // Its caller has just given up, and may already have asked again with the same id.
      release(lease);
      queueRound();
    }
  }

  @Override
  public void onPreempted(Decision.Preempted decision) {
    requestStop(decision.allocation(), Stop.of(decision));
  }

  @Override
  public void onLost(Decision.Lost decision) {
    requestStop(decision.allocation(), Stop.of(decision));
  }

  @Override
  public void onRepairFailed(Decision.RepairFailed decision) {
    requestStop(
        decision.allocation(),
        new Stop(
            StopRequest.Cause.LOST,
            "lost replicas were not replaced in time",
            Optional.of(decision)));
  }

  @Override
  public void onGrown(Decision.Grown decision) {
    Optional.ofNullable(leases.get(decision.allocation().id())).ifPresent(HeldLease::refresh);
  }

  @Override
  public void onShrunk(Decision.Shrunk decision) {
    Optional.ofNullable(leases.get(decision.allocation().id())).ifPresent(HeldLease::refresh);
  }

  private void requestStop(Allocation allocation, StopRequest request) {
    HeldLease lease = leases.get(allocation.id());
    if (lease != null) {
      lease.requestStop(request);
    }
  }

  private HeldLease open(Allocation allocation, boolean submitted) {
    HeldLease lease = new HeldLease(allocation, submitted, this);
    leases.put(allocation.id(), lease);
    timeLimits.add(lease);
    return lease;
  }

  private boolean forget(HeldLease lease) {
    boolean held = leases.remove(lease.allocation().id(), lease);
    if (held) {
      timeLimits.remove(lease);
    }
    return held;
  }

  /** Changes that are already queued go first, so that a burst of them shares one round. */
  private void queueRound() {
    if (!roundQueued) {
      roundQueued =
          owner.post(
              () -> {
                roundQueued = false;
                runRound();
              });
    }
  }

  private void wakeAt(Instant time) {
    Duration sleep = Comparators.min(Duration.between(clock.instant(), time), LONGEST_SLEEP);
    owner.setAlarm(Comparators.max(sleep, SHORTEST_SLEEP), this::runRound);
  }

  private <T> T thenQueueRound(T result) {
    queueRound();
    return result;
  }

  /** The scheduler keeps such workloads waiting, which their callers could not tell from a hang. */
  private void failWhereHooksFailed(IllegalStateException reentry) {
    for (Ticket ticket : pending.all()) {
      if (scheduler.explain(ticket.workload().id()).reason().equals(Reason.HOOK_FAILED)) {
        pending.withdraw(ticket);
        ticket.grant().completeExceptionally(reentry);
        queueRound();
      }
    }
    owner.takeReentry();
  }

  /** Decisions may have been lost, so no caller is left waiting for one. */
  private void fail(Throwable cause) {
    if (!shutDown) {
      LOG.error("The scheduler failed, and the service shuts down", cause);
    }
    shutDown = true;
    List<Ticket> tickets = pending.all();
    for (Ticket ticket : tickets) {
      pending.remove(ticket);
      ticket
          .grant()
          .completeExceptionally(new IllegalStateException("the scheduler failed", cause));
    }
    if (isFinished()) {
      owner.end();
    }
    tickets.forEach(ticket -> scheduler.withdraw(ticket.workload().id()));
  }

  private boolean isFinished() {
    return shutDown && leases.isEmpty();
  }

  private void requireRunning() {
    if (shutDown) {
      throw OwnerThread.refusal();
    }
  }
}

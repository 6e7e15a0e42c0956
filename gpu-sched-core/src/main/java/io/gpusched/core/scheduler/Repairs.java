package io.gpusched.core.scheduler;

import static com.google.common.base.Preconditions.checkArgument;
import static java.util.Objects.requireNonNull;

import com.google.common.collect.Comparators;
import com.google.common.primitives.Ints;
import io.gpusched.core.ledger.AllocationState;
import io.gpusched.core.ledger.Anchor;
import io.gpusched.core.ledger.Booking;
import io.gpusched.core.ledger.Demand;
import io.gpusched.core.ledger.Ledger;
import io.gpusched.core.ledger.ReservationState;
import io.gpusched.core.pending.Timers;
import io.gpusched.core.pending.Waiter;
import io.gpusched.decision.Decisions;
import io.gpusched.placement.Reason;
import io.gpusched.scheduler.Decision;
import io.gpusched.state.State;
import java.time.Duration;
import java.time.Instant;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * The running workloads that wait for lost replicas to be replaced. They are few, so they are not
 * in the pending queue, and each round tries them before all that is.
 */
final class Repairs {
  private record Repair(
      AllocationState base, Waiter waiter, Instant deadline, Timers.Timer timer) {}

  private final Ledger ledger;
  private final Timers timers;
  private final Stalls stalls;
  private final History history;
  private final Map<String, Repair> byWorkload = new LinkedHashMap<>();

  Repairs(Ledger ledger, Timers timers, Stalls stalls, History history) {
    this.ledger = ledger;
    this.timers = timers;
    this.stalls = stalls;
    this.history = history;
  }

  boolean isEmpty() {
    return byWorkload.isEmpty();
  }

  @Nullable Waiter get(String workloadId) {
    Repair repair = byWorkload.get(workloadId);
    return repair == null ? null : repair.waiter;
  }

  /** Returns the waiters by priority, and then by their workloads' age. */
  List<Waiter> inLine() {
    return byWorkload.values().stream().map(Repair::waiter).sorted(Waiter.IN_LINE).toList();
  }

  /** Frees a lost replica and asks for another. Returns a decision if nothing is left to repair. */
  Optional<Decision> replace(AllocationState base, int replica, Instant now, Duration keepFor) {
    Booking lost = base.bookingOf(replica);
    if (lost != null && base.hasOneReplica()) {
      return Optional.of(fail(base, now));
    }
    if (lost != null) {
      AllocationState part = (AllocationState) requireNonNull(lost.owner());
      base.rememberModels();
      ledger.release(lost, now);
      if (part.isExtension() && !part.isReleased() && !part.isStopping()) {
        ledger.actions().shrink(List.of(part), base.workload(), now);
      }
    }
    if (base.isStopping()) {
      return Optional.of(fail(base, now)); // All that was left had been told to stop.
    }
    if (base.workload().needs(replica)) {
      add(base, replica, now, keepFor);
    }
    return Optional.empty();
  }

  /** Adds a replica to those that a workload waits for. The earlier of the deadlines holds. */
  private void add(AllocationState base, int replica, Instant now, Duration keepFor) {
    Repair earlier = byWorkload.get(base.workload().id());
    IntStream replicas = IntStream.of(replica);
    Instant deadline = now.plus(keepFor);
    if (earlier != null) {
      replicas = IntStream.concat(replicas, Arrays.stream(earlier.waiter.demand.hardestFirst()));
      deadline = Comparators.min(deadline, earlier.deadline);
      end(base.workload().id(), Reason.REPLACED);
    }
    Waiter waiter =
        new Waiter(partOf(base, replicas), earlier == null ? now : earlier.waiter.since);
    waiter.preemptedBefore = history.wasPreempted(base.workload());
    put(base, waiter, deadline);
  }

  private static Demand partOf(AllocationState base, IntStream replicas) {
    return base.demand().part(replicas.distinct().sorted().toArray(), Anchor.of(base));
  }

  List<State.Repair> save(SavedWaits waits) {
    return byWorkload.values().stream()
        .map(
            repair ->
                new State.Repair(
                    repair.base.value().id().toString(),
                    Arrays.stream(repair.waiter.demand.hardestFirst()).sorted().boxed().toList(),
                    repair.deadline,
                    waits.save(repair.waiter)))
        .toList();
  }

  void load(State.Repair saved, AllocationState base, SavedWaits waits) {
    checkArgument(get(base.workload().id()) == null, "it is listed twice");
    checkArgument(
        !saved.replicas().isEmpty()
            && Set.copyOf(Ints.asList(base.missingReplicas())).containsAll(saved.replicas()),
        "the replicas %s are not ones that it lacks",
        saved.replicas());
    put(
        base,
        waits.load(
            partOf(base, saved.replicas().stream().mapToInt(replica -> replica)), saved.progress()),
        saved.deadline());
  }

  /**
   * Ties each repair to its gang as that is now: to the replicas that are left, and its time limit.
   */
  void renew() {
    byWorkload.values().forEach(repair -> repair.waiter.demand.renewAnchor());
  }

  private void put(AllocationState base, Waiter waiter, Instant deadline) {
    Repair repair = new Repair(base, waiter, deadline, timers.create(() -> {}));
    repair.timer.set(deadline);
    byWorkload.put(waiter.id(), repair);
  }

  /** Has a round run at a time, if that is before the deadline. */
  void retryAt(Waiter waiter, @Nullable Instant time) {
    Repair repair = requireNonNull(byWorkload.get(waiter.id()));
    repair.timer.set(time == null ? repair.deadline : Comparators.min(time, repair.deadline));
  }

  /** Ends a workload's repair, if it has one, and any reservation for it. */
  void end(String workloadId, Reason reason) {
    Repair repair = byWorkload.remove(workloadId);
    if (repair != null) {
      repair.timer.set(null);
      stalls.forget(repair.waiter);
      ReservationState own = ledger.reservationOf(workloadId);
      if (own != null) {
        ledger.actions().cancel(own, reason);
      }
    }
  }

  /** Ends the repairs of work that is stopping or gone. */
  void dropNeedless() {
    for (Repair repair : List.copyOf(byWorkload.values())) {
      if (repair.base.isStopping() || repair.base.isReleased()) {
        end(repair.waiter.id(), Reason.WITHDRAWN);
      }
    }
  }

  /** Gives up those whose time is over, and returns the decisions to stop their workloads. */
  List<Decision> expire(Instant now) {
    return List.copyOf(byWorkload.values()).stream()
        .filter(repair -> !repair.deadline.isAfter(now))
        .map(repair -> fail(repair.base, now))
        .toList();
  }

  /** Stops a workload that cannot be repaired. Like a victim, it keeps its age if it comes back. */
  private Decision fail(AllocationState base, Instant now) {
    end(base.workload().id(), Reason.WITHDRAWN);
    ledger.markStopping(base, now);
    history.recordSetback(base.demand());
    return new Decisions.RepairFailed(now, base.whole());
  }
}

package io.gpusched.core.scheduler;

import static com.google.common.base.Preconditions.checkArgument;

import io.gpusched.core.ledger.AllocationState;
import io.gpusched.core.ledger.Demand;
import io.gpusched.core.ledger.Ledger;
import io.gpusched.core.ledger.ReservationState;
import io.gpusched.core.pending.Waiter;
import io.gpusched.placement.Reason;
import io.gpusched.state.Wait;
import io.gpusched.workload.Workload;
import java.time.Instant;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The host's changes to live workloads. Each checks all before it changes anything. */
final class Edits {
  private final SchedulerState state;
  private final Ledger ledger;

  Edits(SchedulerState state) {
    this.state = state;
    ledger = state.ledger;
  }

  /** Returns the workload that an edit would change, or null. */
  @Nullable Workload live(String id) {
    Waiter waiter = state.pending.get(id);
    AllocationState running = ledger.allocations().latestOf(id);
    return waiter != null
        ? waiter.workload()
        : running == null || running.isStopping() ? null : running.workload();
  }

  void apply(Workload old, Workload edited, Instant now) {
    List<AllocationState> attempts = ledger.allocations().attemptsOf(old.id());
    checkArgument(
        edited.id().equals(old.id())
            && edited.replicaGroups().equals(old.replicaGroups())
            && edited.constraints().equals(old.constraints()),
        "workload %s: its id, replicas and constraints cannot be edited",
        old.id());
    checkArgument(
        attempts.isEmpty() || withoutLimit(edited).equals(withoutLimit(old)),
        "workload %s runs, so only its time limit can be edited",
        old.id());
    if (!edited.queue().equals(old.queue())) {
      state.checkQueue(edited);
    }
    attempts.forEach(work -> state.windows.checkExtension(work, edited, now));

    attempts.forEach(work -> ledger.setTimeLimit(work, edited));
    Waiter waiter = state.pending.get(old.id());
    if (waiter != null) {
      replace(waiter, edited);
    } else {
      state.repairs.renew();
    }
    state.deadlines.doubtAll();
    state.changed();
  }

  private static Workload withoutLimit(Workload workload) {
    return workload.toBuilder().noTimeLimit().build();
  }

  /**
   * A waiter's place in every index follows from its workload, so a new one takes over its wait.
   */
  private void replace(Waiter old, Workload edited) {
    SavedWaits waits = new SavedWaits(state);
    Wait progress = waits.save(old);
    Demand demand = ledger.demands().open(edited);
    demand.setSeniority(old.demand.seniority());
    state.pending.remove(old);
    state.stalls.forget(old);
    Waiter waiter = waits.load(demand, progress);
    waiter.isHeir = false;
    state.add(waiter);

    ReservationState room = ledger.reservationOf(old.id());
    if (room != null && room.demand().equals(old.demand)) {
      boolean lendable = room.isLendable() && state.settings.lends(waiter);
      if (lendable || room.provisional().isEmpty()) {
        ledger.handOver(room, demand, lendable);
        waits.linkReservation(waiter, progress);
      } else {
        ledger.actions().cancel(room, Reason.REPLACED); // It may no longer preempt what it let in.
      }
    }
    old.demand.close();
  }

  void hold(Waiter waiter) {
    ReservationState room = ledger.reservationOf(waiter.id());
    if (room != null) {
      ledger.actions().cancel(room, Reason.HELD);
    }
    state.stalls.forget(waiter);
    setHeld(waiter, true);
  }

  void setHeld(Waiter waiter, boolean held) {
    if (waiter.isHeld != held) {
      state.pending.remove(waiter);
      waiter.isHeld = held;
      state.add(waiter);
      state.changed();
    }
  }
}

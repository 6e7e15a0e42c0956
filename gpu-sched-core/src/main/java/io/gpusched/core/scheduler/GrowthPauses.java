package io.gpusched.core.scheduler;

import com.google.common.collect.Comparators;
import io.gpusched.core.ledger.AllocationState;
import io.gpusched.core.ledger.Holding;
import io.gpusched.core.ledger.SavedHoldings;
import io.gpusched.core.pending.Timers;
import io.gpusched.state.Times;
import io.gpusched.state.Turns;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * Keeps an elastic workload from flapping beside a stream of short jobs. Each change of size costs
 * it a restart of its processes, so one that keeps losing what it has just got is left small for a
 * while.
 */
final class GrowthPauses {
  private static final Duration PAUSE = Duration.ofMinutes(10);

  /** How often in a row it may shrink within that time of having grown, before it pauses. */
  private static final int FREE_SHRINKS = 2;

  private static final class Resizes {
    Instant grewAt = Instant.MIN;
    Instant pausedUntil = Instant.MIN;
    int quickShrinks;
  }

  private final Map<AllocationState, Resizes> byBase = new HashMap<>();
  private final Timers.Timer timer;

  GrowthPauses(Timers timers) {
    timer = timers.create(() -> {});
  }

  void grew(AllocationState base, Instant now) {
    byBase.computeIfAbsent(base, absent -> new Resizes()).grewAt = now;
  }

  void shrank(AllocationState base, Instant now) {
    Resizes resizes = byBase.get(base);
    if (resizes != null && !resizes.grewAt.equals(Instant.MIN)) {
      resizes.quickShrinks =
          now.isBefore(resizes.grewAt.plus(PAUSE)) ? resizes.quickShrinks + 1 : 0;
      resizes.grewAt = Instant.MIN;
      if (resizes.quickShrinks > FREE_SHRINKS) {
        resizes.pausedUntil = now.plus(PAUSE);
      }
    }
  }

  List<Turns.Resizes> save() {
    return byBase.entrySet().stream()
        .sorted(Map.Entry.comparingByKey(Holding.OLDEST_FIRST))
        .map(
            entry ->
                new Turns.Resizes(
                    entry.getKey().value().id().toString(),
                    Times.saved(entry.getValue().grewAt),
                    Times.saved(entry.getValue().pausedUntil),
                    entry.getValue().quickShrinks))
        .toList();
  }

  void load(List<Turns.Resizes> saved, SavedHoldings holdings) {
    for (Turns.Resizes its : saved) {
      Resizes resizes = new Resizes();
      resizes.grewAt = Times.loaded(its.grewAt());
      resizes.pausedUntil = Times.loaded(its.pausedUntil());
      resizes.quickShrinks = its.quickShrinks();
      byBase.put(holdings.find(its.allocation()), resizes);
    }
  }

  void forget(AllocationState base) {
    byBase.remove(base);
  }

  /** Returns those that may grow now, and has a round run when the next of the others may. */
  List<AllocationState> notPaused(Collection<AllocationState> bases, Instant now) {
    List<AllocationState> free = new ArrayList<>();
    Instant next = null;
    for (AllocationState base : bases) {
      Resizes resizes = byBase.get(base);
      if (resizes == null || !resizes.pausedUntil.isAfter(now)) {
        free.add(base);
      } else {
        next = next == null ? resizes.pausedUntil : Comparators.min(next, resizes.pausedUntil);
      }
    }
    timer.set(next);
    return free;
  }
}

package io.gpusched.core.scheduler;

import static java.util.Objects.requireNonNull;

import com.google.common.collect.Comparators;
import io.gpusched.core.ledger.AllocationState;
import io.gpusched.core.ledger.Demand;
import io.gpusched.core.ledger.Ledger;
import io.gpusched.core.ledger.QueueState;
import io.gpusched.core.ledger.ReservationState;
import io.gpusched.core.ledger.Scope;
import io.gpusched.core.pending.FairShare;
import io.gpusched.core.pending.Precedence;
import io.gpusched.state.Turns;
import java.time.Instant;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;

/**
 * Keeps a backlog of large jobs from taking more than its share by reserving.
 *
 * <p>A reservation that gathers starts its owner whatever the shares, so that no one starves. If it
 * takes the room of a queue or user that has a smaller share and has waiters, the owner's leaf or
 * user makes no other for {@code reserveAfter}.
 */
final class SharePauses {
  private final Ledger ledger;
  private final SchedulerSettings settings;
  private final FairShare fairShare;
  private final Predicate<Scope> hasWaiters;
  private final Map<FairShare.Key, Instant> ends = new LinkedHashMap<>();

  SharePauses(
      Ledger ledger, SchedulerSettings settings, FairShare fairShare, Predicate<Scope> hasWaiters) {
    this.ledger = ledger;
    this.settings = settings;
    this.fairShare = fairShare;
    this.hasWaiters = hasWaiters;
  }

  List<Turns.Pause> save() {
    return ends.entrySet().stream()
        .map(end -> new Turns.Pause(end.getKey().queue(), end.getKey().user(), end.getValue()))
        .toList();
  }

  void load(List<Turns.Pause> saved) {
    saved.forEach(pause -> ends.put(new FairShare.Key(pause.queue(), pause.user()), pause.until()));
  }

  /** Records that a head has reserved. */
  void reserved(Demand head, Instant now) {
    ReservationState room = requireNonNull(ledger.reservationOf(head.workload().id()));
    if (!room.gathers()) {
      return;
    }
    ends.values().removeIf(end -> !end.isAfter(now));
    for (AllocationState work : room.awaited()) {
      Precedence owed =
          fairShare.precedence(work.demand(), head, now, ledger.nodes().capacity().vector());
      if (owed != null && hasWaiters.test(owed.first())) {
        Scope paused = owed.own() instanceof QueueState ? head.leaf() : head.user();
        ends.put(FairShare.Key.of(paused), now.plus(requireNonNull(settings.reserveAfter())));
      }
    }
  }

  /** Returns until when a head may not reserve, which may be in the past. */
  Instant endFor(Demand head) {
    return Comparators.max(endFor(head.user()), endFor(head.leaf()));
  }

  private Instant endFor(Scope scope) {
    return ends.getOrDefault(FairShare.Key.of(scope), Instant.MIN);
  }
}

package io.gpusched.core.scheduler;

import static java.util.Objects.requireNonNull;

import com.google.common.collect.Comparators;
import io.gpusched.core.ledger.Grant;
import io.gpusched.core.ledger.Ledger;
import io.gpusched.core.ledger.Reserve;
import io.gpusched.core.planning.EmptyCluster;
import io.gpusched.core.planning.Planner;
import io.gpusched.core.preemption.Clearing;
import io.gpusched.core.preemption.SoonestRoom;
import io.gpusched.placement.Reason;
import io.gpusched.scheduler.Scheduler;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Makes reservations by waiting, and ends reservations of both kinds when their time has come. */
final class Reservations {
  private static final Logger LOG = LoggerFactory.getLogger(Scheduler.class);

  private final Planner planner;
  private final Ledger ledger;
  private final EmptyCluster emptyCluster;
  private final Timing timing;
  private final WaitingRoom waiting;
  private final Heads heads;
  private final Outbox outbox;

  /** Counts the changes to nodes and queues. */
  private long clusterVersion;

  /** Counts the changes that could let a head reserve where it could not before. */
  private long roomVersion;

  private boolean inDoubt;

  Reservations(
      Planner planner,
      EmptyCluster emptyCluster,
      Timing timing,
      WaitingRoom waiting,
      Heads heads,
      Outbox outbox) {
    this.planner = planner;
    this.ledger = planner.ledger();
    this.emptyCluster = emptyCluster;
    this.timing = timing;
    this.waiting = waiting;
    this.heads = heads;
    this.outbox = outbox;
  }

  /** Records that nodes, queues or the answers of hooks have changed. */
  void clusterChanged() {
    clusterVersion++;
    roomVersion++;
    inDoubt = true;
  }

  /** Records that room was taken without a fit test. */
  void roomTaken() {
    inDoubt = true;
  }

  /** Records that a grant is about to be released, in whole or in part. */
  void releasing(Grant grant, Instant now) {
    grant.waiters().forEach(reserve -> reserve.recordProgress(now));
    roomVersion += grant.isStopping() ? 1 : 0;
  }

  void make(Waiter owner, Clearing clearing, List<Grant> awaited, boolean byWaiting, Instant now) {
    Reserve old = ledger.reserveOf(owner.id());
    if (old != null) {
      end(old, old.isByWaiting() ? Reason.REPLACED : Reason.ROOM_LOST, now);
    }
    outbox.add(
        new Decisions.Reserved(
            now, ledger.reserve(clearing.bookings(), awaited, byWaiting, now).describe()));
    waiting.parkAlone(owner, null, byWaiting);
    heads.review(owner);
  }

  /** Ends a reservation. Its owner, if it still waits, is planned afresh. */
  void end(Reserve reserve, Reason reason, Instant now) {
    outbox.add(new Decisions.Unreserved(now, reserve.describe(), reason));
    ledger.unreserve(reserve);
    roomVersion++;
    Waiter owner = waiting.get(reserve.workload().id());
    if (owner != null) {
      waiting.retry(owner);
    }
  }

  /** Ends a reservation whose room others may now want. */
  void giveUp(Reserve reserve, Reason reason, Instant now) {
    end(reserve, reason, now);
    waiting.retryAll();
  }

  /** Ends the reservations that cannot be honored, whose victims overstay, or that have lapsed. */
  void endTheFailed(Instant now) {
    if (inDoubt) {
      heads.reviewAll();
      broken().forEach(reserve -> giveUp(reserve, Reason.ROOM_LOST, now));
      inDoubt = false;
    }
    if (ledger.reserves().isEmpty()) {
      return;
    }
    for (Reserve reserve : List.copyOf(ledger.reserves())) {
      if (Times.hasCome(firstOverstay(reserve), now)) {
        giveUp(reserve, Reason.VICTIM_STAYED, now);
      } else if (Times.hasCome(lapseTime(reserve), now)) {
        Waiter owner = owner(reserve);
        owner.lapses++;
        owner.lapsedOn = List.copyOf(reserve.awaited());
        giveUp(reserve, Reason.LAPSED, now);
      }
    }
  }

  /** Reserves for a waiter that was just tried in vain, if it has led its queue long enough. */
  void reserveIfDue(Waiter waiter, Instant now) {
    Heads.Line line = heads.lineOf(waiter);
    if (line != null
        && waiter.equals(line.head())
        && Times.hasCome(dueTime(line), now)
        && mayLead(waiter)) {
      line.foundNoRoomAt = roomVersion;
      guarded(
              () ->
                  SoonestRoom.find(
                      planner.placer(), waiter.demand, now, planner.settings().victimTimeout()))
          .filter(room -> !room.removed().isEmpty())
          .ifPresent(room -> make(waiter, room, room.grants(), true, now));
    }
  }

  /** Finds the heads of the queues at the end of a round, and reserves for those that are due. */
  void serveHeads(Instant now) {
    heads.update(now, this::mayLead);
    for (Heads.Line line : heads.lines()) {
      Waiter head = line.head();
      if (head != null) {
        reserveIfDue(head, now);
      }
    }
  }

  /** Returns the next time after {@code now} at which a reservation is to be made or ended. */
  @Nullable Instant nextDeadline(Instant now) {
    Instant next = null;
    for (Reserve reserve : ledger.reserves()) {
      next = Times.earlier(next, Times.earlier(firstOverstay(reserve), lapseTime(reserve)));
    }
    for (Heads.Line line : heads.lines()) {
      Instant due = dueTime(line);
      next = Times.hasCome(due, now) ? next : Times.earlier(next, due);
    }
    return next;
  }

  Waiter owner(Reserve reserve) {
    return requireNonNull(waiting.get(reserve.workload().id()));
  }

  private List<Reserve> broken() {
    List<Reserve> all = List.copyOf(ledger.reserves());
    Set<Reserve> broken =
        all.isEmpty() ? Set.of() : Set.copyOf(guarded(planner::brokenReserves).orElse(List.of()));
    return all.stream()
        .filter(reserve -> broken.contains(reserve) || !reserve.demand().hasQueue())
        .toList();
  }

  private boolean mayLead(Waiter waiter) {
    Reserve own = ledger.reserveOf(waiter.id());
    if (timing.reserveAfter() == null
        || waiter.hookFailed
        || !waiter.demand.hasQueue()
        || (own != null && !own.isByWaiting())) {
      return false;
    }
    if (waiter.neverFitsVersion != clusterVersion) {
      waiter.neverFits =
          guarded(() -> emptyCluster.neverFits(waiter.workload(), true)).orElse(true);
      waiter.neverFitsVersion = clusterVersion;
    }
    return !waiter.neverFits;
  }

  /** Returns when a line's head may reserve, or null if something other than time stops it. */
  private @Nullable Instant dueTime(Heads.Line line) {
    Waiter head = line.head();
    if (head == null
        || line.foundNoRoomAt == roomVersion
        || ledger.reserveOf(head.id()) != null
        || (!head.lapsedOn.isEmpty() && head.lapsedOn.stream().noneMatch(Grant::isReleased))) {
      return null;
    }
    return Comparators.max(
        line.since().plus(requireNonNull(timing.reserveAfter())), head.notBefore);
  }

  private @Nullable Instant firstOverstay(Reserve reserve) {
    Instant first = null;
    for (Grant grant : reserve.awaited()) {
      first = Times.earlier(first, grant.overdueAt(planner.settings().victimTimeout()));
    }
    return first;
  }

  /** Work that outlives its time limit is treated from then on like work that has none. */
  private @Nullable Instant lapseTime(Reserve reserve) {
    if (!reserve.isByWaiting() || reserve.awaited().isEmpty()) {
      return null;
    }
    Instant due = reserve.dueAt();
    Instant from =
        due == null ? reserve.lastProgress() : Comparators.max(due, reserve.lastProgress());
    return from.plus(timing.patience(owner(reserve).lapses));
  }

  /** Runs a search that may call the host's hooks. The waiter's own try reports what they throw. */
  static <T> Optional<T> guarded(Supplier<@Nullable T> search) {
    try {
      return Optional.ofNullable(search.get());
    } catch (RuntimeException e) {
      LOG.debug("A policy, filter or hook threw while a reservation was weighed", e);
      return Optional.empty();
    }
  }
}

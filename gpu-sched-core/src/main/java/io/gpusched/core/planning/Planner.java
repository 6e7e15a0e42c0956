package io.gpusched.core.planning;

import io.gpusched.core.ledger.Booking;
import io.gpusched.core.ledger.Demand;
import io.gpusched.core.ledger.Ledger;
import io.gpusched.core.ledger.Reserve;
import io.gpusched.core.ledger.Transaction;
import io.gpusched.core.placement.GangPlacer;
import io.gpusched.core.preemption.Asker;
import io.gpusched.core.preemption.Clearing;
import io.gpusched.core.preemption.Findings;
import io.gpusched.core.preemption.Impasse;
import io.gpusched.core.preemption.SoonestRoom;
import io.gpusched.core.preemption.VictimSearch;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Works out what to do for one workload on a ledger, and leaves the ledger as it was. */
public final class Planner {
  private final Ledger ledger;
  private final Settings settings;
  private final GangPlacer placer;
  private final boolean inScheduler;

  /**
   * Creates a planner.
   *
   * @param inScheduler whether a scheduler looks after the reservations. It ends those that fail,
   *     and records what backfills them
   */
  public Planner(Ledger ledger, Settings settings, boolean inScheduler) {
    this.ledger = ledger;
    this.settings = settings;
    this.inScheduler = inScheduler;
    placer = settings.placerFor(ledger);
  }

  public Ledger ledger() {
    return ledger;
  }

  public Settings settings() {
    return settings;
  }

  public GangPlacer placer() {
    return placer;
  }

  /** Tries the workload's reservation, free room, backfill and other work's room, in that order. */
  public Proposal propose(Asker asker) {
    return propose(asker, true);
  }

  /** Returns whether the answer that this workload, or one just like it, was given still stands. */
  public boolean stillWaits(Asker asker, Proposal.Wait earlier) {
    Reserve own = ledger.reserveOf(asker.demand().workload().id());
    return earlier.impasse() != null
        && earlier
            .impasse()
            .holdsFor(
                asker,
                settings.preemption(),
                reserve -> reserve.equals(own) || mayBorrow(asker, reserve));
  }

  /** Tries only the room that can be had at once, at no one's cost. */
  Proposal proposeStart(Asker asker) {
    return propose(asker, false);
  }

  /** Returns a tentative copy of a reservation's bookings if its owner can start there now. */
  public @Nullable List<Booking> startFrom(Reserve reserve) {
    List<Booking> bookings = copies(reserve);
    try (Transaction.Trial trial = ledger.transaction().begin()) {
      ledger.transaction().lift(reserve);
      if (placer.replicas().fitExactly(bookings)) {
        return bookings;
      }
    }
    // With no one left to wait for, all of its room is already held, so the start takes nothing
    // from other reservations, whatever they are short of.
    return reserve.awaited().isEmpty() && canBeHonored(reserve) ? bookings : null;
  }

  /** Returns the reservations that nodes, devices or quota can no longer honor. */
  public List<Reserve> brokenReserves() {
    Transaction transaction = ledger.transaction();
    List<Reserve> broken = new ArrayList<>();
    try (Transaction.Trial trial = transaction.begin()) {
      ledger.reserves().forEach(transaction::lift);
      List<Reserve> sound = new ArrayList<>();
      ledger
          .reserves()
          .forEach(reserve -> (fitsOnceAwaitedLeave(reserve) ? sound : broken).add(reserve));
      // Each fits alone. Where they no longer fit together, those made by preemption come first.
      sound.sort(Comparator.comparing(Reserve::isByWaiting));
      for (Reserve reserve : sound) {
        reserve.awaited().forEach(transaction::lift);
        if (placer.replicas().fitExactly(copies(reserve))) {
          transaction.putBack(reserve);
        } else {
          broken.add(reserve);
        }
      }
    }
    return broken;
  }

  /** Returns a placement that uses reserved room, with the reservations that it needs, or null. */
  @Nullable Clearing borrow(Demand demand, List<Reserve> lenders) {
    if (lenders.isEmpty()) {
      return null;
    }
    try (Transaction.Trial trial = ledger.transaction().begin()) {
      lenders.forEach(ledger.transaction()::lift);
      List<Booking> bookings = placer.place(demand);
      return bookings == null ? null : SoonestRoom.inTheWay(placer, bookings, lenders);
    }
  }

  private Proposal propose(Asker asker, boolean considerOthers) {
    Demand demand = asker.demand();
    Reserve own = ledger.reserveOf(demand.workload().id());
    // A preview may reuse an id for another workload, which has no claim on that reservation.
    own = own != null && own.workload().equals(demand.workload()) ? own : null;
    List<Booking> reserved = own == null ? null : startFrom(own);
    if (reserved != null) {
      return new Proposal.Start(reserved, true, List.of());
    }
    try (Transaction.Trial trial = ledger.transaction().begin()) {
      if (own != null) {
        ledger.transaction().lift(own);
      }
      long cutShortBefore = placer.searchesCutShort();
      List<Booking> free = placer.place(demand);
      if (free != null) {
        return new Proposal.Start(free, false, List.of());
      }
      boolean cutShort = placer.searchesCutShort() > cutShortBefore;
      Clearing backfill = borrow(demand, lendersTo(asker));
      if (backfill != null) {
        return new Proposal.Start(backfill.bookings(), false, backfill.displaced());
      }
      Findings findings = new Findings();
      if (!considerOthers) {
        return new Proposal.Wait(null, cutShort, findings, null);
      }
      if (own != null && !own.isByWaiting() && (inScheduler || isOnCourse(own, asker.now()))) {
        return new Proposal.Keep(own);
      }
      Clearing clearing = VictimSearch.find(placer, asker, settings.preemption(), findings);
      if (clearing != null) {
        return clearing.removed().isEmpty()
            ? new Proposal.Start(clearing.bookings(), false, List.of())
            : new Proposal.Clear(clearing);
      }
      return new Proposal.Wait(
          asker.barred() != null ? asker.barred() : findings.reason(),
          cutShort,
          findings,
          Impasse.of(ledger, asker, findings));
    }
  }

  private List<Reserve> lendersTo(Asker asker) {
    return !inScheduler || asker.demand().workload().timeLimit().isEmpty()
        ? List.of()
        : ledger.reserves().stream()
            .filter(reserve -> !reserve.isLifted() && mayBorrow(asker, reserve))
            .toList();
  }

  /** Returns whether the asker would give a reservation's room back in time. */
  private static boolean mayBorrow(Asker asker, Reserve reserve) {
    Optional<Duration> limit = asker.demand().workload().timeLimit();
    Instant due = limit.isEmpty() ? null : reserve.dueAt();
    return due != null && !asker.now().plus(limit.get()).isAfter(due);
  }

  private boolean isOnCourse(Reserve reserve, Instant now) {
    return reserve.awaited().stream()
            .allMatch(
                grant -> grant.isStopping() && !grant.isOverdue(now, settings.victimTimeout()))
        && canBeHonored(reserve);
  }

  private boolean canBeHonored(Reserve reserve) {
    try (Transaction.Trial trial = ledger.transaction().begin()) {
      ledger.transaction().lift(reserve);
      if (fitsOnceAwaitedLeave(reserve)) {
        return true;
      }
      ledger.reserves().forEach(ledger.transaction()::lift);
      return fitsOnceAwaitedLeave(reserve);
    }
  }

  private boolean fitsOnceAwaitedLeave(Reserve lifted) {
    try (Transaction.Trial trial = ledger.transaction().begin()) {
      lifted.awaited().forEach(ledger.transaction()::lift);
      return placer.replicas().fitExactly(copies(lifted));
    }
  }

  private static List<Booking> copies(Reserve reserve) {
    return reserve.bookings().stream().map(Booking::copy).toList();
  }
}

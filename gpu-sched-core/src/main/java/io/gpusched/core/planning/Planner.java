package io.gpusched.core.planning;

import static java.util.Objects.requireNonNull;

import com.google.common.collect.Iterables;
import com.google.common.collect.Sets;
import com.google.common.collect.Streams;
import io.gpusched.core.ledger.Actions;
import io.gpusched.core.ledger.AllocationState;
import io.gpusched.core.ledger.Booking;
import io.gpusched.core.ledger.Demand;
import io.gpusched.core.ledger.Ledger;
import io.gpusched.core.ledger.Loan;
import io.gpusched.core.ledger.ReservationState;
import io.gpusched.core.ledger.Transaction;
import io.gpusched.core.placement.GangPlacer;
import io.gpusched.core.placement.Proposal;
import io.gpusched.core.preemption.Blocker;
import io.gpusched.core.preemption.MoveSearch;
import io.gpusched.core.preemption.Moves;
import io.gpusched.core.preemption.Preemptor;
import io.gpusched.core.preemption.VictimSearch;
import io.gpusched.core.reservation.Lending;
import io.gpusched.core.reservation.ReservationCheck;
import io.gpusched.core.reservation.SoonestRoom;
import io.gpusched.placement.Reason;
import java.time.Instant;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.BiPredicate;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * The ways to serve a workload: allocate, preempt, borrow, consolidate and reserve. Each searches
 * in a trial, and then either takes its steps in the open transaction or changes nothing and
 * returns false.
 */
public final class Planner {
  private final Ledger ledger;
  private final Settings settings;
  private final GangPlacer placer;
  private final ReservationCheck reservationCheck;
  private final boolean inScheduler;

  /**
   * Creates a planner.
   *
   * @param inScheduler whether a scheduler looks after the reservations. It ends those that fail,
   *     and remembers who borrows their room
   */
  public Planner(Ledger ledger, Settings settings, boolean inScheduler) {
    this.ledger = ledger;
    this.settings = settings;
    this.inScheduler = inScheduler;
    placer = settings.placerFor(ledger);
    reservationCheck = new ReservationCheck(placer);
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

  public ReservationCheck reservationCheck() {
    return reservationCheck;
  }

  /** Tells the policy that learns of a request. */
  public void observe(Demand demand) {
    demand.groups().forEach(placer.strategies().learner()::observe);
  }

  /**
   * Starts a workload in its own reservation, in free room, or for good in reserved room, tried in
   * that order.
   */
  public boolean allocate(Preemptor waiter, Blocker blocker) {
    Demand demand = waiter.demand();
    ReservationState own = reservationOf(demand);
    if (own != null && startFromReservation(waiter)) {
      return true;
    }
    List<Booking> free;
    try (Transaction.Trial trial = without(own)) {
      long cutShortBefore = placer.searchesCutShort();
      free = placer.place(demand);
      if (free == null && placer.searchesCutShort() > cutShortBefore) {
        blocker.placementCutShort();
      }
      free = free == null ? null : Growth.withRoomToGrow(free, demand, placer);
    }
    if (free != null) {
      ledger.actions().allocate(free, false, Map.of(), waiter.now());
    }
    return free != null || startInReservedRoom(waiter, Lending::mayEnterForGood);
  }

  /** Returns whether {@link #allocate} would start a workload. */
  public boolean canAllocate(Preemptor waiter) {
    try (Transaction.Trial trial = ledger.transaction().begin()) {
      return allocate(waiter, new Blocker());
    }
  }

  /** Starts the owner of a reservation if its room is free: there, or in tighter room. */
  public boolean startFromReservation(Preemptor owner) {
    ReservationState own = requireNonNull(reservationOf(owner.demand()));
    Proposal room = reservationCheck.startFrom(own);
    Lending lending = lending(owner);
    // One that has had its victims starts whoever else has reserved the room since.
    if (room == null
        || (own.isByWaiting() && !room.reservations().stream().allMatch(lending::mayEnter))) {
      return false;
    }
    if (!own.isByWaiting() || !startsTighter(own, owner)) {
      start(room, true, lending, owner.now());
    }
    return true;
  }

  /**
   * A gang reserves the room that frees soonest. By the time it is free, closer room may be too.
   */
  private boolean startsTighter(ReservationState own, Preemptor owner) {
    if (placer.topology().spreadOf(own.bookings()) <= 1) {
      return false;
    }
    List<Booking> free;
    try (Transaction.Trial trial = without(own)) {
      free = placer.place(owner.demand());
    }
    if (free == null || !placer.topology().isTighter(free, own.bookings())) {
      return false;
    }
    ledger.actions().allocate(free, false, Map.of(), owner.now());
    return true;
  }

  /** Takes the room of others: at once if nothing runs there, and otherwise as a reservation. */
  public boolean preempt(Preemptor preemptor, Blocker blocker) {
    return preempt(preemptor, yieldingTo(preemptor), blocker);
  }

  /** Takes reserved room that is idle, to give it back when its owner can start. */
  public boolean borrow(Preemptor waiter, Blocker blocker) {
    if (waiter.mayBeProvisional() && startInReservedRoom(waiter, Lending::mayEnter)) {
      return true;
    }
    ReservationState own = reservationOf(waiter.demand());
    if (own == null || own.provisional().isEmpty()) {
      return false;
    }
    // Its own room may overlap another's, which must not keep it from its provisional work.
    Lending lending = lending(waiter);
    List<ReservationState> lenders =
        ledger.reservations().stream()
            .filter(other -> !other.equals(own) && lending.mayEnter(other))
            .toList();
    return !lenders.isEmpty() && preempt(waiter, lenders, blocker);
  }

  /** Moves running work so that free GPUs come together, and reserves room for all. */
  public boolean consolidate(Preemptor waiter, Blocker blocker) {
    Demand demand = waiter.demand();
    if (ledger.allocations().movable().isEmpty() || hasPreempted(demand, waiter.now())) {
      return false;
    }
    List<ReservationState> yielding = yieldingTo(waiter);
    Moves moves;
    try (Transaction.Trial trial = without(reservationOf(demand))) {
      yielding.forEach(ledger.transaction()::lift);
      moves = MoveSearch.find(placer, waiter, settings.preemption(), blocker);
    }
    if (moves == null) {
      return false;
    }
    Iterable<Proposal> rooms = Iterables.concat(List.of(moves.room()), moves.moved());
    Actions actions = ledger.actions();
    yielding.stream()
        .filter(other -> Iterables.any(rooms, room -> room.sharesNodeWith(other)))
        .forEach(other -> actions.cancel(other, Reason.LAPSED));
    moves
        .room()
        .allocations()
        .forEach(work -> actions.preempt(work, demand.workload(), true, waiter.now()));
    for (Proposal room : rooms) {
      actions.reserve(room.bookings(), room.allocations(), work -> false, null, waiter.now());
    }
    return true;
  }

  /** Reserves the room that frees soonest, if it can without work that was waited for in vain. */
  public boolean reserve(Preemptor waiter, boolean lendable) {
    return reserve(waiter, lendable, work -> !work.hasStalledAReservation, Set.of())
        || reserve(waiter, lendable, work -> true, Set.of());
  }

  /**
   * Reserves the room that frees soonest, in place of any reservation that the workload has.
   *
   * @param lendable whether it will be able to preempt provisional work
   * @param awaitable the work that it may wait for
   * @param provisional the work in an earlier reservation's room that it may preempt
   */
  public boolean reserve(
      Preemptor waiter,
      boolean lendable,
      Predicate<AllocationState> awaitable,
      Set<AllocationState> provisional) {
    Demand demand = waiter.demand();
    ReservationState own = reservationOf(demand);
    Predicate<AllocationState> mayEnd =
        work ->
            awaitable.test(work)
                && !(demand.isAnchored() && work.workload().equals(demand.workload()))
                && !work.isOverdue(waiter.now(), settings.victimTimeout());
    Proposal room;
    try (Transaction.Trial trial = without(own)) {
      Set<AllocationState> first = Sets.filter(provisional, mayEnd::test);
      room = SoonestRoom.find(placer, demand, first, mayEnd);
      if (room == null) {
        List<ReservationState> overlapped = lending(waiter).overlappable();
        overlapped.forEach(ledger.transaction()::lift);
        room = overlapped.isEmpty() ? null : SoonestRoom.find(placer, demand, first, mayEnd);
      }
    }
    if (room != null) {
      ReservationState.Waiting terms =
          new ReservationState.Waiting(lendable, demand.isAnchored() || room.gathers());
      ledger
          .actions()
          .reserve(room.bookings(), room.allocations(), provisional::contains, terms, waiter.now());
    }
    return room != null;
  }

  /** Ends any reservation by waiting that a workload has, and returns whether it had one. */
  public boolean giveUpWaitingFor(Demand demand) {
    ReservationState own = reservationOf(demand);
    if (own == null || !own.isByWaiting()) {
      return false;
    }
    ledger.actions().cancel(own, Reason.REPLACED);
    return true;
  }

  private boolean startInReservedRoom(
      Preemptor waiter, BiPredicate<Lending, ReservationState> mayEnter) {
    if (!inScheduler || ledger.reservations().isEmpty()) {
      return false;
    }
    Lending lending = lending(waiter);
    Proposal room;
    try (Transaction.Trial trial = without(reservationOf(waiter.demand()))) {
      room = lending.placeIn(lending.lenders(lender -> mayEnter.test(lending, lender)));
    }
    if (room != null) {
      start(room, false, lending, waiter.now());
    }
    return room != null;
  }

  /** Starts a workload in room that overlaps only reservations by waiting. */
  private void start(Proposal room, boolean fromReservation, Lending lending, Instant now) {
    Map<ReservationState, Loan> loans = new LinkedHashMap<>();
    for (ReservationState lender : room.reservations()) {
      Loan terms = lending.terms(lender);
      if (terms == null) {
        ledger.actions().cancel(lender, Reason.LAPSED);
      } else {
        loans.put(lender, terms);
      }
    }
    ledger.actions().allocate(room.bookings(), fromReservation, loans, now);
  }

  /** Preempts as if some reservations by waiting were not there. They are met at the start. */
  private boolean preempt(Preemptor preemptor, List<ReservationState> lenders, Blocker blocker) {
    Instant now = preemptor.now();
    Demand demand = preemptor.demand();
    ReservationState own = reservationOf(demand);
    Preemptor entitled = hasPreempted(demand, now) ? preemptor.awaitingVictims() : preemptor;
    Proposal proposal;
    try (Transaction.Trial trial = without(own)) {
      lenders.forEach(ledger.transaction()::lift);
      proposal = VictimSearch.find(placer, entitled, own, settings.preemption(), blocker);
    }
    if (proposal == null) {
      return false;
    }
    Actions actions = ledger.actions();
    proposal.reservations().forEach(displaced -> actions.cancel(displaced, Reason.DISPLACED));
    actions.stop(proposal.allocations(), demand.workload(), now);
    List<AllocationState> awaited =
        proposal.allocations().stream().filter(work -> !work.isReleased()).toList();
    if (!awaited.isEmpty()) {
      actions.reserve(proposal.bookings(), awaited, victim -> false, null, now);
      return true;
    }
    Proposal room;
    try (Transaction.Trial trial = without(own)) {
      lenders.forEach(ledger.transaction()::lift);
      room = Proposal.around(proposal.bookings(), lenders, placer);
    }
    start(room, false, lending(preemptor), now);
    return true;
  }

  private List<ReservationState> yieldingTo(Preemptor waiter) {
    return waiter.demand().isAnchored() ? lending(waiter).ofWaitingWork() : List.of();
  }

  Lending lending(Preemptor waiter) {
    return new Lending(placer, waiter, reservationOf(waiter.demand()));
  }

  /** Returns whether a workload waits for victims already, and so must not take more. */
  boolean hasPreempted(Demand demand, Instant now) {
    ReservationState own = reservationOf(demand);
    return own != null && !own.isByWaiting() && (inScheduler || isOnCourse(own, now));
  }

  @Nullable ReservationState reservationOf(Demand demand) {
    ReservationState own = ledger.reservationOf(demand.workload().id());
    // A preview may reuse an id for another workload, which has no claim on that reservation.
    return own != null && own.workload().equals(demand.workload()) ? own : null;
  }

  private boolean isOnCourse(ReservationState reservation, Instant now) {
    return Streams.stream(reservation.awaitedByThemselves())
            .allMatch(
                victim -> victim.isStopping() && !victim.isOverdue(now, settings.victimTimeout()))
        && reservationCheck.canBeHonored(reservation);
  }

  Transaction.Trial without(@Nullable ReservationState own) {
    Transaction.Trial trial = ledger.transaction().begin();
    if (own != null) {
      ledger.transaction().lift(own);
    }
    return trial;
  }
}

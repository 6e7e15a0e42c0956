package io.gpusched.core.reservation;

import com.google.common.collect.Lists;
import io.gpusched.core.ledger.Booking;
import io.gpusched.core.ledger.Holding;
import io.gpusched.core.ledger.Ledger;
import io.gpusched.core.ledger.ReservationState;
import io.gpusched.core.ledger.Transaction;
import io.gpusched.core.placement.GangPlacer;
import io.gpusched.core.placement.Proposal;
import io.gpusched.core.placement.ReplicaPlacer;
import java.util.ArrayList;
import java.util.List;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/** Tests whether reservations can still be honored. It leaves the ledger as it was. */
public final class ReservationCheck {
  private final Ledger ledger;
  private final Transaction transaction;
  private final GangPlacer placer;
  private final ReplicaPlacer replicas;

  public ReservationCheck(GangPlacer placer) {
    this.placer = placer;
    ledger = placer.ledger();
    transaction = ledger.transaction();
    replicas = placer.replicas();
  }

  /**
   * Returns a tentative copy of a reservation's bookings if its owner can start there now, with the
   * reservations by waiting whose room that overlaps.
   */
  public @Nullable Proposal startFrom(ReservationState reservation) {
    List<Booking> bookings = copies(reservation);
    try (Transaction.Trial trial = transaction.begin()) {
      transaction.lift(reservation);
      if (replicas.fitExactly(bookings)) {
        return new Proposal(bookings, List.of());
      }
      if (!reservation.awaited().isEmpty()) {
        return null;
      }
      List<ReservationState> byWaiting =
          ledger.reservations().stream()
              .filter(other -> other.isByWaiting() && !other.isLifted())
              .toList();
      // With no victim left to wait for, all of its room is already held. So the start takes
      // nothing
      // from others that were made by preemption, whatever they are short of.
      (reservation.isByWaiting() ? byWaiting : ledger.reservations()).forEach(transaction::lift);
      return replicas.fitExactly(bookings) ? Proposal.around(bookings, byWaiting, placer) : null;
    }
  }

  /** Returns the reservations that nodes, devices or quota can no longer honor, oldest first. */
  public List<ReservationState> broken() {
    List<ReservationState> broken = new ArrayList<>();
    try (Transaction.Trial trial = transaction.begin()) {
      ledger.reservations().forEach(transaction::lift);
      List<ReservationState> sound = new ArrayList<>();
      for (ReservationState reservation : ledger.reservations()) {
        boolean fits =
            reservation.demand().hasQueue()
                && passesOrThrows(() -> fitsOnceAwaitedLeave(reservation));
        (fits ? sound : broken).add(reservation);
      }
      // Each fits alone. Those made by waiting may overlap, but the others must fit together.
      sound.removeIf(ReservationState::isByWaiting);
      for (ReservationState reservation : sound) {
        if (passesOrThrows(() -> fitsAsItsAwaitedLeave(reservation))) {
          transaction.putBack(reservation);
        } else {
          broken.add(reservation);
        }
      }
    }
    broken.sort(Holding.OLDEST_FIRST);
    return broken;
  }

  /**
   * Returns whether a reservation's room is there for it once the work that it waits for is not.
   */
  public boolean canBeHonored(ReservationState reservation) {
    try (Transaction.Trial trial = transaction.begin()) {
      transaction.lift(reservation);
      if (fitsOnceAwaitedLeave(reservation)) {
        return true;
      }
      ledger.reservations().forEach(transaction::lift);
      return fitsOnceAwaitedLeave(reservation);
    }
  }

  /** A reservation whose owner's hook throws is left as it is. That owner's attempt reports it. */
  private static boolean passesOrThrows(BooleanSupplier test) {
    try {
      return test.getAsBoolean();
    } catch (RuntimeException e) {
      return true;
    }
  }

  private boolean fitsOnceAwaitedLeave(ReservationState lifted) {
    try (Transaction.Trial trial = transaction.begin()) {
      return fitsAsItsAwaitedLeave(lifted);
    }
  }

  /** Lifts the work that a reservation waits for in the open trial, and tests its room. */
  private boolean fitsAsItsAwaitedLeave(ReservationState lifted) {
    lifted.awaited().forEach(transaction::lift);
    return replicas.fitExactly(copies(lifted));
  }

  private static List<Booking> copies(ReservationState reservation) {
    return Lists.newArrayList(
        Lists.transform(reservation.bookings(), booking -> booking.copyFor(reservation.demand())));
  }
}

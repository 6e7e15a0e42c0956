package io.gpusched.core.gate.admission;

import static java.util.Objects.requireNonNull;

import io.gpusched.core.gate.table.Cells;
import io.gpusched.core.gate.table.Profile;
import io.gpusched.core.gate.table.Seat;
import io.gpusched.core.gate.table.Settings;
import io.gpusched.core.gate.table.Table;
import org.jspecify.annotations.Nullable;

/**
 * A client's seat in one table, and the permits that it counts there. If the table's file is
 * replaced, the client moves with all that it holds, and calls that were under way follow it.
 */
final class Membership {
  private record Place(Seat seat, @Nullable Cells cells) {}

  private final Profile profile;
  private final Settings settings;

  // Written under this object's monitor, which is held for the whole of a move.
  private volatile Place place;
  private volatile boolean closed;

  Membership(Seat seat, Profile profile, Settings settings) {
    this.profile = profile;
    this.settings = settings;
    place = placeOf(seat);
    markTaken(true);
  }

  Seat seat() {
    return place.seat;
  }

  boolean limitsPermits() {
    return settings.limitsPermits();
  }

  boolean isHeld() {
    return place.seat.isHeld() || afterAnyMove().seat.isHeld();
  }

  /** Returns the error for a client that has no seat. */
  RuntimeException unusable() {
    return closed
        ? new IllegalStateException("the gate client '" + profile.name() + "' is closed")
        : place.seat.lost();
  }

  /** Returns a cell, or {@link Cells#FULL}. The gate must limit permits. */
  int takeCell() {
    Place known = place;
    return requireNonNull(known.cells).take(known.seat);
  }

  void freeCell(int cell) {
    Place known = place;
    requireNonNull(known.cells).free(known.seat, cell);
    if (!known.seat.isHeld()) {
      Place moved = afterAnyMove();
      requireNonNull(moved.cells).free(moved.seat, cell);
    }
  }

  void addPermit() {
    if (!place.seat.addPermit() && !afterAnyMove().seat.addPermit()) {
      throw unusable();
    }
  }

  void removePermit(long activeUntil) {
    if (!place.seat.removePermit(activeUntil)) {
      afterAnyMove().seat.removePermit(activeUntil);
    }
  }

  /** Takes a seat in another table, unless it has lost the one that it had. */
  synchronized void moveTo(Table table, long leasedBytes) {
    Seat old = place.seat;
    if (!old.isHeld() || old.table().equals(table)) {
      return;
    }
    Place next = placeOf(table.claim(profile));
    next.seat.joinRegardless(settings);
    next.seat.setLeasedBytes(leasedBytes);
    // One permit more keeps lower work out between leaving there and counting here.
    next.seat.addPermit();
    for (int permits = old.leave(); permits > 0; permits--) {
      next.seat.addPermit();
    }
    if (next.cells != null) {
      next.cells.takeOver(next.seat, old);
    }
    next.seat.removePermit(table.now() + profile.holdOffNanos());
    place = next;
  }

  /** Renews the mark that it has the GPU to itself, if it does. */
  synchronized void markTaken(boolean taken) {
    if (profile.isSole() && place.seat.isHeld()) {
      place.seat.table().markTaken(taken);
    }
  }

  /** Leaves the gate, and returns false if it had done so already. */
  synchronized boolean close() {
    if (closed) {
      return false;
    }
    closed = true;
    markTaken(false);
    place.seat.leave();
    return true;
  }

  private synchronized Place afterAnyMove() {
    return place;
  }

  private Place placeOf(Seat seat) {
    return new Place(
        seat, settings.limitsPermits() ? new Cells(seat.table(), settings.permitLimit()) : null);
  }
}

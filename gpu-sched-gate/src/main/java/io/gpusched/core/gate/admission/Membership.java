package io.gpusched.core.gate.admission;

import io.gpusched.core.gate.table.Cells;
import io.gpusched.core.gate.table.Occupant;
import io.gpusched.core.gate.table.Profile;
import io.gpusched.core.gate.table.Seat;
import io.gpusched.core.gate.table.Settings;
import io.gpusched.core.gate.table.Table;
import io.gpusched.core.gate.table.Topic;
import java.util.List;

/**
 * A client's seat in one table, and the permits that it counts there. If the table's file is
 * replaced, the client moves with all that it holds, and calls that were under way follow it.
 */
final class Membership {
  private final Profile profile;
  private final Settings settings;

  // Written under this object's monitor, which is held for the whole of a move.
  private volatile Seat seat;
  private volatile boolean closed;

  Membership(Seat seat, Profile profile, Settings settings) {
    this.profile = profile;
    this.settings = settings;
    this.seat = seat;
    markTaken(true);
  }

  Seat seat() {
    return seat;
  }

  boolean limitsPermits() {
    return settings.limitsPermits();
  }

  boolean isHeld() {
    return seat.isHeld() || afterAnyMove().isHeld();
  }

  /** Returns the error for a client that has no seat. */
  RuntimeException unusable() {
    return closed
        ? new IllegalStateException("the gate client '" + profile.name() + "' is closed")
        : seat.lost();
  }

  /** Returns a cell, or {@link Cells#FULL}. The gate must limit permits. */
  int takeCell() {
    Seat known = seat;
    return cellsOf(known).take(known);
  }

  void freeCell(int cell) {
    Seat known = seat;
    cellsOf(known).free(known, cell);
    if (!known.isHeld()) {
      known = afterAnyMove();
      cellsOf(known).free(known, cell);
    }
    known.notifySubscribers(Topic.PERMITS);
  }

  /** Returns who has the cells, or nobody if one is free or there are none. */
  List<Occupant> holdersIfFull() {
    List<Occupant> holders = limitsPermits() ? cellsOf(seat).holders() : List.of();
    return holders.size() == settings.permitLimit() ? holders : List.of();
  }

  void addPermit() {
    if (!seat.addPermit() && !afterAnyMove().addPermit()) {
      throw unusable();
    }
  }

  void removePermit(long holdOff) {
    if (!seat.removePermit(holdOff)) {
      afterAnyMove().removePermit(holdOff);
    }
  }

  /** Takes a seat in another table, unless it has lost the one that it had. */
  synchronized void moveTo(Table table, long leasedBytes) {
    Seat old = seat;
    if (!old.isHeld()) {
      old.leave(); // Newcomers would wait for it to move for as long as it had its lock file.
      return;
    }
    if (old.table().equals(table)) {
      return;
    }
    Seat next = table.claim(profile);
    next.joinRegardless(settings);
    next.setLeasedBytes(leasedBytes);
    // One permit more keeps lower work out between leaving there and counting here.
    next.addPermit();
    for (int permits = old.vacate(); permits > 0; permits--) {
      next.addPermit();
    }
    if (limitsPermits()) {
      cellsOf(next).takeOver(next, old);
    }
    next.removePermit(profile.holdOffNanos());
    seat = next;
    old.leave(); // Last, since newcomers go on once its lock file is gone.
  }

  /** Renews the mark that it has the GPU to itself, if it does. */
  synchronized void markTaken(boolean taken) {
    if (profile.isSole() && seat.isHeld()) {
      seat.table().markTaken(taken);
    }
  }

  /** Leaves the gate, and returns false if it had done so already. */
  synchronized boolean close() {
    if (closed) {
      return false;
    }
    closed = true;
    markTaken(false);
    seat.leave();
    return true;
  }

  private synchronized Seat afterAnyMove() {
    return seat;
  }

  private Cells cellsOf(Seat own) {
    return new Cells(own.table(), settings.permitLimit());
  }
}

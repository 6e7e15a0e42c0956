package io.gpusched.core.gate.admission;

import io.gpusched.core.gate.table.Cells;
import io.gpusched.core.gate.table.Occupant;
import io.gpusched.core.gate.table.Profile;
import io.gpusched.core.gate.table.Rank;
import io.gpusched.core.gate.table.Seat;
import io.gpusched.core.gate.table.Settings;
import io.gpusched.core.gate.table.Table;
import org.jspecify.annotations.Nullable;

/**
 * Applies the gate's rules to one client's permits. Nothing here waits. A grant is made in two
 * steps, {@link #reserve} and then {@link #grant}, so that one for several GPUs can back out.
 */
final class Access {
  /** What {@link #reserve} returns when the rules say no. */
  static final int REFUSED = Cells.FULL;

  private final Gate gate;
  private final Table table;
  private final Seat seat;
  private final Terms terms;
  private final long holdOff;
  private final @Nullable Cells cells;
  private final @Nullable ShareMeter meter;
  private final Turns turns;
  private final WaitQueue queue;

  private volatile Rivals rivals;
  private volatile boolean closed;

  Access(Gate gate, Seat seat, Terms terms, Settings settings) {
    Profile profile = terms.profile();
    this.gate = gate;
    this.table = gate.table();
    this.seat = seat;
    this.terms = terms;
    this.holdOff = profile.holdOffNanos();
    this.cells = settings.limitsPermits() ? new Cells(table, settings.permitLimit()) : null;
    this.meter =
        profile.computeShare() == 1
            ? null
            : new ShareMeter(profile.computeShare(), terms.strictShare(), holdOff);
    this.turns = new Turns(terms.longestWaitNanos());
    this.queue = new WaitQueue(gate, seat, terms.maxWaiters());
    this.rivals = new Rivals(table, seat.token(), profile.priority());
  }

  Dispatcher dispatcher() {
    return gate.dispatcher();
  }

  WaitQueue queue() {
    return queue;
  }

  Turns turns() {
    return turns;
  }

  /** Sets a permit aside for a request of this rank. Returns its cell, or {@link #REFUSED}. */
  int reserve(long rank) {
    if (mustWait(rank) || isOverShare()) {
      return refuse();
    }
    if (cells == null) {
      return 0;
    }
    int cell = cells.take(seat);
    // The cell may have been freed for a waiter who came after the first look.
    if (cell != REFUSED && mustWait(rank)) {
      unreserve(cell);
      return refuse();
    }
    return cell == REFUSED ? refuse() : cell;
  }

  void unreserve(int cell) {
    if (cells != null) {
      cells.free(seat, cell);
      gate.roomFreed();
    }
  }

  Grant grant(int cell, boolean turn) {
    if (!seat.addPermit()) {
      throw unusable();
    }
    if (!turn) {
      return new Grant(this, cell);
    }
    turns.begin();
    return new TurnGrant(this, cell, table.now() + terms.turnNanos());
  }

  void release(int cell) {
    long now = table.now();
    if (meter != null) {
      settle(meter, now);
    }
    seat.removePermit(now + holdOff);
    if (cells != null) {
      unreserve(cell);
    } else if (holdOff < Pace.BRISK) {
      // After a longer hold-off, waiters look in time by themselves, at no cost to this thread.
      gate.roomFreed();
    }
  }

  boolean shouldYield() {
    return !isUsable() || rivals().isOutranked() || isOverShare();
  }

  boolean isOverShare() {
    return meter != null
        && !(meter.isIdle() && rivals().areOthersStillQuiet())
        && settle(meter, table.now());
  }

  /** Returns when to look again for a request that was refused after waiting for {@code waited}. */
  long nextLook(long now, long waited) {
    Occupant above = rivals().activeAbove(now);
    if (above != null) {
      // It cannot be done sooner than one hold-off from now, and the end of that is exact.
      long notice = above.profile().holdOffNanos();
      long next = now + Pace.behind(notice, waited);
      return notice < Pace.BRISK ? next : Math.min(above.activeUntil(now), next);
    }
    if (meter != null && isOverShare()) {
      return Pace.clamp(meter.restsUntil(), now + Pace.EAGER, now + Pace.SLOW);
    }
    return now + (cells == null || table.spansProcesses() ? Pace.backOff(waited) : Pace.SLOW);
  }

  boolean isUsable() {
    return seat.isHeld();
  }

  RuntimeException unusable() {
    return closed
        ? new IllegalStateException("the gate client '" + terms.profile().name() + "' is closed")
        : seat.lost();
  }

  long now() {
    return table.now();
  }

  void close() {
    synchronized (this) {
      if (closed) {
        return;
      }
      closed = true;
      seat.leave();
    }
    gate.roomFreed();
  }

  private boolean mustWait(long rank) {
    Rivals seen = rivals();
    if (!Rank.isOverdue(rank) && seen.isOutranked()) {
      return true;
    }
    // Waiters that rested for their share are not in line yet, but this client must not pass them.
    return cells != null && (seen.isBehindInLine(rank) || (rank == Rank.NONE && !queue.isEmpty()));
  }

  private int refuse() {
    if (!isUsable()) {
      throw unusable();
    }
    return REFUSED;
  }

  private boolean settle(ShareMeter meter, long now) {
    boolean contended = !terms.strictShare() && rivals().othersWantTheGpu(now);
    return (contended || !meter.isIdle()) && meter.settle(now, seat.hasPermits(), contended);
  }

  private Rivals rivals() {
    Rivals known = rivals;
    if (!known.isCurrent()) {
      known = new Rivals(table, seat.token(), terms.profile().priority());
      rivals = known;
    }
    return known;
  }
}

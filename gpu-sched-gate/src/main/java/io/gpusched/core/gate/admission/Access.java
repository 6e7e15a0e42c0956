package io.gpusched.core.gate.admission;

import io.gpusched.core.gate.table.Cells;
import io.gpusched.core.gate.table.Occupant;
import io.gpusched.core.gate.table.Profile;
import io.gpusched.core.gate.table.Rank;
import io.gpusched.core.gate.table.Seat;
import io.gpusched.core.gate.table.Table;
import io.gpusched.core.gate.table.Topic;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Applies the gate's rules to one client's permits. Nothing here waits. A grant is made in two
 * steps, {@link #reserve} and then {@link #grant}, so that one for several GPUs can back out.
 */
final class Access {
  /** What {@link #reserve} returns when the rules say no. */
  static final int REFUSED = Cells.FULL;

  private final Gate gate;
  private final Membership membership;
  private final Terms terms;
  private final long holdOff;
  private final boolean limited;
  private final @Nullable ShareMeter meter;
  private final Turns turns;
  private final WaitQueue queue;

  private volatile Rivals rivals;

  Access(Gate gate, Membership membership, Terms terms) {
    Profile profile = terms.profile();
    this.gate = gate;
    this.membership = membership;
    this.terms = terms;
    this.holdOff = profile.holdOffNanos();
    this.limited = membership.limitsPermits();
    this.meter =
        profile.computeShare() == 1
            ? null
            : new ShareMeter(profile.computeShare(), terms.strictShare(), holdOff);
    this.turns = new Turns(terms.longestWaitNanos());
    this.queue = new WaitQueue(gate, membership, terms.maxWaiters());
    this.rivals = findRivals();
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
    if (!limited) {
      return 0;
    }
    int cell = membership.takeCell();
    // The cell may have been freed for a waiter who came after the first look.
    if (cell != REFUSED && mustWait(rank)) {
      unreserve(cell);
      return refuse();
    }
    return cell == REFUSED ? refuse() : cell;
  }

  void unreserve(int cell) {
    if (limited) {
      membership.freeCell(cell);
      gate.roomFreed();
    }
  }

  Grant grant(int cell, boolean turn) {
    membership.addPermit();
    if (!turn) {
      return new Grant(this, cell);
    }
    turns.begin();
    return new TurnGrant(this, cell, now() + terms.turnNanos());
  }

  void release(int cell, long late) {
    // This charges the permit's time to any share.
    boolean unused = isOverShare();
    membership.removePermit(Math.max(0, holdOff - late));
    if (limited) {
      unreserve(cell);
    } else if (holdOff < Pace.BRISK) {
      // After a longer hold-off, waiters look in time by themselves, at no cost to this thread.
      gate.roomFreed();
    }
  }

  void endTurn() {
    turns.end(now());
    gate.wakeWaiters();
  }

  boolean shouldYield() {
    return isHeldBack() || isOverShare();
  }

  /** Returns whether it must yield for any reason but its share. */
  boolean isHeldBack() {
    return !isUsable() || rivals().isOutranked();
  }

  boolean isOverShare() {
    return meter != null
        && !(meter.isIdle() && rivals().areOthersStillQuiet())
        && settle(meter, now());
  }

  /** Returns when to look again for a request that was refused after waiting for {@code waited}. */
  long nextLook(long now, long waited) {
    Occupant above = rivals().activeAbove(now);
    if (above != null) {
      // It cannot be done sooner than one hold-off from now, and the end of that is exact.
      long notice = above.profile().holdOffNanos();
      long poll = Pace.behind(notice, waited);
      long next = now + pauseBehind(List.of(rivals().holderAboveOr(above)), waited, poll);
      return notice < Pace.BRISK ? next : Math.min(above.activeUntil(now), next);
    }
    if (meter != null && isOverShare()) {
      return Pace.clamp(meter.restsUntil(), now + Pace.EAGER, now + Pace.SLOW);
    }
    long poll = !limited || table().spansProcesses() ? Pace.backOff(waited) : Pace.SLOW;
    return now + pauseBehind(membership.holdersIfFull(), waited, poll);
  }

  boolean isUsable() {
    return membership.isHeld();
  }

  long now() {
    return table().now();
  }

  private boolean mustWait(long rank) {
    Rivals seen = rivals();
    if (!Rank.isOverdue(rank) && seen.isOutranked()) {
      return true;
    }
    // Waiters that rested for their share are not in line yet, but this client must not pass them.
    return limited && (seen.isBehindInLine(rank) || (rank == Rank.NONE && !queue.isEmpty()));
  }

  private int refuse() {
    if (!isUsable()) {
      throw membership.unusable();
    }
    return REFUSED;
  }

  private boolean settle(ShareMeter meter, long now) {
    boolean contended = !terms.strictShare() && rivals().othersWantTheGpu(now);
    return (contended || !meter.isIdle())
        && meter.settle(now, membership.seat().hasPermits(), contended);
  }

  /** A holder that makes one short call after another would notify of each, so it is polled. */
  private long pauseBehind(List<Occupant> holders, long waited, long poll) {
    long quiet = waited;
    for (Occupant holder : holders) {
      quiet = Math.min(quiet, now() - holder.lastRelease());
    }
    return gate.dispatcher().wakeups().pauseBehind(holders, Topic.PERMITS, quiet, poll);
  }

  private Table table() {
    return membership.seat().table();
  }

  private Rivals findRivals() {
    Seat seat = membership.seat();
    return new Rivals(seat.table(), seat.token(), terms.profile());
  }

  private Rivals rivals() {
    Rivals known = rivals;
    if (!known.isCurrent()) {
      if (table().isReplaced() && membership.isHeld()) {
        gate.inspect();
      }
      known = findRivals();
      rivals = known;
    }
    return known;
  }
}

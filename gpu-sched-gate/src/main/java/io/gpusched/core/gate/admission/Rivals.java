package io.gpusched.core.gate.admission;

import io.gpusched.core.gate.table.Occupant;
import io.gpusched.core.gate.table.Profile;
import io.gpusched.core.gate.table.Rank;
import io.gpusched.core.gate.table.Roster;
import io.gpusched.core.gate.table.Table;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The gate as one client sees it: who must go first, and who else wants the GPU. */
final class Rivals {
  /** A client still wants the GPU this long after its hold-off, which may be zero, has ended. */
  private static final long BETWEEN_CALLS_NANOS = 5_000_000;

  private final Table table;
  private final Roster roster;
  private final boolean replaced;
  private final long token;
  private final Profile profile;
  private final Occupant[] everyone;
  private final Occupant[] higher;

  /** A time, now past, at which no other client wanted the GPU. */
  private volatile long quietAt = -Pace.FOREVER;

  Rivals(Table table, long token, Profile profile) {
    this.table = table;
    this.roster = table.roster();
    this.replaced = table.isReplaced();
    this.token = token;
    this.profile = profile;
    this.everyone = roster.occupants().toArray(new Occupant[0]);
    List<Occupant> above = new ArrayList<>();
    for (Occupant other : everyone) {
      if (other.profile().outranks(profile)) {
        above.add(other);
      }
    }
    this.higher = above.toArray(new Occupant[0]);
  }

  boolean isCurrent() {
    return roster.isCurrent() && !replaced;
  }

  /** Returns whether a higher-priority client is active. Reads the clock only if one may be. */
  boolean isOutranked() {
    for (Occupant other : higher) {
      if (!other.isDormant()) {
        return activeAbove(table.now()) != null;
      }
    }
    return false;
  }

  /**
   * Returns a higher-priority client that is active. Any that was so at {@code now} is found, even
   * if it has released since, so clients that take turns leave no gap between two reads.
   */
  @Nullable Occupant activeAbove(long now) {
    for (Occupant other : higher) {
      if (outranks(other, now)) {
        return other;
      }
    }
    return null;
  }

  /** Returns a higher client that holds a permit, or else the one given, which may only wait. */
  Occupant holderAboveOr(Occupant active) {
    for (Occupant other : higher) {
      if (other.permits() > 0) {
        return other;
      }
    }
    return active;
  }

  /** Returns whether a waiter, perhaps this client's own, is due a permit before {@code rank}. */
  boolean isBehindInLine(long rank) {
    for (Occupant other : everyone) {
      if (isAheadInLine(other, rank)) {
        return true;
      }
    }
    return false;
  }

  /** Returns whether another client holds a permit, waits for one, or only just released one. */
  boolean othersWantTheGpu(long now) {
    for (Occupant other : everyone) {
      if (wantsTheGpu(other, now) && other.isAlive(now)) {
        return true;
      }
    }
    if (now - quietAt > BETWEEN_CALLS_NANOS) {
      quietAt = now;
    }
    return false;
  }

  /**
   * Returns true only if no other client wants the GPU. It reads no clock: a client that would not
   * count at an earlier time does not count now.
   */
  boolean areOthersStillQuiet() {
    long earlier = quietAt;
    for (Occupant other : everyone) {
      if (wantsTheGpu(other, earlier)) {
        return false;
      }
    }
    return true;
  }

  private boolean wantsTheGpu(Occupant other, long now) {
    return other.token() != token && other.activeUntil(now) > now - BETWEEN_CALLS_NANOS;
  }

  boolean outranks(Occupant other, long now) {
    return other.profile().outranks(profile) && other.activeUntil(now) > now && other.isAlive(now);
  }

  boolean isAheadInLine(Occupant other, long rank) {
    long theirs = other.rank();
    if (theirs >= rank
        || !(Rank.isOverdue(theirs) || other.profile().priority() == profile.priority())) {
      return false;
    }
    long now = table.now();
    return !other.isStopped(now) && other.isAlive(now);
  }
}

package io.gpusched.core.gate.admission;

import io.gpusched.core.gate.table.Cells;
import io.gpusched.core.gate.table.Occupant;
import io.gpusched.core.gate.table.Profile;
import io.gpusched.core.gate.table.Rank;
import io.gpusched.core.gate.table.Table;
import io.gpusched.gate.ClientStatus;
import java.time.Duration;
import java.util.List;
import java.util.OptionalLong;
import java.util.function.Predicate;

/** A client's status, read from its slot. */
record ClientSnapshot(
    long id,
    String name,
    long pid,
    int priority,
    double computeShare,
    int permits,
    long leasedBytes,
    OptionalLong memoryLimitBytes,
    int waiters,
    Duration waited,
    boolean isActive,
    boolean isOverShare,
    boolean isJoining,
    List<Long> blockedBy)
    implements ClientStatus {

  static ClientStatus of(Table table, Occupant client, List<Occupant> everyone, long now) {
    Profile profile = client.profile();
    boolean joining = !client.isMember();
    int waiters = client.waiters();
    long rank = client.rank();
    long since = joining ? client.arrived() : waiters > 0 ? client.waitingSince() : now;
    Predicate<Occupant> blocks =
        joining
            ? other -> other.isMember() && other.process() != client.process()
            : blocker(table, client, rank, now);
    return new ClientSnapshot(
        client.token(),
        profile.name(),
        client.pid(),
        profile.priority(),
        profile.computeShare(),
        client.permits(),
        client.leasedBytes(),
        profile.memoryLimitBytes() == Profile.MAX_BYTES
            ? OptionalLong.empty()
            : OptionalLong.of(profile.memoryLimitBytes()),
        waiters,
        Duration.ofNanos(Math.max(0, now - since)),
        client.activeUntil(now) > now,
        waiters > 0 && rank == Rank.NONE,
        joining,
        everyone.stream()
            .filter(other -> other.token() != client.token() && blocks.test(other))
            .map(Occupant::token)
            .toList());
  }

  private static Predicate<Occupant> blocker(Table table, Occupant client, long rank, long now) {
    if (rank == Rank.NONE) {
      return other -> false;
    }
    Rivals rivals = new Rivals(table, client.token(), client.profile());
    Predicate<Occupant> outranks = other -> !Rank.isOverdue(rank) && rivals.outranks(other, now);
    int limit = client.settings().permitLimit();
    if (limit <= 0) {
      return outranks;
    }
    boolean full = new Cells(table, limit).holders().size() == limit;
    return outranks.or(other -> rivals.isAheadInLine(other, rank) || (full && other.permits() > 0));
  }

  @Override
  public String toString() {
    return "'%s' (id %s, pid %s, priority %s, permits %s, leased bytes %s, waiters %s, blocked by %s)"
        .formatted(name, id, pid, priority, permits, leasedBytes, waiters, blockedBy);
  }
}

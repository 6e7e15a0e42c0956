package io.gpusched.core.gate.admission;

import io.gpusched.core.gate.table.Occupant;
import io.gpusched.core.gate.table.Profile;
import io.gpusched.core.gate.table.Table;
import io.gpusched.core.gate.table.Topic;
import io.gpusched.gate.MemoryLease;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicBoolean;

/**
 * One client's memory leases. It publishes its new total and then adds up everyone's, so of two
 * clients that race for the last room at least one sees the other and backs out. Room that others
 * wait for counts as taken, if they have a higher priority, or the same and have waited longer.
 */
final class MemoryAccount {
  /** A timed lease that waits. Each is a wait of its own, however alike two are. */
  private static final class Wait {
    final long bytes;
    final long since;

    Wait(long bytes, long since) {
      this.bytes = bytes;
      this.since = since;
    }
  }

  private final Gate gate;
  private final Membership membership;
  private final Profile profile;

  // Guarded by this.
  private long leased;
  private final List<Wait> waits = new ArrayList<>();

  MemoryAccount(Gate gate, Membership membership, Profile profile) {
    this.gate = gate;
    this.membership = membership;
    this.profile = profile;
  }

  Optional<MemoryLease> tryLease(long bytes) {
    return tryLease(new Wait(bytes, Long.MAX_VALUE));
  }

  Optional<MemoryLease> tryLease(long bytes, Duration timeout) throws InterruptedException {
    Wait wait = new Wait(bytes, table().now());
    try (TimedWait timer = new TimedWait(List.of(gate), timeout)) {
      while (true) {
        Optional<MemoryLease> lease = tryLease(wait);
        if (lease.isPresent() || timer.isOver() || bytes > mostItCanHave()) {
          return lease;
        }
        keepWaiting(wait);
        timer.sleepBehind(blockersOf(wait), Topic.LEASES, Pace.SLOW);
      }
    } finally {
      stopWaiting(wait);
    }
  }

  /** Returns how much more it could lease now. */
  synchronized long room() {
    long others = takenByOthers(new Wait(1, Long.MAX_VALUE), true);
    return Math.max(0, Math.min(profile.memoryLimitBytes(), deviceBytes() - others) - leased);
  }

  /** Moves the client to another table. No lease is given or ended meanwhile. */
  synchronized void moveTo(Table table) {
    membership.moveTo(table, leased);
    publishWait();
  }

  private Optional<MemoryLease> tryLease(Wait wish) {
    if (table().isReplaced()) {
      gate.inspect();
    }
    synchronized (this) {
      if (!membership.isHeld()) {
        throw membership.unusable();
      }
      long total = leased + wish.bytes;
      while (total <= profile.memoryLimitBytes() && fits(total, wish)) {
        membership.seat().setLeasedBytes(total);
        if (fits(total, wish)) {
          leased = total;
          stopWaiting(wish);
          return Optional.of(new Lease(wish.bytes));
        }
        // If both back out, the later one to do so finds the room free.
        membership.seat().setLeasedBytes(leased);
        Thread.onSpinWait();
      }
      return Optional.empty();
    }
  }

  private synchronized void keepWaiting(Wait wait) {
    if (!waits.contains(wait)) {
      waits.add(wait);
    }
    publishWait();
  }

  private synchronized void stopWaiting(Wait wait) {
    if (waits.remove(wait)) {
      publishWait();
      wakeOwnWaits();
    }
  }

  private void publishWait() {
    Wait first = waits.stream().filter(this::lacksOnlyRoom).findFirst().orElse(new Wait(0, 0));
    membership.seat().setWanted(first.bytes, first.since, table().now());
  }

  /** A wait for this client's own leases to end must not keep room from anyone. */
  private boolean lacksOnlyRoom(Wait wait) {
    return leased + wait.bytes <= mostItCanHave();
  }

  private boolean fits(long total, Wait wish) {
    long room = deviceBytes() - total;
    for (int i = 0; i < waits.size() && !waits.get(i).equals(wish) && wish.bytes > 0; i++) {
      room -= lacksOnlyRoom(waits.get(i)) ? waits.get(i).bytes : 0;
    }
    // Probing costs system calls, so the dead are only looked for when their memory is needed.
    return takenByOthers(wish, false) <= room || takenByOthers(wish, true) <= room;
  }

  private long takenByOthers(Wait wish, boolean probe) {
    long now = table().now();
    long sum = 0;
    for (Occupant other : table().roster().occupants()) {
      long bytes = takenBy(other, wish, now);
      sum += bytes > 0 && (!probe || other.isAlive(now)) ? bytes : 0;
    }
    return sum;
  }

  private List<Occupant> blockersOf(Wait wait) {
    long now = table().now();
    List<Occupant> others = new ArrayList<>(table().roster().occupants());
    others.removeIf(other -> takenBy(other, wait, now) == 0);
    return others;
  }

  private long takenBy(Occupant other, Wait wish, long now) {
    if (other.token() == membership.seat().token()) {
      return 0;
    }
    long wanted = wish.bytes > 0 ? other.wantedBytes(now) : 0;
    return other.leasedBytes() + (wanted > 0 && isAhead(other, wish) ? wanted : 0);
  }

  private boolean isAhead(Occupant other, Wait wish) {
    int order = Integer.compare(other.profile().priority(), profile.priority());
    return order > 0 || (order == 0 && other.wantedSince() < wish.since);
  }

  private long mostItCanHave() {
    return Math.min(profile.memoryLimitBytes(), deviceBytes());
  }

  /** Returns the size that any member has stated, this one included. */
  private long deviceBytes() {
    for (Occupant member : table().roster().occupants()) {
      long bytes = member.isMember() ? member.settings().deviceBytes() : 0;
      if (bytes > 0) {
        return bytes;
      }
    }
    return Long.MAX_VALUE;
  }

  private Table table() {
    return membership.seat().table();
  }

  synchronized void giveBack(long bytes) {
    leased -= bytes;
    membership.seat().setLeasedBytes(leased);
    wakeOwnWaits();
  }

  private void wakeOwnWaits() {
    if (!waits.isEmpty()) {
      gate.wakeWaiters();
    }
  }

  private final class Lease implements MemoryLease {
    private final long bytes;
    private final AtomicBoolean closed = new AtomicBoolean();

    Lease(long bytes) {
      this.bytes = bytes;
    }

    @Override
    public long bytes() {
      return bytes;
    }

    @Override
    public void close() {
      if (closed.compareAndSet(false, true)) {
        giveBack(bytes);
      }
    }
  }
}

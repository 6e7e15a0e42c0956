package io.gpusched.core.gate.admission;

import io.gpusched.core.gate.table.Occupant;
import io.gpusched.core.gate.table.Seat;
import io.gpusched.core.gate.table.Table;
import io.gpusched.gate.MemoryLease;
import java.util.Optional;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;

/**
 * One client's memory leases. It publishes its new total and then adds up everyone's, so of two
 * clients that race for the last room at least one sees the other and backs out.
 */
final class MemoryAccount {
  private final Table table;
  private final Seat seat;
  private final Access access;
  private final long limit;

  // Guarded by this.
  private long leased;

  MemoryAccount(Table table, Seat seat, Access access, long limit) {
    this.table = table;
    this.seat = seat;
    this.access = access;
    this.limit = limit;
  }

  synchronized Optional<MemoryLease> tryLease(long bytes) {
    if (!access.isUsable()) {
      throw access.unusable();
    }
    long total = leased + bytes;
    while (total <= limit && fits(total)) {
      seat.setLeasedBytes(total);
      if (fits(total)) {
        leased = total;
        return Optional.of(new Lease(bytes));
      }
      // If both back out, the later one to do so finds the room free.
      seat.setLeasedBytes(leased);
      Thread.onSpinWait();
    }
    return Optional.empty();
  }

  Optional<MemoryLease> tryLease(long bytes, long nanos) throws InterruptedException {
    long deadline = table.now() + nanos;
    while (true) {
      Optional<MemoryLease> lease = tryLease(bytes);
      long left = deadline - table.now();
      if (lease.isPresent() || left <= 0 || bytes > Math.min(limit, deviceBytes())) {
        return lease;
      }
      TimeUnit.NANOSECONDS.sleep(Math.min(left, Pace.SLOW));
    }
  }

  private boolean fits(long total) {
    long room = deviceBytes() - total;
    // Probing costs system calls, so the dead are only looked for when their memory is needed.
    return leasedByOthers(false) <= room || leasedByOthers(true) <= room;
  }

  private long leasedByOthers(boolean probe) {
    long now = probe ? table.now() : 0;
    long sum = 0;
    for (Occupant other : table.roster().occupants()) {
      long bytes = other.token() == seat.token() ? 0 : other.leasedBytes();
      if (bytes > 0 && (!probe || other.isAlive(now))) {
        sum += bytes;
      }
    }
    return sum;
  }

  /** Returns the size that any member has stated, this one included. */
  private long deviceBytes() {
    for (Occupant member : table.roster().occupants()) {
      long bytes = member.isMember() ? member.settings().deviceBytes() : 0;
      if (bytes > 0) {
        return bytes;
      }
    }
    return Long.MAX_VALUE;
  }

  private synchronized void giveBack(long bytes) {
    leased -= bytes;
    seat.setLeasedBytes(leased);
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

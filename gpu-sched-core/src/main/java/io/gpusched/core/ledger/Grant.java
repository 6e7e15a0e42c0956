package io.gpusched.core.ledger;

import io.gpusched.workload.Allocation;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The room of an allocation that runs or is stopping. */
public final class Grant extends Holding {
  private Allocation allocation;
  private List<Reserve> waiters = List.of();
  private Instant shieldedUntil = Instant.MIN;
  private boolean released;

  /** An earlier start of the same workload that is still live, which only a restore can bring. */
  @Nullable Grant earlierStart;

  /** Its neighbours in the {@link RunningIndex}. */
  @Nullable Grant older;

  @Nullable Grant newer;

  Grant(Allocation allocation, List<Booking> bookings, long serial) {
    super(bookings, serial);
    this.allocation = allocation;
  }

  public Allocation allocation() {
    return allocation;
  }

  public boolean isStopping() {
    return allocation.isStopping();
  }

  /** Returns when it will have overstayed, or null if it is not stopping. */
  public @Nullable Instant overdueAt(Duration timeout) {
    return allocation.stoppingSince().map(since -> since.plus(timeout)).orElse(null);
  }

  /** Returns whether it was told to stop so long ago that its room is no longer counted on. */
  public boolean isOverdue(Instant now, Duration timeout) {
    Instant overdueAt = overdueAt(timeout);
    return overdueAt != null && !overdueAt.isAfter(now);
  }

  /** Returns when its time limit ends it, or null if it has none. */
  public @Nullable Instant endsAt() {
    return workload().timeLimit().map(allocation.startedAt()::plus).orElse(null);
  }

  /** Returns the reservations that wait for it. */
  public List<Reserve> waiters() {
    return waiters;
  }

  /** Returns the time before which it is not chosen as a victim. */
  public Instant shieldedUntil() {
    return shieldedUntil;
  }

  public void shieldUntil(Instant time) {
    shieldedUntil = time;
  }

  /** Returns the next older grant of the same leaf and priority that may be preempted. */
  public @Nullable Grant older() {
    return older;
  }

  public boolean isReleased() {
    return released;
  }

  @Override
  public boolean isSettled() {
    return !isStopping();
  }

  @Override
  boolean concernsReservations() {
    return !lifted && !waiters.isEmpty();
  }

  void setAllocation(Allocation allocation) {
    this.allocation = allocation;
  }

  void addWaiter(Reserve reserve) {
    waiters = Stream.concat(waiters.stream(), Stream.of(reserve)).toList();
  }

  void removeWaiter(Reserve reserve) {
    waiters = waiters.stream().filter(other -> !other.equals(reserve)).toList();
  }

  void markReleased() {
    released = true;
  }
}

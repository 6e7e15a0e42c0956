package io.gpusched.core.ledger;

import com.google.common.collect.Comparators;
import io.gpusched.workload.Allocation;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The room of an allocation that runs or is stopping. */
public final class AllocationState extends Holding {
  /** Whether a reservation has waited in vain for it to end. */
  public boolean hasStalledAReservation;

  private final @Nullable Instant endsAt;
  private Allocation value;
  private boolean stopping;
  private List<ReservationState> awaitedBy = List.of();
  private Instant shieldedUntil = Instant.MIN;
  boolean released;

  /**
   * Whether it was started in the open round and no reservation has named it. The host need then
   * never hear of it.
   */
  boolean tentative;

  /** An earlier attempt of the same workload that is still live, which only a restore can bring. */
  @Nullable AllocationState earlierAttempt;

  AllocationState(Allocation value, List<Booking> bookings, long serial) {
    super(bookings, value.startedAt(), serial);
    this.value = value;
    stopping = value.isStopping();
    endsAt = workload().timeLimit().map(value.startedAt()::plus).orElse(null);
  }

  /** Returns it as the host sees it. */
  public Allocation value() {
    return value;
  }

  @Override
  public boolean isStopping() {
    return stopping;
  }

  public boolean isReleased() {
    return released;
  }

  /** Returns when it will have overstayed, or null if it is not stopping. */
  public @Nullable Instant overdueAt(Duration timeout) {
    return stopping ? value.stoppingSince().orElseThrow().plus(timeout) : null;
  }

  /** Returns whether it was told to stop so long ago that its room is no longer counted on. */
  public boolean isOverdue(Instant now, Duration timeout) {
    Instant overdueAt = overdueAt(timeout);
    return overdueAt != null && !overdueAt.isAfter(now);
  }

  /** Returns when its time limit ends it, or null if it has none. */
  public @Nullable Instant endsAt() {
    return endsAt;
  }

  /** Returns the reservations that wait for it, oldest first. */
  public List<ReservationState> awaitedBy() {
    return awaitedBy;
  }

  /** Returns the time before which it is not chosen as a victim. */
  public Instant preemptibleFrom() {
    Duration minRuntime = demand().leaf().minRuntime();
    return minRuntime.isZero()
        ? shieldedUntil
        : Comparators.max(shieldedUntil, value.startedAt().plus(minRuntime));
  }

  public void shieldUntil(Instant time) {
    shieldedUntil = time;
  }

  @Override
  public long tier() {
    return stopping ? NO_VICTIM : super.tier();
  }

  @Override
  public boolean isSettled() {
    return !stopping;
  }

  @Override
  boolean concernsReservations() {
    return !awaitedBy.isEmpty();
  }

  void setValue(Allocation newValue) {
    value = newValue;
    stopping = newValue.isStopping();
  }

  void setAwaitedBy(ReservationState reservation, boolean awaited) {
    List<ReservationState> all = new ArrayList<>(awaitedBy);
    all.remove(reservation);
    if (awaited) {
      all.add(reservation);
      all.sort(OLDEST_FIRST); // A rollback adds one again, and must not change the order.
    }
    awaitedBy = List.copyOf(all);
  }
}

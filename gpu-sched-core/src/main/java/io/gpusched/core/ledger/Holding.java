package io.gpusched.core.ledger;

import io.gpusched.workload.Workload;
import java.time.Instant;
import java.util.Comparator;
import java.util.List;

/** The room that one workload has across nodes and queues: an allocation or a reservation. */
public abstract sealed class Holding permits AllocationState, ReservationState {
  /** The tier of room that can be had with no victim. */
  public static final long NO_VICTIM = Long.MIN_VALUE;

  /** The tier of replicas above an elastic workload's minimum, which is below every priority. */
  public static final long SURPLUS = NO_VICTIM + 2;

  /** The tier of room that no one can take. */
  public static final long NEVER = Long.MAX_VALUE;

  /**
   * Allocations by their start, each followed by its extensions, and then reservations in the order
   * in which they were made.
   */
  public static final Comparator<Holding> OLDEST_FIRST =
      (one, other) -> {
        int byTime = one.since.compareTo(other.since);
        int order = byTime != 0 ? byTime : Long.compare(one.serial, other.serial);
        return order != 0 ? order : Integer.compare(one.firstReplica, other.firstReplica);
      };

  private final Demand demand;
  private final Instant since;
  private final long tier;
  final long serial;

  /** For an extension, the number at which its step begins. Otherwise -1. */
  final int firstReplica;

  private List<Booking> bookings;
  private long[] charge;

  /** Whether a trial has set it aside. */
  boolean lifted;

  Holding(List<Booking> bookings, Instant since, long serial, int firstReplica) {
    this.firstReplica = firstReplica;
    this.demand = bookings.get(0).demand();
    this.since = since;
    tier = workload().isPreemptible() ? workload().priority() : NEVER;
    this.serial = serial;
    this.bookings = bookings;
    charge = Booking.charge(bookings);
  }

  public Demand demand() {
    return demand;
  }

  public Workload workload() {
    return demand.workload();
  }

  /** Returns its bookings by replica number. */
  public List<Booking> bookings() {
    return bookings;
  }

  /** Returns the bookings that go when it does: its own, and those of any extensions. */
  public Iterable<Booking> allBookings() {
    return bookings;
  }

  /** Returns what its queues are charged. Callers must not change it. */
  public long[] charge() {
    return charge;
  }

  public boolean isLifted() {
    return lifted;
  }

  /**
   * Returns the priority that a workload must pass to take its room, unless that workload reclaims
   * a guarantee. It is {@link #NO_VICTIM} for room that may be open to all, or else {@link #NEVER}
   * if it is not preemptible.
   */
  public long tier() {
    return tier;
  }

  /** Returns false only if its own leaf's guarantee protects it, as of the last search. */
  boolean mayBeBorrowed() {
    QueueState leaf = demand.leaf();
    boolean guaranteed = charge[ResourceIds.GPU] > 0 && leaf.guarantee()[ResourceIds.GPU] > 0;
    return tier != NEVER && (!guaranteed || leaf.knownToBorrow || this instanceof ReservationState);
  }

  /** Returns whether it is an allocation that has been told to stop. */
  public boolean isStopping() {
    return false;
  }

  /** Returns whether it is replicas above a minimum that run, and that others may take. */
  public boolean isSurplus() {
    return false;
  }

  /** Charges it to its scopes if {@code sign} is 1, and undoes that if it is -1. */
  void chargeScopes(int sign) {
    demand.leaf().holdings += sign;
    demand.leaf().holdingsWithoutGpus += charge[ResourceIds.GPU] == 0 ? sign : 0;
    List<Scope> scopes = demand.scopes();
    for (int i = 0; i < scopes.size(); i++) {
      scopes.get(i).charge(this, sign);
    }
  }

  /** Returns whether it counts as usage when guarantees are weighed. Surplus does not. */
  public abstract boolean isSettled();

  /** Returns whether it bears on what must be kept for reservations. */
  abstract boolean concernsReservations();

  void setBookings(List<Booking> newBookings) {
    bookings = newBookings;
    charge = Booking.charge(newBookings);
  }
}

package io.gpusched.core.ledger;

import io.gpusched.workload.Workload;
import java.util.Comparator;
import java.util.List;

/** The room that one workload has across nodes and queues: a {@link Grant} or a {@link Reserve}. */
public abstract class Holding {
  public static final Comparator<Holding> OLDEST_FIRST = Comparator.comparingLong(Holding::serial);

  private final Demand demand;
  private final long serial;
  private List<Booking> bookings;
  private long[] charge;

  /** Whether a transaction has set it aside. */
  boolean lifted;

  Holding(List<Booking> bookings, long serial) {
    this.demand = bookings.get(0).demand();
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

  /** Returns its place in the order in which holdings were made. */
  public long serial() {
    return serial;
  }

  /** Returns its bookings by replica number. */
  public List<Booking> bookings() {
    return bookings;
  }

  /** Returns what its queues are charged. Callers must not change it. */
  public long[] charge() {
    return charge;
  }

  public boolean isLifted() {
    return lifted;
  }

  /** Returns whether it counts as usage when guarantees and fair shares are weighed. */
  public abstract boolean isSettled();

  /** Returns whether it bears on what must be held for reservations now. */
  abstract boolean concernsReservations();

  void setBookings(List<Booking> newBookings) {
    bookings = newBookings;
    charge = Booking.charge(newBookings);
  }
}

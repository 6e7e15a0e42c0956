package io.gpusched.core.ledger;

import java.util.ArrayList;
import java.util.List;

/**
 * Changes to a ledger that can be undone. Every search, and so all user code, runs inside one: it
 * books tentative replicas and lifts holdings out of the way, and the fit test sees the result.
 * Closing a {@link Trial} puts everything back, whatever was thrown.
 */
public final class Transaction {
  private final List<Runnable> undo = new ArrayList<>();

  Transaction() {}

  /** The changes made since it began. Trials nest. */
  public final class Trial implements AutoCloseable {
    private int mark = mark();

    private Trial() {}

    /** Hands the changes so far to the enclosing trial, which will undo them in its turn. */
    public void keep() {
      mark = mark();
    }

    @Override
    public void close() {
      rollBackTo(mark);
    }
  }

  public Trial begin() {
    return new Trial();
  }

  public int mark() {
    return undo.size();
  }

  public void rollBackTo(int mark) {
    while (undo.size() > mark) {
      undo.remove(undo.size() - 1).run();
    }
  }

  /** Counts a tentative booking against its node. Queues are not charged. */
  public void book(Booking booking) {
    booking.node().add(booking);
    undo.add(() -> booking.node().remove(booking));
  }

  /** Takes back a tentative booking. */
  public void unbook(Booking booking) {
    booking.node().remove(booking);
    undo.add(() -> booking.node().add(booking));
  }

  /** Frees a holding's room and quota, as if it had left. Lifting it again does nothing. */
  public void lift(Holding holding) {
    setLifted(holding, true);
  }

  /** Makes a lifted holding count again. */
  public void putBack(Holding holding) {
    setLifted(holding, false);
  }

  private void setLifted(Holding holding, boolean lifted) {
    if (holding.lifted != lifted) {
      toggle(holding);
      undo.add(() -> toggle(holding));
    }
  }

  private static void toggle(Holding holding) {
    holding.lifted = !holding.lifted;
    int sign = holding.lifted ? -1 : 1;
    for (Booking booking : holding.bookings()) {
      booking.node().count(booking, sign);
    }
    holding.demand().leaf().count(holding, sign);
  }
}

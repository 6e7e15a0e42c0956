package io.gpusched.core.preemption;

import io.gpusched.core.ledger.Booking;
import io.gpusched.core.ledger.Demand;
import io.gpusched.core.ledger.Ledger;
import io.gpusched.core.ledger.Quota;
import io.gpusched.core.ledger.Transaction;
import io.gpusched.core.placement.GangPlacer;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** What the parts of one search for victims share. */
record SearchContext(GangPlacer placer, Demand demand, VictimSet victims, Candidates candidates) {
  Ledger ledger() {
    return placer.ledger();
  }

  Transaction transaction() {
    return ledger().transaction();
  }

  Quota quota() {
    return demand.quota();
  }

  /** Returns the placement, or a cheaper one, if the rules allow the victims with it. */
  @Nullable List<Booking> allowed(@Nullable List<Booking> bookings) {
    if (bookings == null || victims.isAllowedWith(Booking.charge(bookings))) {
      return bookings;
    }
    return demand.chargeVaries()
        ? placer.place(
            demand,
            placer.strategies().cheapest(),
            charge -> quota().admits(charge) && victims.isAllowedWith(charge))
        : null;
  }
}

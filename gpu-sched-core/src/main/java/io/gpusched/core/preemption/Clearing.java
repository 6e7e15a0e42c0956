package io.gpusched.core.preemption;

import io.gpusched.core.ledger.Booking;
import io.gpusched.core.ledger.Grant;
import io.gpusched.core.ledger.Holding;
import io.gpusched.core.ledger.Reserve;
import java.util.List;

/**
 * A placement, and the holdings that must be gone before it can be taken.
 *
 * @param removed running victims, stopping work to wait for, and reservations to displace
 */
public record Clearing(List<Booking> bookings, List<Holding> removed) {
  /** Returns the grants to wait for, whether or not they have been told to stop. */
  public List<Grant> grants() {
    return only(Grant.class);
  }

  public List<Grant> victims() {
    return grants().stream().filter(grant -> !grant.isStopping()).toList();
  }

  public List<Reserve> displaced() {
    return only(Reserve.class);
  }

  private <T extends Holding> List<T> only(Class<T> kind) {
    return removed.isEmpty()
        ? List.of()
        : removed.stream()
            .filter(kind::isInstance)
            .map(kind::cast)
            .sorted(Holding.OLDEST_FIRST)
            .toList();
  }
}

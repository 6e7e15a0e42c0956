package io.gpusched.core.preemption;

import io.gpusched.core.ledger.Booking;
import io.gpusched.core.ledger.ResourceIds;
import io.gpusched.core.placement.Proposal;

/**
 * The most that a plan may cost, if it is to replace the cheapest for the sake of the topology.
 *
 * @param gpuMillis the most that it may stop: as much as the cheapest does, or as the gang takes
 */
record Ceiling(Cost cost, long gpuMillis) {
  static Ceiling of(Proposal cheapest, Cost cost) {
    long taken = Booking.charge(cheapest.bookings())[ResourceIds.GPU];
    return new Ceiling(cost, Math.max(cheapest.gpuMillisStopped(), taken));
  }

  boolean admits(Proposal plan, Cost its) {
    return its.isNoGraverThan(cost) && plan.gpuMillisStopped() <= gpuMillis;
  }
}

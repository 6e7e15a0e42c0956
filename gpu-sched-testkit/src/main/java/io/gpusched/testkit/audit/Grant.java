package io.gpusched.testkit.audit;

import io.gpusched.workload.AllocationId;
import java.time.Instant;
import java.util.List;

/**
 * A start or a reservation, with all that it takes from others.
 *
 * @param wasReserved whether its workload had a reservation by waiting until now
 */
public record Grant(
    Holding preemptor,
    List<AllocationId> victims,
    List<Promise> displaced,
    boolean wasReserved,
    Instant time) {}

package io.gpusched.core.preemption;

import io.gpusched.core.ledger.Demand;
import io.gpusched.placement.Reason;
import java.time.Instant;
import org.jspecify.annotations.Nullable;

/**
 * A workload that looks for room.
 *
 * @param barred why it may take no victims, or null if it may. Room that is being vacated is open
 *     to it either way
 */
public record Asker(Demand demand, Instant now, @Nullable Reason barred, boolean preemptedBefore) {}

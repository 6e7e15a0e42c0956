package io.gpusched.core.preemption;

import io.gpusched.core.placement.Proposal;
import java.util.List;

/**
 * A place for a workload, and new places for the running work that is in its way.
 *
 * @param moved each holds the new bookings of one workload, and what must leave them first
 */
public record Moves(Proposal room, List<Proposal> moved) {}

package io.gpusched.state;

/**
 * The totals of the scheduler's statistics, and those of its ledger.
 *
 * @param idsGiven the number in the latest allocation id
 * @param partsReleased how many allocations and steps have been released
 */
public record Counters(
    long submitted,
    long started,
    long backfilled,
    long preempted,
    long released,
    long failedLaunches,
    long waitedMillis,
    long idsGiven,
    long partsReleased) {}

package io.gpusched.core.service;

import io.gpusched.workload.Allocation;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.TreeSet;

/** The leases that have a time limit, soonest to end first. Not thread-safe. */
final class TimeLimits {
  private final TreeSet<HeldLease> leases =
      new TreeSet<>(
          Comparator.comparing(TimeLimits::end)
              .thenComparing(lease -> lease.allocation().id().toString()));

  void add(HeldLease lease) {
    if (isLimited(lease)) {
      leases.add(lease);
    }
  }

  void remove(HeldLease lease) {
    if (isLimited(lease)) {
      leases.remove(lease);
    }
  }

  Optional<Instant> nextEnd() {
    return leases.isEmpty() ? Optional.empty() : Optional.of(end(leases.first()));
  }

  /** Removes and returns the leases whose time is up. */
  List<HeldLease> takeEnded(Instant now) {
    List<HeldLease> ended = new ArrayList<>();
    while (!leases.isEmpty() && !end(leases.first()).isAfter(now)) {
      ended.add(leases.pollFirst());
    }
    return ended;
  }

  private static boolean isLimited(HeldLease lease) {
    return lease.allocation().workload().timeLimit().isPresent();
  }

  private static Instant end(HeldLease lease) {
    Allocation allocation = lease.allocation();
    return allocation.startedAt().plus(allocation.workload().timeLimit().orElseThrow());
  }
}

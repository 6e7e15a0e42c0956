package io.gpusched.core.scheduler;

import static java.util.Objects.requireNonNullElse;

import com.google.common.collect.Iterables;
import com.google.common.math.LongMath;
import io.gpusched.core.ledger.AllocationState;
import io.gpusched.core.ledger.Booking;
import io.gpusched.core.ledger.NodeState;
import io.gpusched.core.ledger.Step;
import io.gpusched.state.Past;
import io.gpusched.workload.Assignment;
import io.gpusched.workload.Workload;
import java.time.Instant;
import java.util.Collection;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * Adds up GPU time by queue, user and model. An allocation is counted only when its devices are
 * about to change or be freed, so a start costs nothing.
 */
final class GpuMeter {
  private record Key(String queue, String user, String model) {}

  private static final Comparator<Past.Metered> BY_NAME =
      Comparator.comparing(Past.Metered::queue)
          .thenComparing(Past.Metered::user)
          .thenComparing(Past.Metered::model);

  private final Map<Key, Long> counted = new HashMap<>();

  /** Counts an allocation's time up to now. */
  void count(AllocationState base, Instant now) {
    count(base, base.allBookings(), now);
  }

  /** Does the same for one that has just grown, without what it has just got. */
  void count(Step.Grow growth, Instant now) {
    Set<Integer> added =
        growth.added().stream().map(Assignment::replica).collect(Collectors.toSet());
    count(
        growth.base(),
        Iterables.filter(
            growth.base().allBookings(), booking -> !added.contains(booking.replica())),
        now);
  }

  /** Does the same for all that is on a node. */
  void countOn(@Nullable NodeState node, Instant now) {
    for (Booking booking : node == null ? List.<Booking>of() : node.bookings()) {
      if (booking.owner() instanceof AllocationState work) {
        count(work.base(), now);
      }
    }
  }

  private void count(AllocationState base, Iterable<Booking> bookings, Instant now) {
    if (add(counted, base, bookings, now)) {
      base.meteredUntil = now;
    }
  }

  /** Returns false if no time has passed, as when the clock has gone back. */
  private static boolean add(
      Map<Key, Long> totals, AllocationState base, Iterable<Booking> bookings, Instant now) {
    long millis =
        now.toEpochMilli()
            - requireNonNullElse(base.meteredUntil, base.value().startedAt()).toEpochMilli();
    if (millis <= 0) {
      return false;
    }
    Workload workload = base.workload();
    for (Booking booking : bookings) {
      booking.chargeByModel(
          (model, charge) ->
              totals.merge(
                  new Key(workload.queue(), workload.user().orElse(""), model),
                  LongMath.saturatedMultiply(charge, millis),
                  LongMath::saturatedAdd));
    }
    return true;
  }

  /** Returns the totals with the time that some allocations have had since they were counted. */
  List<Past.Metered> totals(Collection<AllocationState> live, Instant now) {
    Map<Key, Long> totals = new HashMap<>(counted);
    live.forEach(base -> add(totals, base, base.allBookings(), now));
    return totals.entrySet().stream()
        .map(
            total ->
                new Past.Metered(
                    total.getKey().queue,
                    total.getKey().user,
                    total.getKey().model,
                    total.getValue()))
        .sorted(BY_NAME)
        .toList();
  }

  void load(List<Past.Metered> saved) {
    for (Past.Metered total : saved) {
      counted.merge(
          new Key(total.queue(), total.user(), total.model()),
          total.amount(),
          LongMath::saturatedAdd);
    }
  }
}

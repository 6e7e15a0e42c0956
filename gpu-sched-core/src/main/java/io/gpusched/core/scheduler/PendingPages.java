package io.gpusched.core.scheduler;

import com.google.common.collect.ImmutableSet;
import com.google.common.collect.Iterators;
import com.google.common.collect.Lists;
import io.gpusched.core.pending.Listing;
import io.gpusched.core.pending.Waiter;
import io.gpusched.placement.Explanation;
import io.gpusched.placement.Reason;
import io.gpusched.scheduler.PendingPage;
import io.gpusched.scheduler.PendingQuery;
import io.gpusched.scheduler.PendingWorkload;
import io.gpusched.workload.Workload;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Lists the waiters for the host, and changes nothing. */
final class PendingPages {
  /** Starts are estimated for so many at the front, so that the cost has a bound. */
  private static final int MOST_ESTIMATES = 1_000;

  private record Page(List<PendingWorkload> items, int total, Optional<PendingQuery> next)
      implements PendingPage {}

  private record Item(
      Workload workload,
      Instant submittedAt,
      Duration waited,
      Explanation why,
      Optional<Instant> estimatedStart,
      Optional<Reason> whyNoEstimate)
      implements PendingWorkload {}

  /** Causes that no end of other work lifts. */
  private static final Set<Reason> LASTING =
      Set.of(Reason.HELD, Reason.NEVER_FITS, Reason.UNKNOWN_QUEUE);

  private final SchedulerState state;
  private final Questions questions;

  PendingPages(SchedulerState state, Questions questions) {
    this.state = state;
    this.questions = questions;
  }

  PendingPage page(PendingQuery query, Instant now) {
    Listing listing = state.pending.list(query, now);
    Iterators.advance(listing.inOrder(), query.offset());
    List<Waiter> waiters = Lists.newArrayList(Iterators.limit(listing.inOrder(), query.limit()));
    Forecast forecast = query.hasStartTimes() ? forecast(waiters, now) : null;
    int end = query.offset() + waiters.size();
    return new Page(
        waiters.stream().map(waiter -> itemOf(waiter, forecast, now)).toList(),
        listing.size(),
        end < listing.size() ? Optional.of(query.page(end, query.limit())) : Optional.empty());
  }

  private Forecast forecast(List<Waiter> listed, Instant now) {
    int count = Math.max(MOST_ESTIMATES, state.ledger.reservations().size());
    Set<Waiter> front =
        ImmutableSet.copyOf(
            Iterators.limit(state.pending.list(PendingQuery.all(), now).inOrder(), count));
    Set<String> wanted =
        listed.stream()
            .filter(waiter -> front.contains(waiter) && !waiter.isHeld)
            .map(Waiter::id)
            .collect(Collectors.toSet());
    return Forecast.of(state, front, wanted, now);
  }

  private PendingWorkload itemOf(Waiter waiter, @Nullable Forecast forecast, Instant now) {
    Explanation why = questions.explain(waiter.id(), now);
    Optional<Instant> start = forecast == null ? Optional.empty() : forecast.startOf(waiter.id());
    return new Item(
        waiter.workload(),
        waiter.demand.seniority().since(),
        waiter.waitedUntil(now),
        why,
        start,
        forecast == null || start.isPresent()
            ? Optional.empty()
            : Optional.of(
                LASTING.contains(why.reason()) ? why.reason() : forecast.whyNot(waiter.id())));
  }
}

package io.gpusched.core.planning;

import io.gpusched.core.ledger.Account;
import io.gpusched.core.ledger.Booking;
import io.gpusched.core.ledger.Demand;
import io.gpusched.core.ledger.Ledger;
import io.gpusched.core.ledger.QueueState;
import io.gpusched.core.ledger.ReservationState;
import io.gpusched.core.ledger.Scope;
import io.gpusched.core.ledger.UserState;
import io.gpusched.core.ledger.Windows;
import io.gpusched.core.placement.GangPlacer;
import io.gpusched.core.placement.Proposal;
import io.gpusched.core.placement.Strategies;
import io.gpusched.core.preemption.Blocker;
import io.gpusched.core.preemption.Preemptor;
import io.gpusched.core.preemption.VictimSearch;
import io.gpusched.placement.Explanation;
import io.gpusched.placement.Reason;
import io.gpusched.placement.Window;
import io.gpusched.resource.Resources;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.Stream;

/** Puts what blocks a workload into words and figures for the host. */
final class Explainer {
  private static final int MOST_NAMES = 5;
  private static final Map<Reason, String> NO_VICTIMS =
      Map.of(
          Reason.MAY_NOT_PREEMPT,
          "It may not preempt.",
          Reason.PREEMPTION_DELAY,
          "It has not yet waited for its queue's preemption delay, or for the domain that it prefers.",
          Reason.NO_CANDIDATES,
          "There is no work that it may preempt.",
          Reason.NO_ROOM,
          "The work that it may preempt would not free enough.",
          Reason.PROTECTED,
          "The work that it would preempt is protected by a guarantee.",
          Reason.FAIR_SHARE,
          "Its queue would then have more than its fair share beside theirs.",
          Reason.MIN_RUNTIME,
          "The work that it would preempt may not be stopped yet.",
          Reason.VETOED,
          "The host vetoed the victims.",
          Reason.SEARCH_LIMIT,
          "The search for victims ran out of budget.");

  /** What is added when a search that ran out of budget had met one of these. */
  private static final Map<Reason, String> OBSTACLES =
      Map.of(
          Reason.PROTECTED, " Some of the work that it tried is protected by a guarantee.",
          Reason.MIN_RUNTIME, " Some of the work that it tried may not be stopped yet.",
          Reason.VETOED, " The host vetoed some of the victims that it tried.");

  private final Planner planner;
  private final Ledger ledger;
  private final EmptyCluster emptyCluster;

  Explainer(Planner planner, EmptyCluster emptyCluster) {
    this.planner = planner;
    this.emptyCluster = emptyCluster;
    ledger = planner.ledger();
  }

  static Explanation awaiting(ReservationState own) {
    Instant due = own.dueAt();
    return Diagnosis.of(
        Reason.AWAITING_RELEASE,
        "It has reserved room on "
            + list(own.bookings().stream().map(booking -> booking.node().name()))
            + ", and waits for the release of "
            + list(own.awaited().stream().map(awaited -> awaited.workload().id()))
            + (due == null ? "." : ", due by " + due + "."));
  }

  /** Explains the blocker of a failed attempt, in which victims were sought or were not. */
  Explanation refusal(Preemptor preemptor, Blocker blocker, boolean soughtVictims) {
    Demand demand = preemptor.demand();
    GangPlacer placer = planner.placer();
    Strategies strategies = placer.strategies();
    List<Booking> ignoringQuota =
        placer.place(
            demand,
            demand.chargeVaries() ? strategies.cheapest() : strategies.roomiest(),
            any -> true);
    long[] charge = ignoringQuota == null ? demand.leastCharge() : Booking.charge(ignoringQuota);
    List<Account> exceeded = demand.quota().exceededBy(charge);
    Scope limiting = exceeded.isEmpty() ? null : exceeded.get(0).scope();
    long[] excess = new long[charge.length];
    exceeded.stream()
        .filter(account -> account.scope().equals(limiting))
        .forEach(account -> excess[account.resource()] = account.excess(charge));
    Resources overLimit = ledger.ids().resources(excess);
    NodeCensus census = new NodeCensus(placer, demand);
    Proposal borrowed = planner.lending(preemptor).placeIn(List.copyOf(ledger.reservations()));
    List<String> reservedFor =
        Stream.ofNullable(borrowed)
            .flatMap(proposal -> proposal.reservations().stream())
            .map(reservation -> reservation.workload().id())
            .filter(id -> !id.equals(demand.workload().id()))
            .toList();

    List<Window> windows = ignoringQuota == null ? windowsInTheWay(demand) : List.of();
    Reason reason;
    String message;
    if (ignoringQuota == null && emptyCluster.nodesFor(demand.workload(), false) == null) {
      reason = Reason.NEVER_FITS;
      message = "It would not fit even if nothing else ran. At present: " + census.describe() + ".";
    } else if (!reservedFor.isEmpty()) {
      reason = Reason.RESERVED_FOR_OTHERS;
      message = "The room that it needs is reserved for " + list(reservedFor.stream()) + ".";
    } else if (limiting instanceof QueueState queue) {
      reason = Reason.QUEUE_LIMIT;
      message =
          "It would pass the max %s of queue %s by %s."
              .formatted(queue.spec().max(), queue.path(), overLimit);
    } else if (limiting instanceof UserState user) {
      reason = Reason.USER_LIMIT;
      message =
          "It would take %s past the maxPerUser %s of queue %s by %s."
              .formatted(
                  user.name().isEmpty() ? "the work that names no user" : "user " + user.name(),
                  user.queue().spec().maxPerUser(),
                  user.queue().path(),
                  overLimit);
    } else if (limiting != null) {
      reason = Reason.GUARANTEED_TO_OTHERS;
      message =
          "It is not preemptible, and would hold %s beyond the guarantee of queue %s that other queues are guaranteed."
              .formatted(overLimit, limiting.queue().path());
    } else if (!windows.isEmpty()) {
      reason = Reason.SET_ASIDE;
      message =
          "The room that it needs is set aside by the window %s from %s until %s."
              .formatted(windows.get(0).id(), windows.get(0).from(), windows.get(0).until());
    } else if (blocker.wasPlacementCutShort()) {
      reason = Reason.SEARCH_LIMIT;
      message = "The search for a place for all its replicas ran out of budget.";
    } else {
      reason = Reason.NO_ROOM;
      message = "There is no room: " + census.describe() + ".";
    }
    Optional<Reason> whyNoVictims =
        soughtVictims ? Optional.of(whyNoVictims(preemptor, blocker)) : Optional.empty();
    if (whyNoVictims.isPresent() && !reason.equals(Reason.NEVER_FITS)) {
      message += " " + NO_VICTIMS.get(whyNoVictims.get());
      if (whyNoVictims.get().equals(Reason.SEARCH_LIMIT)) {
        message += OBSTACLES.getOrDefault(blocker.obstacle(), "");
      }
    }
    return new Diagnosis(
        reason,
        message,
        Optional.ofNullable(limiting).map(scope -> scope.queue().path()),
        overLimit,
        census.shortOf(),
        census.ruledOutBy(),
        reservedFor,
        whyNoVictims);
  }

  /** Returns the windows on the free room that a workload would get if there were none. */
  private List<Window> windowsInTheWay(Demand demand) {
    Windows windows = ledger.windows();
    Windows.Met met = windows.metBy(demand);
    List<Booking> free =
        met.ids().isEmpty() ? null : windows.ignoring(() -> planner.placer().probe(demand));
    return Stream.ofNullable(free)
        .flatMap(List::stream)
        .flatMap(booking -> windows.on(booking.node()).stream())
        .filter(met::includes)
        .toList();
  }

  private Reason whyNoVictims(Preemptor preemptor, Blocker blocker) {
    // An attempt looks only where victims could help, so it may not have met any.
    VictimSearch.lookForCandidates(
        planner.placer(),
        preemptor,
        planner.reservationOf(preemptor.demand()),
        planner.settings().preemption(),
        blocker);
    return Objects.requireNonNullElse(preemptor.barred(), blocker.whyNoVictims());
  }

  private static String list(Stream<String> names) {
    List<String> all = names.distinct().toList();
    String first = String.join(", ", all.subList(0, Math.min(MOST_NAMES, all.size())));
    return all.size() <= MOST_NAMES ? first : first + " and " + (all.size() - MOST_NAMES) + " more";
  }
}

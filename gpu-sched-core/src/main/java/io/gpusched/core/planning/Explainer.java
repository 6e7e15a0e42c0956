package io.gpusched.core.planning;

import io.gpusched.core.ledger.Booking;
import io.gpusched.core.ledger.Demand;
import io.gpusched.core.ledger.Ledger;
import io.gpusched.core.ledger.QueueState;
import io.gpusched.core.ledger.Reserve;
import io.gpusched.core.placement.GangPlacer;
import io.gpusched.core.preemption.Asker;
import io.gpusched.core.preemption.Clearing;
import io.gpusched.placement.Explanation;
import io.gpusched.placement.Plan;
import io.gpusched.placement.Reason;
import io.gpusched.resource.Resources;
import java.time.Instant;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;

/** Turns proposals into the plans and explanations that the host sees. */
public final class Explainer {
  private static final int MOST_NAMES = 5;
  private static final Map<Reason, String> NO_VICTIMS =
      Map.of(
          Reason.MAY_NOT_PREEMPT, "It may not preempt.",
          Reason.PREEMPTION_DELAY, "It has not yet waited for its queue's preemption delay.",
          Reason.NO_CANDIDATES, "There is no work that it may preempt.",
          Reason.NO_ROOM, "The work that it may preempt would not free enough.",
          Reason.PROTECTED, "The work that it would preempt is protected by a guarantee.",
          Reason.MIN_RUNTIME, "The work that it would preempt may not be stopped yet.",
          Reason.VETOED, "The host vetoed the victims.",
          Reason.SEARCH_LIMIT, "The search for victims ran out of budget.");

  /** What is added when a search that ran out of budget had met one of these. */
  private static final Map<Reason, String> OBSTACLES =
      Map.of(
          Reason.PROTECTED, " Some of the work that it tried is protected by a guarantee.",
          Reason.MIN_RUNTIME, " Some of the work that it tried may not be stopped yet.",
          Reason.VETOED, " The host vetoed some of the victims that it tried.");

  private final Planner planner;
  private final Ledger ledger;
  private final EmptyCluster emptyCluster;

  public Explainer(Planner planner, EmptyCluster emptyCluster) {
    this.planner = planner;
    this.emptyCluster = emptyCluster;
    ledger = planner.ledger();
  }

  /** Returns a proposal as a plan. */
  public Plan plan(Asker asker, Proposal proposal) {
    if (proposal instanceof Proposal.Start start) {
      return Outcome.of(new Clearing(start.bookings(), List.of()), asker.now(), ledger);
    }
    if (proposal instanceof Proposal.Clear clear) {
      return Outcome.of(clear.clearing(), asker.now(), ledger);
    }
    if (proposal instanceof Proposal.Keep keep) {
      return Outcome.keeping(keep.reserve().describe());
    }
    return Outcome.refusal(
        asker.demand().workload(), refusal(asker.demand(), (Proposal.Wait) proposal));
  }

  /** Returns why a workload for which this is proposed has not started. */
  public Explanation explain(Demand demand, Proposal proposal) {
    if (proposal instanceof Proposal.Start || proposal instanceof Proposal.Clear) {
      return Diagnosis.of(Reason.READY, "It can be served in the next round of scheduling.");
    }
    Reserve own = ledger.reserveOf(demand.workload().id());
    if (own != null) {
      Instant due = own.dueAt();
      return Diagnosis.of(
          Reason.AWAITING_RELEASE,
          "It has reserved room on "
              + list(own.bookings().stream().map(booking -> booking.node().name()))
              + ", and waits for the release of "
              + list(own.awaited().stream().map(grant -> grant.workload().id()))
              + (due == null ? "." : ", due by " + due + "."));
    }
    return refusal(demand, (Proposal.Wait) proposal);
  }

  private Explanation refusal(Demand demand, Proposal.Wait wait) {
    GangPlacer placer = planner.placer();
    List<Booking> ignoringQuota =
        placer.place(
            demand,
            demand.chargeVaries() ? placer.strategies().cheapest() : placer.strategies().roomiest(),
            false);
    long[] charge = ignoringQuota == null ? demand.leastCharge() : Booking.charge(ignoringQuota);
    QueueState limiting = demand.leaf().limiting(charge);
    long[] excess = new long[charge.length];
    Arrays.setAll(excess, id -> limiting == null ? 0 : limiting.excess(charge, id));
    Resources overLimit = ledger.ids().resources(excess);
    NodeCensus census = new NodeCensus(placer, demand);
    Clearing borrowed = planner.borrow(demand, List.copyOf(ledger.reserves()));
    List<String> reservedFor =
        borrowed == null
            ? List.of()
            : borrowed.removed().stream()
                .map(reserve -> reserve.workload().id())
                .filter(id -> !id.equals(demand.workload().id()))
                .toList();

    Reason reason;
    String message;
    if (ignoringQuota == null && emptyCluster.neverFits(demand.workload(), false)) {
      reason = Reason.NEVER_FITS;
      message = "It would not fit even if nothing else ran: " + census.describe() + ".";
    } else if (!reservedFor.isEmpty()) {
      reason = Reason.RESERVED_FOR_OTHERS;
      message = "The room that it needs is reserved for " + list(reservedFor.stream()) + ".";
    } else if (limiting != null) {
      reason = Reason.QUEUE_LIMIT;
      message =
          "It would pass the max "
              + limiting.spec().max()
              + " of queue "
              + limiting.path()
              + " by "
              + overLimit
              + ".";
    } else if (wait.cutShort()) {
      reason = Reason.SEARCH_LIMIT;
      message = "The search for a place for all its replicas ran out of budget.";
    } else {
      reason = Reason.NO_ROOM;
      message = "There is no room: " + census.describe() + ".";
    }
    Optional<Reason> whyNoVictims = Optional.ofNullable(wait.whyNoVictims());
    if (whyNoVictims.isPresent() && !reason.equals(Reason.NEVER_FITS)) {
      message += " " + NO_VICTIMS.get(whyNoVictims.get());
      if (whyNoVictims.get().equals(Reason.SEARCH_LIMIT)) {
        message += OBSTACLES.getOrDefault(wait.findings().obstacle(), "");
      }
    }
    return new Diagnosis(
        reason,
        message,
        Optional.ofNullable(limiting).map(QueueState::path),
        overLimit,
        census.shortOf(),
        census.ruledOutBy(),
        reservedFor,
        whyNoVictims);
  }

  private static String list(Stream<String> names) {
    List<String> all = names.distinct().toList();
    String first = String.join(", ", all.subList(0, Math.min(MOST_NAMES, all.size())));
    return all.size() <= MOST_NAMES ? first : first + " and " + (all.size() - MOST_NAMES) + " more";
  }
}

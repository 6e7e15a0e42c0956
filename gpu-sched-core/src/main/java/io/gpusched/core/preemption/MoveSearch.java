package io.gpusched.core.preemption;

import static java.util.Objects.requireNonNull;

import com.google.common.collect.Comparators;
import io.gpusched.core.ledger.AllocationState;
import io.gpusched.core.ledger.Booking;
import io.gpusched.core.ledger.Budget;
import io.gpusched.core.ledger.Demand;
import io.gpusched.core.ledger.Domain;
import io.gpusched.core.ledger.Fit;
import io.gpusched.core.ledger.Holding;
import io.gpusched.core.ledger.Ledger;
import io.gpusched.core.ledger.NodeState;
import io.gpusched.core.ledger.ResourceIds;
import io.gpusched.core.ledger.Tally;
import io.gpusched.core.ledger.Transaction;
import io.gpusched.core.placement.GangPlacer;
import io.gpusched.core.placement.Proposal;
import io.gpusched.core.placement.ReplicaPlacer;
import io.gpusched.core.placement.Strategy;
import io.gpusched.placement.Reason;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Queue;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Finds the cheapest movable workloads to restart elsewhere, so that another fits. It leaves the
 * ledger as it was.
 *
 * <p>Only work of which some replica fits in free room is considered. If there are few such, all
 * sets of them are tried. Otherwise each replica in turn gets the node that is cheapest to clear,
 * and what that moves is then cut down to what is needed.
 */
public final class MoveSearch {
  private static final int FEW_CANDIDATES = 12;
  private static final int STEPS_AMONG_FEW = 10_000;
  private static final int STEPS_PER_NODE = 64;

  /**
   * How many more nodes than replicas are compared, and how many domains. The emptiest go first.
   */
  private static final int NODES = 32;

  private static final int DOMAINS = 4;

  /** Each looks at the whole cluster, so clearing nodes ends after so many placements in vain. */
  private static final int FAILED_PLACEMENTS = 16;

  /** Work that the host has not heard of yet is moved no sooner than this. */
  private static final Duration AFTER_A_START = Duration.ofSeconds(1);

  private static final Comparator<Holding> LARGEST_FIRST =
      Comparator.comparingLong(
              (Holding work) -> -work.demand().groups().get(0).shape().amount(ResourceIds.GPU))
          .thenComparing(Holding.OLDEST_FIRST);

  private record Offer(NodeState node, List<Holding> holdings, Cost cost) {}

  private final GangPlacer placer;
  private final Transaction transaction;
  private final Demand demand;
  private final VictimSet victims;
  private final Set<Holding> candidates;
  private final FreeNodes free;
  private int failedPlacements;
  private @Nullable Moves best;
  private @Nullable Cost bestCost;

  private MoveSearch(
      GangPlacer placer,
      Demand demand,
      VictimSet victims,
      Set<Holding> candidates,
      FreeNodes free) {
    this.free = free;
    this.placer = placer;
    this.demand = demand;
    this.victims = victims;
    this.candidates = candidates;
    transaction = placer.ledger().transaction();
  }

  /** Returns the best moves found, or null. Any reservation of the workload must be lifted. */
  public static @Nullable Moves find(
      GangPlacer placer, Preemptor preemptor, PreemptionSettings settings, Blocker blocker) {

    Demand demand = preemptor.demand();
    Ledger ledger = placer.ledger();
    if (preemptor.barred() != null || !demand.quota().admits(demand.leastCharge())) {
      return null;
    }
    Set<Holding> candidates = new LinkedHashSet<>();
    FreeNodes free = new FreeNodes(ledger);
    for (AllocationState work : ledger.allocations().movable()) {
      if (mayMove(work, ledger)
          && !demand.seniority().moved().contains(work.workload().id())
          && work.demand().groups().stream().anyMatch(group -> free.anyHolds(group.shape()))) {
        Instant from =
            work.isTentative()
                ? Comparators.max(work.preemptibleFrom(), preemptor.now().plus(AFTER_A_START))
                : work.preemptibleFrom();
        if (from.isAfter(preemptor.now())) {
          blocker.until(from);
        } else {
          candidates.add(work);
        }
      }
    }
    if (candidates.isEmpty()) {
      return null;
    }
    Need noVictims =
        preemptor.barredBy(Reason.MAY_NOT_PREEMPT).need(demand.leastRoom(), demand.size());
    Entitlement none = new Entitlement(demand.leaf(), noVictims, demand, null, blocker);
    Candidates costs =
        new Candidates(ledger, none, preemptor.now(), settings.victimTimeout(), blocker);
    Function<Demand, MoveSearch> run =
        variant ->
            new MoveSearch(
                    placer,
                    variant,
                    new VictimSet(ledger, preemptor, settings, costs, true),
                    candidates,
                    free)
                .run();
    MoveSearch cheapest = run.apply(demand);
    Moves moves = cheapest.best;
    if (moves == null || !demand.isAnchored()) {
      return moves;
    }
    Ceiling ceiling = Ceiling.of(moves.room(), requireNonNull(cheapest.bestCost));
    return placer.topology().nearerThan(moves.room().bookings(), demand).stream()
        .map(run)
        .filter(
            near ->
                near.best != null
                    && ceiling.admits(near.best.room(), requireNonNull(near.bestCost)))
        .findFirst()
        .orElse(cheapest)
        .best;
  }

  /** A restart begins at the minimum, so work that has more or fewer replicas than that stays. */
  private static boolean mayMove(AllocationState work, Ledger ledger) {
    return !work.isStopping()
        && !Preemptor.wasPreemptedOften(work.demand())
        && work.demand().hasQueue()
        && work.extensions().isEmpty()
        && work.bookings().size() == work.demand().size()
        && work.missingReplicas().length == 0
        && ledger.allocations().isOnlyAttempt(work)
        && ledger.reservationOf(work.workload().id()) == null;
  }

  private MoveSearch run() {
    if (candidates.size() <= FEW_CANDIDATES) {
      searchAmong(List.copyOf(candidates));
      return this;
    }
    for (Demand variant : placer.ledger().models().variantsOf(demand)) {
      for (Domain domain : domainsFor(variant)) {
        List<Holding> enough = clear(domain, variant);
        if (enough != null) {
          searchAmong(enough);
        }
      }
    }
    return this;
  }

  private void searchAmong(List<Holding> some) {
    new SubsetSearch(
            transaction,
            victims,
            some,
            () -> placer.probe(demand) != null,
            this::offer,
            new Budget(STEPS_AMONG_FEW))
        .run(bestCost);
  }

  /** Finds places for the workload and for the chosen work, which is lifted, and keeps the best. */
  private boolean offer() {
    List<Holding> chosen = victims.since(0);
    List<Booking> room = placer.place(demand);
    List<List<Booking>> places = room == null ? null : placesBeside(room, chosen);
    if (places == null) {
      // The policy may want the very room that the moved work needs.
      room = placer.probe(demand);
      places = room == null ? null : placesBeside(room, chosen);
    }
    if (chosen.isEmpty() || room == null || places == null || !isAffordableBeside(room, chosen)) {
      return false;
    }
    best =
        new Moves(
            new Proposal(room, chosen),
            places.stream().map(place -> proposalFor(place, chosen)).toList());
    bestCost = victims.cost(chosen);
    return true;
  }

  /** Moved work keeps its charge, so it makes no room under a max. */
  private boolean isAffordableBeside(List<Booking> room, List<Holding> chosen) {
    try (Transaction.Trial trial = transaction.begin()) {
      chosen.forEach(transaction::putBack);
      return ReplicaPlacer.isWithinQuota(room) && chosen.stream().allMatch(this::isWithinItsMax);
    }
  }

  private boolean isWithinItsMax(Holding work) {
    try (Transaction.Trial trial = transaction.begin()) {
      transaction.lift(work);
      return work.demand().quota().admits(work.charge());
    }
  }

  /** A moved workload waits for its own release, and for that of moved work on its new nodes. */
  private static Proposal proposalFor(List<Booking> place, List<Holding> chosen) {
    Set<NodeState> nodes = place.stream().map(Booking::node).collect(Collectors.toSet());
    return new Proposal(
        place,
        chosen.stream()
            .filter(
                work ->
                    work.workload().equals(place.get(0).demand().workload())
                        || work.bookings().stream().anyMatch(old -> nodes.contains(old.node())))
            .toList());
  }

  /** Returns a new place for each of some lifted work, once some room is taken, or null. */
  private @Nullable List<List<Booking>> placesBeside(List<Booking> taken, List<Holding> lifted) {
    try (Transaction.Trial trial = transaction.begin()) {
      taken.forEach(transaction::book);
      List<List<Booking>> places = new ArrayList<>();
      for (Holding work : lifted.stream().sorted(LARGEST_FIRST).toList()) {
        List<Booking> place =
            placer.place(work.demand(), charge -> isAtMost(charge, work.charge()));
        if (place == null || placer.topology().isWiderAnywhere(place, work.bookings())) {
          return null;
        }
        place.forEach(transaction::book);
        places.add(place);
      }
      return places;
    }
  }

  private static boolean isAtMost(long[] charge, long[] most) {
    return IntStream.range(0, charge.length).allMatch(id -> charge[id] <= Tally.get(most, id));
  }

  private List<Domain> domainsFor(Demand variant) {
    String label = variant.size() == 1 ? null : variant.sameLabel();
    return label == null
        ? List.of(placer.domainOf(variant))
        : placer.ledger().nodes().domains(label).stream()
            .sorted(
                Comparator.comparingLong(
                    (Domain domain) ->
                        -domain.nodes().stream().mapToLong(MoveSearch::unusedDevices).sum()))
            .limit(DOMAINS)
            .toList();
  }

  private static int unusedDevices(NodeState node) {
    return node.room().wholeDevices();
  }

  /** Returns work whose move would make room for all replicas in a domain, or null. */
  private @Nullable List<Holding> clear(Domain domain, Demand variant) {
    Strategy roomiest = placer.strategies().roomiest();
    try (Transaction.Trial trial = transaction.begin()) {
      Queue<Offer> offers = new ArrayDeque<>();
      for (int replica : variant.hardestFirst()) {
        Booking booking = placer.replicas().best(variant, replica, roomiest, domain);
        for (boolean fresh = false; booking == null; ) {
          if (offers.isEmpty() && !fresh) {
            offers.addAll(offersIn(domain, variant, replica));
            fresh = true;
          }
          if (offers.isEmpty()) {
            return null;
          }
          // Earlier replicas may have used up the room that this node's work was to move to.
          Offer offer = evaluate(offers.remove().node(), variant, replica);
          if (offer != null && offer.holdings().stream().allMatch(victims::tryAdd)) {
            offer.holdings().forEach(transaction::lift);
            booking = roomiest.booking(offer.node(), variant, replica);
          }
        }
        transaction.book(booking);
      }
      return victims.since(0);
    } finally {
      victims.truncate(0);
    }
  }

  private List<Offer> offersIn(Domain domain, Demand variant, int replica) {
    return candidates.stream()
        .flatMap(work -> work.bookings().stream().map(Booking::node))
        .distinct()
        .filter(
            node ->
                domain.contains(node)
                    && Fit.mayHaveRoomWithout(movableOn(node), node, variant.shape(replica)))
        .filter(node -> Fit.fixedObstacle(node, variant.workload().constraints()) == null)
        .filter(node -> !placer.ledger().windows().close(node, variant))
        .sorted(Comparator.comparingInt(MoveSearch::unusedDevices).reversed())
        .limit(NODES + variant.size())
        .flatMap(node -> Stream.ofNullable(evaluate(node, variant, replica)))
        .sorted(Comparator.comparing(Offer::cost))
        .toList();
  }

  private List<Booking> movableOn(NodeState node) {
    return node.bookings().stream()
        .filter(
            booking ->
                booking.counts()
                    && candidates.contains(booking.owner())
                    && free.mayTakeFromItsNode(booking))
        .toList();
  }

  private boolean chosenFitElsewhere(NodeState node, Demand variant, int replica) {
    Booking taken = placer.strategies().roomiest().booking(node, variant, replica);
    boolean fits =
        failedPlacements < FAILED_PLACEMENTS + demand.size()
            && placesBeside(List.of(taken), victims.since(0)) != null;
    failedPlacements += fits ? 0 : 1;
    return fits;
  }

  private @Nullable Offer evaluate(NodeState node, Demand variant, int replica) {
    List<Holding> there = Candidates.owners(movableOn(node));
    SubsetSearch.Result result =
        new SubsetSearch(
                transaction,
                victims,
                there,
                () -> placer.replicas().fits(node, variant, replica),
                () -> chosenFitElsewhere(node, variant, replica),
                new Budget(STEPS_PER_NODE + 2L * there.size()))
            .run(null);
    return result == null ? null : new Offer(node, result.holdings(), result.cost());
  }
}

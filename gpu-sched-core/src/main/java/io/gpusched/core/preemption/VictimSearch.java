package io.gpusched.core.preemption;

import static java.util.Objects.requireNonNull;

import com.google.common.collect.Iterators;
import com.google.common.collect.Lists;
import io.gpusched.core.ledger.Booking;
import io.gpusched.core.ledger.Budget;
import io.gpusched.core.ledger.Demand;
import io.gpusched.core.ledger.Holding;
import io.gpusched.core.ledger.Ledger;
import io.gpusched.core.ledger.NodeState;
import io.gpusched.core.ledger.ReservationState;
import io.gpusched.core.ledger.Room;
import io.gpusched.core.ledger.Transaction;
import io.gpusched.core.placement.GangPlacer;
import io.gpusched.core.placement.Proposal;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.BiFunction;
import java.util.function.BooleanSupplier;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * Finds the holdings to remove for a workload that has no free room. It leaves the ledger as it
 * was.
 *
 * <p>A {@link GreedySearch} gives a plan quickly at any size. A {@link SubsetSearch} over all
 * candidates then improves on it if they are few, or stands in for it if it failed.
 */
public final class VictimSearch {
  /** With no more candidates than this, the best plan of all is sought. */
  private static final int FEW_CANDIDATES = 12;

  private static final int MOST_CANDIDATES = 256;
  private static final int FIT_TESTS_AMONG_FEW = 200_000;

  /** Small, since a waiter that cannot be helped may spend it again after a release. */
  private static final int FIT_TESTS_AMONG_MANY = 4_000;

  /** How many racks, or other domains, that have a plan are compared. */
  private static final int DOMAINS = 16;

  private final SearchContext context;
  private final GangPlacer placer;
  private final Preemptor preemptor;
  private final Demand demand;
  private final @Nullable ReservationState own;
  private final Blocker blocker;
  private @Nullable Proposal best;
  private @Nullable Cost bestCost;

  /** The number of a group of replicas that cannot fit, or -1 if none is known not to. */
  private int groupShortOfRoom = -1;

  /** Set where this search is only for a tighter plan than one in hand. */
  private @Nullable Ceiling ceiling;

  private VictimSearch(
      GangPlacer placer,
      Preemptor preemptor,
      @Nullable ReservationState own,
      PreemptionSettings settings,
      Blocker blocker) {
    this.placer = placer;
    this.preemptor = preemptor;
    this.blocker = blocker;
    demand = preemptor.demand();
    this.own = own;
    Ledger ledger = placer.ledger();
    Need need = preemptor.need(demand.leastRoom(), demand.size());
    Entitlement entitlement = new Entitlement(demand.leaf(), need, demand, own, blocker);
    Candidates candidates =
        new Candidates(ledger, entitlement, preemptor.now(), settings.victimTimeout(), blocker);
    context =
        new SearchContext(
            placer,
            demand,
            new VictimSet(ledger, preemptor, settings, candidates, false),
            candidates);
  }

  /**
   * Returns the best proposal found on any GPU model, or null. It notes in a blocker what stands in
   * its way.
   *
   * @param own the preemptor's own reservation, which must be lifted during the search
   */
  public static @Nullable Proposal find(
      GangPlacer placer,
      Preemptor preemptor,
      @Nullable ReservationState own,
      PreemptionSettings settings,
      Blocker blocker) {
    List<Demand> variants = placer.ledger().models().variantsOf(preemptor.demand());
    Map<Demand, VictimSearch> searches = new HashMap<>();
    VictimSearch cheapest = null;
    for (Demand variant : variants) {
      VictimSearch search = new VictimSearch(placer, preemptor.as(variant), own, settings, blocker);
      searches.put(variant, search);
      search.run();
      if (search.bestCost != null) {
        cheapest = cheapest == null || search.bestCost.beats(cheapest.bestCost) ? search : cheapest;
      } else if (search.groupShortOfRoom < 0) {
        blocker.untilRelieved(variant.quota().exceededBy(variant.mostCharge()));
      }
    }
    if (cheapest == null) {
      // If the models lack room for different groups, room for any group may help.
      int[] lacking =
          searches.values().stream()
              .mapToInt(search -> search.groupShortOfRoom)
              .distinct()
              .toArray();
      if (lacking.length == 1 && lacking[0] >= 0) {
        blocker.shortOfRoom(variants.get(0).groups().get(lacking[0]));
      }
      return null;
    }
    Ceiling ceiling = Ceiling.of(requireNonNull(cheapest.best), requireNonNull(cheapest.bestCost));
    Function<Demand, @Nullable Proposal> noGraver =
        variant -> {
          VictimSearch search =
              new VictimSearch(placer, preemptor.as(variant), own, settings, new Blocker());
          search.ceiling = ceiling;
          search.run();
          return search.best == null ? null : search.placedByPolicy();
        };
    BiFunction<Demand, NodeState, Room> cleared =
        (variant, node) ->
            requireNonNull(searches.get(variant)).roomAtNoGraverCost(node, ceiling.cost());
    return new TighterPlans(placer, preemptor.demand(), noGraver, cleared)
        .improve(cheapest.placedByPolicy(), cheapest.demand, variants);
  }

  /** Notes in a blocker whether there is anything at all that a preemptor may take, or why not. */
  public static void lookForCandidates(
      GangPlacer placer,
      Preemptor preemptor,
      @Nullable ReservationState own,
      PreemptionSettings settings,
      Blocker blocker) {
    for (Demand variant : placer.ledger().models().variantsOf(preemptor.demand())) {
      new VictimSearch(placer, preemptor.as(variant), own, settings, blocker).hasCandidates();
    }
  }

  /**
   * Returns a node's room without its candidates, unless they cost more than its replicas' part of
   * a plan.
   */
  private Room roomAtNoGraverCost(NodeState node, Cost plan) {
    List<Holding> affordable =
        Candidates.owners(context.candidates().bookingsOn(node)).stream()
            .filter(holding -> context.victims().cost(List.of(holding)).isNoGraverThan(plan))
            .toList();
    Room cleared = node.roomWithout(holding -> holding.isLifted() || affordable.contains(holding));
    Demand.Group hardest = demand.groups().get(0);
    double part = (double) cleared.mostCopiesOf(hardest.shape().room()) / hardest.count();
    return context.victims().cost(affordable).victims() <= Math.ceil(part * plan.victims())
        ? cleared
        : node.room();
  }

  private boolean hasCandidates() {
    return context.candidates().all().hasNext();
  }

  private void run() {
    // With nothing to take the answer is known, and the index of room need not catch up. The bound
    // still runs for a mixed gang or a queue at its max, so that the blocker says what is lacking.
    boolean boundIsNeedless =
        context.candidates().arePlainlyNone()
            && demand.isUniform()
            && context.quota().admits(demand.mostCharge());
    if (boundIsNeedless || !passesUpperBound() || !hasCandidates()) {
      return;
    }
    long cutShortBefore = placer.searchesCutShort();
    String label = demand.sameLabel();
    if (demand.size() > 1 && label != null) {
      clearDomains(label);
    } else {
      GreedySearch greedy = new GreedySearch(context, placer.domainOf(demand));
      offer(greedy.run());
      if (greedy.isFinal()) {
        return;
      }
    }
    searchExhaustively();
    blocker.cutShort |= placer.searchesCutShort() > cutShortBefore;
  }

  /** Ends most hopeless searches at once, and says which replicas lack room. */
  private boolean passesUpperBound() {
    UpperBound bound = null;
    for (Demand.Group group : demand.groups()) {
      Room replica = group.shape().room();
      bound =
          new UpperBound(
              placer.ledger(),
              NodeSelector.of(demand, replica, placer.ledger()),
              preemptor.need(replica, group.count()),
              demand.quota(),
              own,
              context.candidates());
      if (!bound.hasRoom()) {
        groupShortOfRoom = demand.groups().indexOf(group);
        return false;
      }
    }
    return requireNonNull(bound).hasQuota();
  }

  private void clearDomains(String label) {
    Set<String> tried = new HashSet<>();
    int plans = 0;
    boolean mayLackQuota = !context.quota().admits(demand.mostCharge());
    List<Booking> shortOfQuotaOnly =
        mayLackQuota ? placer.place(demand, placer.strategies().roomiest(), charge -> true) : null;
    if (shortOfQuotaOnly != null) {
      clearDomainOf(shortOfQuotaOnly.get(0).node(), label, tried);
    }
    for (Iterator<Holding> all = context.candidates().all(); plans < DOMAINS && all.hasNext(); ) {
      Holding holding = all.next();
      Cost limit = bestCost == null && ceiling != null ? ceiling.cost() : bestCost;
      if (limit != null && context.candidates().topPriority(holding) > limit.topPriority()) {
        return;
      }
      for (Booking booking : holding.bookings()) {
        plans +=
            clearDomainOf(booking.node(), label, tried)
                    && context.candidates().topPriority(holding) > Holding.NO_VICTIM
                ? 1
                : 0;
      }
    }
  }

  private boolean clearDomainOf(NodeState node, String label, Set<String> tried) {
    String value = node.domainName(label);
    if (value == null || !node.isPresent() || !tried.add(value)) {
      return false;
    }
    Proposal plan = new GreedySearch(context, placer.ledger().nodes().around(node, label)).run();
    offer(plan);
    return plan != null;
  }

  /** Keeps a plan if it is the best so far, and returns whether it is within the ceiling. */
  private boolean offer(@Nullable Proposal proposal) {
    if (proposal == null) {
      return false;
    }
    Cost cost = context.victims().cost(proposal.inTheWay());
    boolean admitted = ceiling == null || ceiling.admits(proposal, cost);
    if (admitted && cost.beats(bestCost)) {
      best = proposal;
      bestCost = cost;
    }
    return admitted;
  }

  private void searchExhaustively() {
    boolean hasPlan = best != null || ceiling != null;
    int most = hasPlan ? FEW_CANDIDATES + 1 : Integer.MAX_VALUE;
    List<Holding> all = Lists.newArrayList(Iterators.limit(context.candidates().all(), most));
    if (hasPlan && all.size() > FEW_CANDIDATES) {
      return;
    }
    // With too many to go through, the one test that is left can still show that none would help.
    Budget budget =
        new Budget(
            all.size() > MOST_CANDIDATES
                ? 0
                : all.size() > FEW_CANDIDATES ? FIT_TESTS_AMONG_MANY : FIT_TESTS_AMONG_FEW);
    BooleanSupplier placeable =
        () -> {
          long before = placer.replicas().tests();
          boolean found = placer.probe(demand) != null;
          budget.spend(
              found || all.size() <= MOST_CANDIDATES ? placer.replicas().tests() - before : 0);
          return found;
        };
    BooleanSupplier allowed =
        () -> {
          List<Booking> bookings = context.allowed(placer.probe(demand));
          return bookings != null && offer(new Proposal(bookings, context.victims().since(0)));
        };
    new SubsetSearch(context.transaction(), context.victims(), all, placeable, allowed, budget)
        .run(bestCost);
    blocker.cutShort |= budget.isOverdrawn();
  }

  /** Lets the workload's policy choose within the room that the proposal makes. */
  private Proposal placedByPolicy() {
    Proposal proposal = requireNonNull(best);
    try (Transaction.Trial trial = context.transaction().begin()) {
      proposal.inTheWay().forEach(context.transaction()::lift);
      List<Booking> bookings =
          proposal.inTheWay().stream().allMatch(context.victims()::tryAdd)
              ? context.allowed(placer.place(demand))
              : null;
      return bookings == null ? proposal : new Proposal(bookings, proposal.inTheWay());
    }
  }
}

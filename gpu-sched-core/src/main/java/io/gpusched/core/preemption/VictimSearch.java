package io.gpusched.core.preemption;

import com.google.common.collect.Iterators;
import com.google.common.collect.Lists;
import io.gpusched.core.ledger.Booking;
import io.gpusched.core.ledger.Budget;
import io.gpusched.core.ledger.Demand;
import io.gpusched.core.ledger.Holding;
import io.gpusched.core.ledger.NodeState;
import io.gpusched.core.ledger.Transaction;
import io.gpusched.core.placement.GangPlacer;
import io.gpusched.core.placement.Scope;
import java.util.HashSet;
import java.util.Iterator;
import java.util.List;
import java.util.Set;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/**
 * Finds the holdings to remove for a workload that has no free room. It leaves the ledger as it
 * was.
 *
 * <p>A {@link GreedyClearing} gives a plan quickly at any size. A {@link SubsetSearch} over all
 * candidates then improves on it if they are few, or stands in for it if it failed.
 */
public final class VictimSearch {
  /** With no more candidates than this, the best plan of all is sought. */
  private static final int FEW_CANDIDATES = 12;

  private static final int MOST_CANDIDATES = 256;
  private static final int FIT_TESTS_AMONG_FEW = 200_000;

  /** Small, since a waiter that cannot be helped spends it again after every release. */
  private static final int FIT_TESTS_AMONG_MANY = 4_000;

  /** How many racks, or other domains, that have a plan are compared. */
  private static final int DOMAINS = 16;

  private final SearchContext context;
  private final GangPlacer placer;
  private final Demand demand;
  private final Findings findings;
  private @Nullable Clearing best;
  private @Nullable Price bestPrice;

  private VictimSearch(
      GangPlacer placer, Asker asker, PreemptionSettings settings, Findings findings) {
    this.placer = placer;
    this.findings = findings;
    demand = asker.demand();
    Selection selection = new Selection(placer.ledger(), asker, settings, findings);
    context =
        new SearchContext(
            placer, demand, selection, new Candidates(placer.ledger(), asker, selection));
  }

  /** Returns the best clearing found, or null and the reasons in {@code findings}. */
  public static @Nullable Clearing find(
      GangPlacer placer, Asker asker, PreemptionSettings settings, Findings findings) {
    return new VictimSearch(placer, asker, settings, findings).run();
  }

  private @Nullable Clearing run() {
    if (!context.candidates().all().hasNext() || !canFreeQuota()) {
      return null;
    }
    long cutShortBefore = placer.searchesCutShort();
    if (demand.size() > 1 && demand.workload().constraints().sameLabel().isPresent()) {
      clearDomains(demand.workload().constraints().sameLabel().get());
    } else {
      GreedyClearing greedy = new GreedyClearing(context, Scope.wholeCluster(context.ledger()));
      offer(greedy.run());
      if (greedy.isFinal()) {
        return best == null ? null : placedByPolicy(best);
      }
    }
    searchExhaustively();
    findings.cutShort |= placer.searchesCutShort() > cutShortBefore;
    return best == null ? null : placedByPolicy(best);
  }

  /** Ends the common hopeless case early: a queue at its maximum with nothing in it to take. */
  private boolean canFreeQuota() {
    try (Transaction.Trial trial = context.transaction().begin()) {
      return context.freeQuota(demand.leastCharge(), holding -> true);
    }
  }

  private void clearDomains(String label) {
    Set<String> tried = new HashSet<>();
    int plans = 0;
    boolean mayLackQuota =
        demand.chargeVaries() || demand.leaf().limiting(demand.leastCharge()) != null;
    List<Booking> shortOfQuotaOnly =
        mayLackQuota ? placer.place(demand, placer.strategies().roomiest(), false) : null;
    if (shortOfQuotaOnly != null) {
      clearDomainOf(shortOfQuotaOnly.get(0).node(), label, tried);
    }
    for (Iterator<Holding> all = context.candidates().all(); plans < DOMAINS && all.hasNext(); ) {
      Holding holding = all.next();
      if (bestPrice != null && Candidates.tier(holding) > bestPrice.topPriority()) {
        return;
      }
      for (Booking booking : holding.bookings()) {
        plans +=
            clearDomainOf(booking.node(), label, tried) && Candidates.tier(holding) > Long.MIN_VALUE
                ? 1
                : 0;
      }
    }
  }

  private boolean clearDomainOf(NodeState node, String label, Set<String> tried) {
    String value = node.node().labels().get(label);
    return value != null
        && tried.add(value)
        && offer(new GreedyClearing(context, Scope.around(node, demand, context.ledger())).run());
  }

  private boolean offer(@Nullable Clearing clearing) {
    if (clearing != null) {
      Price price = context.selection().price(clearing.removed());
      if (price.beats(bestPrice)) {
        best = clearing;
        bestPrice = price;
      }
    }
    return clearing != null;
  }

  private void searchExhaustively() {
    int most = best == null ? Integer.MAX_VALUE : FEW_CANDIDATES + 1;
    List<Holding> all = Lists.newArrayList(Iterators.limit(context.candidates().all(), most));
    if (best != null && all.size() > FEW_CANDIDATES) {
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
          return bookings != null && offer(new Clearing(bookings, context.selection().since(0)));
        };
    new SubsetSearch(context.transaction(), context.selection(), all, placeable, allowed, budget)
        .run(bestPrice);
    findings.cutShort |= budget.isOverdrawn();
  }

  /** Lets the workload's policy choose within the room that the clearing makes. */
  private Clearing placedByPolicy(Clearing clearing) {
    try (Transaction.Trial trial = context.transaction().begin()) {
      clearing.removed().forEach(context.transaction()::lift);
      List<Booking> bookings =
          clearing.removed().stream().allMatch(context.selection()::tryAdd)
              ? context.allowed(placer.place(demand))
              : null;
      return bookings == null ? clearing : new Clearing(bookings, clearing.removed());
    }
  }
}

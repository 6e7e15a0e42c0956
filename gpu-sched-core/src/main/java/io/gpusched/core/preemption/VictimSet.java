package io.gpusched.core.preemption;

import static com.google.common.base.Preconditions.checkState;

import com.google.common.base.Functions;
import com.google.common.collect.Lists;
import io.gpusched.core.ledger.AllocationState;
import io.gpusched.core.ledger.Holding;
import io.gpusched.core.ledger.Ledger;
import io.gpusched.core.ledger.QueueState;
import io.gpusched.preemption.VictimCost;
import io.gpusched.preemption.VictimVeto;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;

/**
 * The holdings that one preemptor has chosen so far, as a stack, and the rules and costs of adding
 * more. It does not touch the ledger.
 */
final class VictimSet {
  /** Work that was preempted more often than this is spared at the expense of any other. */
  private static final int MANY_REPEATS = 8;

  /**
   * What each earlier preemption is taken to have cost, so that a fresh restart is not free to
   * stop.
   */
  private static final int RESTART_SECONDS = 600;

  /** Up to this much of a run is given up for fairness between queues. More is spared first. */
  private static final int SHORT_RUN_SECONDS = 4 * 3600;

  /** Longer runs are told apart only in steps of this factor. */
  private static final double STEP = 1.4;

  private final Ledger ledger;
  private final Preemptor preemptor;
  private final PreemptionSettings settings;
  private final Candidates candidates;
  private final Entitlement entitlement;
  private final Blocker blocker;

  /** Whether the victims only move, so that no queue loses anything and priority is no matter. */
  private final boolean moves;

  private final Map<Holding, Cost> costs = new HashMap<>();
  private final List<Holding> chosen = new ArrayList<>();

  /** The chosen ones that lose something: all but work that was already stopping. */
  private final List<Holding> losers = new ArrayList<>();

  VictimSet(
      Ledger ledger,
      Preemptor preemptor,
      PreemptionSettings settings,
      Candidates candidates,
      boolean moves) {
    this.moves = moves;
    this.ledger = ledger;
    this.preemptor = preemptor;
    this.settings = settings;
    this.candidates = candidates;
    entitlement = candidates.entitlement;
    blocker = candidates.blocker;
  }

  /** Adds a candidate if the chosen set is still allowed with it, and returns whether it did. */
  boolean tryAdd(Holding holding) {
    chosen.add(holding);
    if (holding.isStopping()) {
      return true;
    }
    losers.add(holding);
    entitlement.setGone(holding, 1);
    boolean allowed =
        (moves || !entitlement.isAnyProtected(losers, holding))
            && !(holding instanceof AllocationState
                && !entitlement.isOwnSurplus(holding)
                && isVetoed());
    if (!allowed) {
      truncate(chosen.size() - 1);
    }
    return allowed;
  }

  /** Drops the latest choices until {@code size} are left. */
  void truncate(int size) {
    while (chosen.size() > size) {
      Holding holding = chosen.remove(chosen.size() - 1);
      if (!holding.isStopping()) {
        losers.remove(losers.size() - 1);
        entitlement.setGone(holding, -1);
      }
    }
  }

  int size() {
    return chosen.size();
  }

  /** Returns a copy of the choices from position {@code from} on. */
  List<Holding> since(int from) {
    return List.copyOf(chosen.subList(from, chosen.size()));
  }

  /** Returns whether the rules that need the whole plan allow it, given the preemptor's charge. */
  boolean isAllowedWith(long[] charge) {
    return entitlement.allows(losers, charge, preemptor.preemptedBefore());
  }

  /** Returns what a holding would add to the cost of those that are chosen. */
  Cost costOfAdding(Holding holding) {
    return cost(holding, losers);
  }

  Cost cost(List<Holding> holdings) {
    Cost total = Cost.NOTHING;
    for (int i = 0; i < holdings.size(); i++) {
      total = total.plus(cost(holdings.get(i), holdings.subList(0, i)));
    }
    return total;
  }

  /**
   * Returns holdings in the order in which to try sparing them: the dearest first, and then the
   * oldest.
   */
  List<Holding> dearestFirst(List<Holding> holdings) {
    List<Holding> sorted = new ArrayList<>(holdings);
    sorted.sort(byCost(holding -> cost(holding, List.of())));
    if (candidates.borrowers.areSeveral()) {
      // Each is priced as if the cheaper ones of its side had gone, so that the sides take turns.
      Map<QueueState, List<Holding>> cheaper = new HashMap<>();
      Map<Holding, Cost> inTurn = new HashMap<>();
      for (Holding holding : Lists.reverse(sorted)) {
        List<Holding> ofSide =
            cheaper.computeIfAbsent(
                candidates.borrowers.sideOf(holding.demand().leaf()), absent -> new ArrayList<>());
        inTurn.put(holding, cost(holding, ofSide));
        ofSide.add(holding);
      }
      sorted.sort(byCost(Functions.forMap(inTurn)));
    }
    return sorted;
  }

  private static Comparator<Holding> byCost(Function<Holding, Cost> cost) {
    return Comparator.comparing(cost)
        .thenComparingInt(holding -> holding.workload().priority())
        .reversed()
        .thenComparing(Holding.OLDEST_FIRST);
  }

  private Cost cost(Holding holding, List<Holding> others) {
    if (!(holding instanceof AllocationState allocation)) {
      return Cost.OF_DISPLACING;
    }
    if (allocation.isStopping()) {
      return Cost.OF_AWAITING;
    }
    if (allocation.isExtension()) {
      return Cost.ofShrinking(allocation);
    }
    Cost alone = costs.get(allocation);
    if (alone == null) {
      alone = costAlone(allocation);
      costs.put(allocation, alone);
    }
    return alone.withUnfairness(candidates.borrowers.unfairness(allocation, others));
  }

  private boolean isVetoed() {
    VictimVeto veto = settings.veto();
    boolean vetoed =
        veto != null
            && veto.vetoes(
                new VetoView(
                    preemptor.demand().workload(),
                    losers.stream().filter(loser -> !entitlement.isOwnSurplus(loser)).toList(),
                    ledger.allocations().stopping()));
    blocker.sawVeto |= vetoed;
    return vetoed;
  }

  private Cost costAlone(AllocationState victim) {
    int earlier = victim.value().earlierPreemptions();
    double gpus = CostView.gpusOf(victim);
    VictimCost.Context view = new CostView(preemptor.demand().workload(), victim, preemptor.now());
    VictimCost hook = settings.cost();
    double graveLoss =
        hook == null
            ? gpus * secondsBeyondAShortRun(gpus == 0 ? 0 : view.lostGpuSeconds() / gpus)
            : checked(hook.cost(view));
    double lostWork =
        hook == null
            ? Math.scalb(
                view.lostGpuSeconds() + gpus * earlier * RESTART_SECONDS,
                Math.min(earlier, MANY_REPEATS))
            : earlier;
    return Cost.ofStopping(
        moves ? Holding.SURPLUS : candidates.topPriority(victim),
        Math.max(0, earlier - MANY_REPEATS),
        graveLoss,
        lostWork);
  }

  /** The run is rounded, so that a minute's difference does not outweigh fairness. */
  private static double secondsBeyondAShortRun(double seconds) {
    if (seconds <= SHORT_RUN_SECONDS) {
      return 0;
    }
    double steps = Math.rint(StrictMath.log(seconds / SHORT_RUN_SECONDS) / StrictMath.log(STEP));
    return SHORT_RUN_SECONDS * (StrictMath.pow(STEP, steps) - 1);
  }

  private static double checked(double cost) {
    checkState(
        cost >= 0 && Double.isFinite(cost),
        "the victim cost must be finite and at least 0, but is %s",
        cost);
    return Math.abs(cost); // Minus zero would sort below zero.
  }
}

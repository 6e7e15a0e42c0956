package io.gpusched.core.preemption;

import static com.google.common.base.Preconditions.checkState;

import io.gpusched.core.ledger.AllocationState;
import io.gpusched.core.ledger.Holding;
import io.gpusched.core.ledger.Ledger;
import io.gpusched.preemption.VictimCost;
import io.gpusched.preemption.VictimVeto;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * The holdings that one preemptor has chosen so far, as a stack, and the rules and costs of adding
 * more. It does not touch the ledger.
 */
final class VictimSet {
  private final Ledger ledger;
  private final Preemptor preemptor;
  private final PreemptionSettings settings;
  private final Entitlement entitlement;
  private final Blocker blocker;
  private final Map<Holding, Cost> costs = new HashMap<>();
  private final List<Holding> chosen = new ArrayList<>();

  /** The chosen ones that lose something: all but work that was already stopping. */
  private final List<Holding> losers = new ArrayList<>();

  VictimSet(
      Ledger ledger,
      Preemptor preemptor,
      PreemptionSettings settings,
      Entitlement entitlement,
      Blocker blocker) {
    this.ledger = ledger;
    this.preemptor = preemptor;
    this.settings = settings;
    this.entitlement = entitlement;
    this.blocker = blocker;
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
        !entitlement.isAnyProtected(losers, holding)
            && !(holding instanceof AllocationState && isVetoed());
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

  Cost cost(Holding holding) {
    if (holding instanceof AllocationState allocation) {
      return allocation.isStopping()
          ? Cost.OF_AWAITING
          : costs.computeIfAbsent(
              holding,
              absent -> Cost.ofVictim(holding.workload().priority(), lostWork(allocation)));
    }
    return Cost.OF_DISPLACING;
  }

  Cost cost(List<Holding> holdings) {
    return holdings.stream().map(this::cost).reduce(Cost.NOTHING, Cost::plus);
  }

  /** Returns the order in which to try sparing holdings: the dearest first, and then the oldest. */
  Comparator<Holding> dearestFirst() {
    return Comparator.comparing((Holding holding) -> cost(holding))
        .thenComparingInt(holding -> holding.workload().priority())
        .reversed()
        .thenComparing(Holding.OLDEST_FIRST);
  }

  private boolean isVetoed() {
    VictimVeto veto = settings.veto();
    boolean vetoed =
        veto != null
            && veto.vetoes(
                new VetoView(
                    preemptor.demand().workload(), losers, ledger.allocations().stopping()));
    blocker.sawVeto |= vetoed;
    return vetoed;
  }

  private double lostWork(AllocationState victim) {
    VictimCost.Context view = new CostView(preemptor.demand().workload(), victim, preemptor.now());
    VictimCost hook = settings.cost();
    double cost = hook == null ? view.lostGpuSeconds() : hook.cost(view);
    checkState(
        cost >= 0 && Double.isFinite(cost),
        "the victim cost must be finite and at least 0, but is %s",
        cost);
    return Math.abs(cost); // Minus zero would sort below zero.
  }
}

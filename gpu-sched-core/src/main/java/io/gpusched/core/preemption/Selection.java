package io.gpusched.core.preemption;

import static com.google.common.base.Preconditions.checkState;

import com.google.common.collect.Comparators;
import io.gpusched.core.ledger.Grant;
import io.gpusched.core.ledger.Holding;
import io.gpusched.core.ledger.Ledger;
import io.gpusched.core.ledger.QueueState;
import io.gpusched.preemption.VictimCost;
import io.gpusched.preemption.VictimVeto;
import io.gpusched.workload.Workload;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * The holdings that one asker has chosen so far, as a stack, and the rules and prices of adding
 * more. It does not touch the ledger.
 */
final class Selection {
  private final Ledger ledger;
  private final Asker asker;
  private final PreemptionSettings settings;
  private final Findings findings;
  private final Entitlement entitlement;
  private final Map<Holding, Price> prices = new HashMap<>();
  private final List<Holding> chosen = new ArrayList<>();

  /** The chosen ones that lose something: all but work that was already stopping. */
  private final List<Holding> losers = new ArrayList<>();

  Selection(Ledger ledger, Asker asker, PreemptionSettings settings, Findings findings) {
    this.ledger = ledger;
    this.asker = asker;
    this.settings = settings;
    this.findings = findings;
    entitlement = new Entitlement(asker.demand(), ledger.reserveOf(asker.demand().workload().id()));
  }

  static boolean isStopping(Holding holding) {
    return holding instanceof Grant grant && grant.isStopping();
  }

  Entitlement entitlement() {
    return entitlement;
  }

  /** Returns whether a holding is still in place and could be taken, as far as it alone shows. */
  boolean isCandidate(Holding holding) {
    if (holding.isLifted()) {
      return false;
    }
    if (holding instanceof Grant grant && grant.isStopping()) {
      return !grant.isOverdue(asker.now(), settings.victimTimeout());
    }
    Workload workload = holding.workload();
    if (asker.barred() != null
        || !workload.isPreemptible()
        || !entitlement.reaches(holding.demand().leaf(), workload.priority())) {
      return false;
    }
    if (holding instanceof Grant grant && isTooYoung(grant)) {
      return false;
    }
    boolean isProtected = isProtectedBy(entitlement.protectorOf(holding));
    findings.sawCandidate |= !isProtected;
    return !isProtected;
  }

  /** Adds a candidate if the chosen set is still allowed with it, and returns whether it did. */
  boolean tryAdd(Holding holding) {
    chosen.add(holding);
    if (isStopping(holding)) {
      return true;
    }
    losers.add(holding);
    entitlement.setGone(holding, 1);
    boolean isProtected = isProtectedBy(entitlement.protectorOfAny(losers, holding));
    boolean vetoed = !isProtected && holding instanceof Grant && isVetoed();
    findings.sawVeto |= vetoed;
    if (isProtected || vetoed) {
      truncate(chosen.size() - 1);
    }
    return !isProtected && !vetoed;
  }

  /** Drops the latest choices until {@code size} are left. */
  void truncate(int size) {
    while (chosen.size() > size) {
      Holding holding = chosen.remove(chosen.size() - 1);
      if (!isStopping(holding)) {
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

  /** Returns whether the rules that need the whole plan allow it, given the asker's charge. */
  boolean isAllowedWith(long[] charge) {
    boolean allowed =
        losers.stream()
            .allMatch(loser -> entitlement.allowsWith(charge, loser, asker.preemptedBefore()));
    findings.sawUnentitled |= !allowed;
    return allowed;
  }

  Price price(Holding holding) {
    if (holding instanceof Grant grant) {
      return grant.isStopping()
          ? Price.OF_AWAITING
          : prices.computeIfAbsent(
              grant, absent -> Price.ofVictim(grant.workload().priority(), cost(grant)));
    }
    return Price.OF_DISPLACING;
  }

  Price price(List<Holding> holdings) {
    return holdings.stream().map(this::price).reduce(Price.NOTHING, Price::plus);
  }

  /** Returns the order in which to try sparing holdings: the dearest first, and then the oldest. */
  Comparator<Holding> dearestFirst() {
    return Comparator.comparing((Holding holding) -> price(holding))
        .thenComparingInt(holding -> holding.workload().priority())
        .reversed()
        .thenComparing(Holding.OLDEST_FIRST);
  }

  private boolean isProtectedBy(@Nullable QueueState protector) {
    if (protector != null) {
      findings.sawProtectionBy(protector);
    }
    return protector != null;
  }

  private boolean isTooYoung(Grant grant) {
    Duration minRuntime = grant.demand().leaf().minRuntime();
    Instant maturity =
        minRuntime.isZero()
            ? grant.shieldedUntil()
            : Comparators.max(
                grant.shieldedUntil(), grant.allocation().startedAt().plus(minRuntime));
    if (maturity.isAfter(asker.now())) {
      findings.sawTooYoung(maturity);
      return true;
    }
    return false;
  }

  private boolean isVetoed() {
    VictimVeto veto = settings.veto();
    return veto != null
        && veto.vetoes(new VetoView(asker.demand().workload(), losers, ledger.stopping()));
  }

  private double cost(Grant grant) {
    VictimCost.Context view = new CostView(asker.demand().workload(), grant, asker.now());
    VictimCost hook = settings.cost();
    double cost = hook == null ? view.lostGpuSeconds() : hook.cost(view);
    checkState(
        cost >= 0 && Double.isFinite(cost),
        "the victim cost must be finite and at least 0, but is %s",
        cost);
    return Math.abs(cost); // Minus zero would sort below zero.
  }
}

package io.gpusched.core.placement;

import static java.util.Objects.requireNonNull;

import com.google.common.collect.Lists;
import io.gpusched.core.ledger.Booking;
import io.gpusched.core.ledger.Demand;
import io.gpusched.core.ledger.Ledger;
import io.gpusched.core.ledger.NodeState;
import io.gpusched.core.ledger.Shape;
import io.gpusched.core.ledger.Transaction;
import io.gpusched.core.ranking.Scan;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.function.Predicate;
import java.util.function.ToDoubleFunction;
import org.jspecify.annotations.Nullable;

/**
 * Places all replicas of a workload or none, and leaves the ledger as it was.
 *
 * <p>It follows the strategy replica by replica. Where that can miss a placement that exists, it
 * goes on to strategies that cannot, and for replicas that differ, to a {@link MixedGangSearch}.
 */
public final class GangPlacer {
  private final Ledger ledger;
  private final Strategies strategies;
  private final ReplicaPlacer replicas;
  private final Scope wholeCluster;
  private long searchesCutShort;

  public GangPlacer(Ledger ledger, Strategies strategies, ReplicaPlacer replicas) {
    this.ledger = ledger;
    this.strategies = strategies;
    this.replicas = replicas;
    wholeCluster = Scope.wholeCluster(ledger);
  }

  public Ledger ledger() {
    return ledger;
  }

  public Strategies strategies() {
    return strategies;
  }

  public ReplicaPlacer replicas() {
    return replicas;
  }

  /** Returns how many searches have run out of budget so far. */
  public long searchesCutShort() {
    return searchesCutShort;
  }

  /** Returns tentative bookings by replica number that follow the workload's policy, or null. */
  public @Nullable List<Booking> place(Demand demand) {
    return place(demand, strategies.policyFor(demand), true);
  }

  /** Returns any placement within quota, without running a policy, or null. */
  public @Nullable List<Booking> probe(Demand demand) {
    return place(demand, strategies.roomiest(), true);
  }

  /** Returns tentative bookings by replica number, or null if no placement was found. */
  public @Nullable List<Booking> place(Demand demand, Strategy strategy, boolean withinQuota) {
    return place(
        demand, strategy, charge -> !withinQuota || demand.leaf().limiting(charge) == null);
  }

  /**
   * Returns tentative bookings by replica number whose charge passes a test, or null.
   *
   * @param affordable must pass every charge that is lower than one that it passes
   */
  public @Nullable List<Booking> place(
      Demand demand, Strategy strategy, Predicate<long[]> affordable) {
    if (!affordable.test(demand.leastCharge())) {
      return null;
    }
    if (demand.size() == 1 || demand.workload().constraints().sameLabel().isEmpty()) {
      return placeIn(wholeCluster, demand, strategy, affordable);
    }
    int hardest = demand.hardestFirst()[0];
    Booking best = replicas.best(demand, hardest, strategy, wholeCluster);
    if (best == null) {
      return null;
    }
    Scope favorite = Scope.around(best.node(), demand, ledger);
    List<Booking> placed = placeIn(favorite, demand, strategy, affordable);
    if (placed == null) {
      for (Scope scope : otherDomains(favorite, demand, hardest, strategy)) {
        placed = placeIn(scope, demand, strategy, affordable);
        if (placed != null) {
          break;
        }
      }
    }
    return placed;
  }

  /** Returns the other domains that have room for one replica, by the score of their best node. */
  private List<Scope> otherDomains(Scope tried, Demand demand, int replica, Strategy strategy) {
    record Ranked(Scope scope, double score, long order) {}
    List<Ranked> domains = new ArrayList<>();
    ToDoubleFunction<NodeState> score = node -> strategy.nodes().of(node, demand, replica);
    for (List<NodeState> nodes : ledger.nodes().domains(requireNonNull(tried.label())).values()) {
      NodeState best = Scan.best(nodes, node -> replicas.fits(node, demand, replica), score);
      if (best != null && !tried.contains(best)) {
        domains.add(
            new Ranked(
                Scope.around(best, demand, ledger), score.applyAsDouble(best), best.order()));
      }
    }
    domains.sort(
        Comparator.comparingDouble((Ranked domain) -> -domain.score())
            .thenComparingLong(Ranked::order));
    return Lists.transform(domains, Ranked::scope);
  }

  private @Nullable List<Booking> placeIn(
      Scope scope, Demand demand, Strategy strategy, Predicate<long[]> affordable) {
    List<Booking> placed = greedily(scope, demand, strategy);
    if (placed == null
        && demand.size() > 1
        && !strategy.equals(strategies.roomiest())
        && sharesDevicesInSets(demand)) {
      placed = greedily(scope, demand, strategies.roomiest());
    }
    boolean tooDear = placed != null && !affordable.test(Booking.charge(placed));
    if (tooDear) {
      placed = greedily(scope, demand, strategies.cheapest());
      placed = placed != null && affordable.test(Booking.charge(placed)) ? placed : null;
    }
    if (placed == null
        && (demand.size() > 1 || tooDear)
        && (!demand.isUniform() || demand.shape(0).claimCount() > 1 || replicas.hasHostTest())) {
      MixedGangSearch search = new MixedGangSearch(this, scope, demand, affordable);
      placed = search.run();
      searchesCutShort += placed == null && search.wasCutShort() ? 1 : 0;
    }
    return placed;
  }

  /** Only with slices on several devices can one equal replica's choice shut another out. */
  private static boolean sharesDevicesInSets(Demand demand) {
    Shape shape = demand.shape(0);
    return shape.claimCount() == 1 && !shape.claim(0).isWhole() && shape.claim(0).count() > 1;
  }

  private @Nullable List<Booking> greedily(Scope scope, Demand demand, Strategy strategy) {
    if (demand.size() == 1) {
      Booking booking = replicas.best(demand, 0, strategy, scope);
      return booking == null ? null : List.of(booking);
    }
    try (Transaction.Trial trial = ledger.transaction().begin()) {
      List<Booking> placed = new ArrayList<>();
      return replicas.bookAll(demand, demand.hardestFirst(), strategy, scope, placed) < 0
          ? ReplicaPlacer.inReplicaOrder(placed)
          : null;
    }
  }
}

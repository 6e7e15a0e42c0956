package io.gpusched.core.placement;

import com.google.common.collect.Lists;
import io.gpusched.core.ledger.Booking;
import io.gpusched.core.ledger.Demand;
import io.gpusched.core.ledger.Domain;
import io.gpusched.core.ledger.Ledger;
import io.gpusched.core.ledger.ModelChoice;
import io.gpusched.core.ledger.NodeState;
import io.gpusched.core.ledger.Quota;
import io.gpusched.core.ledger.Shape;
import io.gpusched.core.ledger.Transaction;
import io.gpusched.core.ranking.Scan;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.function.ToDoubleFunction;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/**
 * Places all replicas of a workload or none, and leaves the ledger as it was.
 *
 * <p>It follows the strategy replica by replica. Where that can miss a placement that exists, it
 * goes on to strategies that cannot, and for replicas that differ, to a {@link MixedGangSearch}.
 * Where GPU models matter, it does all this for each {@linkplain ModelChoice variant}, so the
 * bookings may be a variant's.
 */
public final class GangPlacer {
  private final Ledger ledger;
  private final Strategies strategies;
  private final ReplicaPlacer replicas;

  private final TopologyPlacer topology;
  private long searchesCutShort;

  public GangPlacer(Ledger ledger, Strategies strategies, ReplicaPlacer replicas) {
    this.ledger = ledger;
    this.strategies = strategies;
    this.replicas = replicas;
    topology = new TopologyPlacer(ledger, replicas);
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

  public TopologyPlacer topology() {
    return topology;
  }

  /** Returns how many searches have run out of budget so far. */
  public long searchesCutShort() {
    return searchesCutShort;
  }

  /**
   * Returns tentative bookings by replica number that follow the topology and the policy, or null.
   */
  public @Nullable List<Booking> place(Demand demand) {
    Strategy strategy = strategies.policyFor(demand);
    List<Demand> variants = ledger.models().variantsOf(demand);
    for (UnaryOperator<Demand> narrow : ledger.models().smallestInstancesFirst(demand)) {
      List<Booking> placed = placeBest(variants.stream().map(narrow).toList(), strategy);
      if (placed != null) {
        return placed;
      }
    }
    return placeBest(variants, strategy);
  }

  /** Replicas that join a running gang go in the narrowest of its domains that has room. */
  private @Nullable List<Booking> placeBest(List<Demand> variants, Strategy strategy) {
    if (variants.get(0).isAnchored()) {
      for (String level : Lists.reverse(ledger.nodes().topology().levels())) {
        List<Booking> near =
            placeByPreference(
                variants.stream().map(variant -> variant.besideItsGang(level)).toList(), strategy);
        if (near != null) {
          return near;
        }
      }
    }
    return placeByPreference(variants, strategy);
  }

  private @Nullable List<Booking> placeByPreference(List<Demand> variants, Strategy strategy) {
    List<Booking> best = null;
    for (Demand variant : variants.size() == 1 ? variants : byPreference(variants, strategy)) {
      if (best != null && !mayBeTighter(variant, best)) {
        break;
      }
      List<Booking> placed = placeWithinQuota(variant, strategy);
      placed = placed == null ? null : topology.tighten(placed, strategy);
      if (placed != null && (best == null || topology.isTighter(placed, best))) {
        best = placed;
      }
    }
    return best;
  }

  /**
   * Returns whether a variant is worth comparing with a placement. The topology outranks the
   * policy's choice of a GPU model, but not the queues' guarantees.
   */
  public boolean mayBeTighter(Demand variant, List<Booking> placed) {
    Demand chosen = placed.get(0).demand();
    return topology.spreadOf(placed) > 1
        && variant.guaranteesThatCover() >= chosen.guaranteesThatCover()
        && (chosen.mayTakeOthersModels() || !variant.mayTakeOthersModels());
  }

  /** Like {@link #place(Demand)}, where the test of a charge takes the place of the quota. */
  public @Nullable List<Booking> place(Demand demand, Predicate<long[]> affordable) {
    Strategy strategy = strategies.policyFor(demand);
    List<Booking> placed = place(demand, strategy, affordable);
    List<Booking> tighter = placed == null ? null : topology.tighten(placed, strategy);
    return tighter != null && affordable.test(Booking.charge(tighter)) ? tighter : placed;
  }

  /** Returns any placement within quota, without running a policy, or null. */
  public @Nullable List<Booking> probe(Demand demand) {
    return first(
        ledger.models().variantsOf(demand),
        variant -> placeWithinQuota(variant, strategies.roomiest()));
  }

  /**
   * Returns tentative bookings by replica number whose charge passes a test, or null.
   *
   * @param affordable must pass every charge that is lower than one that it passes
   */
  public @Nullable List<Booking> place(
      Demand demand, Strategy strategy, Predicate<long[]> affordable) {
    return first(
        ledger.models().variantsOf(demand), variant -> placeVariant(variant, strategy, affordable));
  }

  private static @Nullable List<Booking> first(
      List<Demand> variants, Function<Demand, @Nullable List<Booking>> search) {
    List<Booking> placed = null;
    for (int i = 0; placed == null && i < variants.size(); i++) {
      placed = search.apply(variants.get(i));
    }
    return placed;
  }

  /**
   * Returns the variants that have room for a replica: those that borrow least, then those that
   * leave others their models, then the best scored.
   */
  private List<Demand> byPreference(List<Demand> variants, Strategy strategy) {
    record Ranked(Demand variant, int guarantees, double score, long order) {}
    List<Ranked> ranked = new ArrayList<>();
    for (Demand variant : variants) {
      int hardest = variant.hardestFirst()[0];
      Booking best = replicas.best(variant, hardest, strategy, domainOf(variant));
      if (best != null) {
        double score = strategy.nodes().of(best.node(), variant, hardest);
        ranked.add(new Ranked(variant, variant.guaranteesThatCover(), score, best.node().order()));
      }
    }
    ranked.sort(
        Comparator.comparingInt((Ranked one) -> -one.guarantees())
            .thenComparing(one -> one.variant().mayTakeOthersModels())
            .thenComparingDouble(one -> -one.score())
            .thenComparingLong(Ranked::order));
    return Lists.transform(ranked, Ranked::variant);
  }

  private @Nullable List<Booking> placeVariant(
      Demand demand, Strategy strategy, Predicate<long[]> affordable) {
    if (!affordable.test(demand.leastCharge())) {
      return null;
    }
    Domain allowed = domainOf(demand);
    String label = demand.size() == 1 ? null : demand.sameLabel();
    if (label == null) {
      return placeIn(allowed, demand, strategy, affordable);
    }
    int hardest = demand.hardestFirst()[0];
    Booking best = replicas.best(demand, hardest, strategy, allowed);
    if (best == null) {
      return null;
    }
    Domain favorite = ledger.nodes().around(best.node(), label);
    List<Booking> placed = placeIn(favorite, demand, strategy, affordable);
    if (placed == null) {
      for (Domain domain : domainsByScore(label, demand, hardest, strategy)) {
        placed = domain.equals(favorite) ? null : placeIn(domain, demand, strategy, affordable);
        if (placed != null) {
          break;
        }
      }
    }
    return placed;
  }

  /** Returns a domain that holds all the nodes which a workload's labels allow. */
  public Domain domainOf(Demand demand) {
    return ledger.nodes().withLabels(demand.workload().constraints().nodeLabels());
  }

  /**
   * Where the accounts cannot pay for every device that the workload might get, it first searches
   * only the devices on which they can. A gang may still fit on a mix of large and small devices.
   */
  private @Nullable List<Booking> placeWithinQuota(Demand demand, Strategy strategy) {
    Quota quota = demand.quota();
    if (quota.admits(demand.mostCharge())) {
      return placeVariant(demand, strategy, charge -> true);
    }
    if (!quota.admits(demand.leastCharge())) {
      return null;
    }
    List<Booking> placed = placeVariant(demand.withinQuota(), strategy, quota::admits);
    return placed == null ? placeVariant(demand, strategy, quota::admits) : placed;
  }

  /** Returns the domains of a label that have room for one replica, the best scored first. */
  private List<Domain> domainsByScore(String label, Demand demand, int replica, Strategy strategy) {
    record Ranked(Domain domain, double score, long order) {}
    List<Ranked> domains = new ArrayList<>();
    ToDoubleFunction<NodeState> score = node -> strategy.nodes().of(node, demand, replica);
    for (Domain domain : ledger.nodes().domains(label)) {
      NodeState best =
          Scan.best(domain.nodes(), node -> replicas.fits(node, demand, replica), score);
      if (best != null) {
        domains.add(new Ranked(domain, score.applyAsDouble(best), best.order()));
      }
    }
    domains.sort(
        Comparator.comparingDouble((Ranked domain) -> -domain.score())
            .thenComparingLong(Ranked::order));
    return Lists.transform(domains, Ranked::domain);
  }

  private @Nullable List<Booking> placeIn(
      Domain domain, Demand demand, Strategy strategy, Predicate<long[]> affordable) {
    List<Booking> placed = greedily(domain, demand, strategy);
    if (placed == null
        && demand.size() > 1
        && !strategy.equals(strategies.roomiest())
        && sharesDevicesInSets(demand)) {
      placed = greedily(domain, demand, strategies.roomiest());
    }
    boolean tooDear = placed != null && !affordable.test(Booking.charge(placed));
    if (tooDear) {
      placed = greedily(domain, demand, strategies.cheapest());
      placed = placed != null && affordable.test(Booking.charge(placed)) ? placed : null;
    }
    if (placed == null
        && (demand.size() > 1 || tooDear)
        && (!demand.isUniform()
            || demand.firstShape().claimCount() > 1
            || replicas.dependsOnNeighbors())) {
      MixedGangSearch search = new MixedGangSearch(this, domain, demand, affordable);
      placed = search.run();
      searchesCutShort += placed == null && search.wasCutShort() ? 1 : 0;
    }
    return placed;
  }

  /** Only with slices on several devices can one equal replica's choice shut another out. */
  private static boolean sharesDevicesInSets(Demand demand) {
    Shape shape = demand.firstShape();
    return shape.claimCount() == 1 && !shape.claim(0).isWhole() && shape.claim(0).count() > 1;
  }

  private @Nullable List<Booking> greedily(Domain domain, Demand demand, Strategy strategy) {
    if (demand.size() == 1) {
      Booking booking = replicas.best(demand, demand.replica(0), strategy, domain);
      return booking == null ? null : List.of(booking);
    }
    try (Transaction.Trial trial = ledger.transaction().begin()) {
      List<Booking> placed = new ArrayList<>();
      return replicas.bookAll(demand, demand.hardestFirst(), strategy, domain, placed) < 0
          ? ReplicaPlacer.inReplicaOrder(placed)
          : null;
    }
  }
}

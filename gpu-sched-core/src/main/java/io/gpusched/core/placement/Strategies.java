package io.gpusched.core.placement;

import static com.google.common.base.Preconditions.checkState;
import static java.util.Objects.requireNonNull;

import io.gpusched.cluster.Gpu;
import io.gpusched.core.fragmentation.LeastFragmentation;
import io.gpusched.core.ledger.Booking;
import io.gpusched.core.ledger.Demand;
import io.gpusched.core.ledger.DeviceChoice;
import io.gpusched.core.ledger.Fit;
import io.gpusched.core.ledger.Ledger;
import io.gpusched.core.ledger.NodeState;
import io.gpusched.core.ranking.FixedOrder;
import io.gpusched.core.ranking.Ranking;
import io.gpusched.policy.DevicePolicy;
import io.gpusched.policy.NodePolicy;
import io.gpusched.workload.Workload;
import java.util.EnumMap;
import java.util.Map;

/** The strategies that work on one ledger: the configured policies, and the library's own. */
public final class Strategies {
  private final Ledger ledger;
  private final NodePolicy nodePolicy;
  private final DevicePolicy devicePolicy;
  private final Map<BuiltInPolicy, Ranking> rankings = new EnumMap<>(BuiltInPolicy.class);
  private final LeastFragmentation learner;
  private final Strategy configured;
  private final Strategy roomiest;
  private final Strategy cheapest;

  public Strategies(Ledger ledger, NodePolicy nodePolicy, DevicePolicy devicePolicy) {
    this.ledger = ledger;
    this.nodePolicy = nodePolicy;
    this.devicePolicy = devicePolicy;

    // It sees every request, whatever is configured, since any later workload may name it.
    learner = new LeastFragmentation(ledger);
    rankings.put(BuiltInPolicy.LEAST_FRAGMENTATION, learner);
    rankings.put(BuiltInPolicy.PACKED, FixedOrder.packed(ledger));
    rankings.put(BuiltInPolicy.BALANCED, FixedOrder.balanced(ledger));
    rankings.put(BuiltInPolicy.FIRST_FIT, FixedOrder.firstFit(ledger));
    configured = of(nodePolicy, devicePolicy);
    roomiest =
        new Strategy(
            (node, demand, replica) -> 0,
            ranking(BuiltInPolicy.FIRST_FIT),
            Strategies::byCopies,
            false);
    cheapest = new Strategy(Strategies::byLeastCharge, null, Strategies::byCharge, false);
  }

  /** Returns the policies that the workload or the configuration names. */
  public Strategy policyFor(Demand demand) {
    Workload workload = demand.workload();
    return workload.nodePolicy().isEmpty() && workload.devicePolicy().isEmpty()
        ? configured
        : of(
            workload.nodePolicy().orElse(nodePolicy), workload.devicePolicy().orElse(devicePolicy));
  }

  /**
   * Returns a quick strategy that runs no policy. It takes the devices that have room for the most
   * copies of a claim, which fits the most equal replicas on a node.
   */
  public Strategy roomiest() {
    return roomiest;
  }

  /** Returns the strategy that keeps a queue's charge lowest, by taking the largest devices. */
  public Strategy cheapest() {
    return cheapest;
  }

  /** Returns the policy that learns from requests. */
  public LeastFragmentation learner() {
    return learner;
  }

  Ledger ledger() {
    return ledger;
  }

  Ranking ranking(BuiltInPolicy policy) {
    return requireNonNull(rankings.get(policy));
  }

  private Strategy of(NodePolicy nodes, DevicePolicy devices) {
    if (nodes instanceof BuiltInPolicy builtIn) {
      Ranking ranking = ranking(builtIn);
      return new Strategy(
          (node, demand, replica) -> ranking.nodeScore(node, demand.shape(replica)),
          ranking,
          deviceScore(devices),
          true);
    }
    return new Strategy(
        (node, demand, replica) ->
            checked(nodes.scoreNode(new NodeView(this, node, demand, replica))),
        null,
        deviceScore(devices),
        true);
  }

  private Strategy.DeviceScore deviceScore(DevicePolicy policy) {
    if (policy instanceof BuiltInPolicy builtIn) {
      Ranking ranking = ranking(builtIn);
      return (node, demand, replica) ->
          (device, claim) -> ranking.deviceScore(node, device, demand.shape(replica), claim);
    }
    return (node, demand, replica) ->
        (device, claim) ->
            checked(
                policy.scoreDevice(
                    new DeviceView(new NodeView(this, node, demand, replica), device, claim)));
  }

  private static double checked(double score) {
    checkState(!Double.isNaN(score), "a policy gave the score NaN");
    return score;
  }

  private static DeviceChoice.Scorer byCopies(NodeState node, Demand demand, int replica) {
    return (device, claim) -> {
      long copies = Gpu.MAX_SLOTS;
      for (int part = NodeState.SHARE; part <= NodeState.SLOTS; part++) {
        long need = node.need(device, demand.shape(replica).claim(claim), part);
        copies = need == 0 ? copies : Math.min(copies, node.free(device, part) / need);
      }
      return (double) copies;
    };
  }

  private static DeviceChoice.Scorer byCharge(NodeState node, Demand demand, int replica) {
    DeviceChoice.Scorer copies = byCopies(node, demand, replica);
    return (device, claim) ->
        copies.score(device, claim)
            - (Gpu.MAX_SLOTS + 1.0)
                * Fit.charge(node.gpu(device), demand.shape(replica).claim(claim));
  }

  private static double byLeastCharge(NodeState node, Demand demand, int replica) {
    int[][] devices =
        DeviceChoice.choose(node, demand.shape(replica), byCharge(node, demand, replica), false);
    return (double) -new Booking(node, demand, replica, requireNonNull(devices)).gpuCharge();
  }
}

package io.gpusched.core.fragmentation;

import io.gpusched.core.ledger.Demand;
import io.gpusched.core.ledger.Ledger;
import io.gpusched.core.ledger.NodeState;
import io.gpusched.core.ledger.ResourceIds;
import io.gpusched.core.ledger.Shape;
import io.gpusched.core.ranking.Ranking;
import io.gpusched.request.GpuClaim;
import java.util.List;
import java.util.Optional;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * The default policy: the place where a replica takes least from what the free room is worth to the
 * requests that are likely to follow.
 *
 * <p>What it has learnt depends only on the requests that it was told of, and on the nodes at those
 * moments. The model is worked out when a score is first needed, but from facts that were fixed
 * when it fell due, so that a preview cannot change a later decision.
 */
public final class LeastFragmentation implements Ranking {
  /** With this part of all GPUs loose, opening one more node costs {@link #OPENING_COST} GPUs. */
  private static final double LOOSE_ALLOWANCE = 0.015;

  private static final double OPENING_COST = 0.1;

  private final Ledger ledger;
  private final NodeClasses classes;
  final RecentRequests recent = new RecentRequests();
  private Lesson lesson = Lesson.NONE;
  private @Nullable RankedClasses ranked;
  private long extendedChanges;

  public LeastFragmentation(Ledger ledger) {
    this.ledger = ledger;
    classes = new NodeClasses(ledger.nodes());
  }

  /** Returns how many of the latest requests make the mix on this cluster. */
  public int window() {
    return RecentRequests.window(gpus());
  }

  /** Tells the policy that replicas were asked for. Never called during a search. */
  public void observe(Demand.Group request) {
    if (request.shape().claimCount() > 0 && recent.add(request, gpus())) {
      double turnover = recent.turnover(ledger.releases());
      learn(recent.mix(gpus()), turnover);
    }
  }

  /**
   * Forgets the mix, and takes these requests for GPUs as the new one.
   *
   * @param turnover from 0 if no work ends to 1 if it ends as fast as it comes
   */
  public void learn(List<Demand.Group> mix, double turnover) {
    learn(new Lesson(mix, ledger.nodes().census(), turnover));
  }

  void learn(Lesson latest) {
    lesson = latest;
    ranked = null;
  }

  Lesson lesson() {
    return lesson;
  }

  @Override
  public @Nullable NodeState best(Shape shape, Predicate<NodeState> fits) {
    classes.catchUp();
    return ranked().best(shape, fits, openingCost());
  }

  @Override
  public double nodeScore(NodeState node, Shape shape) {
    classes.catchUp();
    NodeValue value = valueOf(node);
    double score = (double) value.nodeScore(node, shape);
    return (score - (double) (value.isOpenedBy(shape) ? openingCost() : 0)) / NodeValue.GPU;
  }

  @Override
  public double deviceScore(NodeState node, int device, Shape shape, int claimIndex) {
    classes.catchUp();

    GpuClaim claim = shape.claim(claimIndex);
    long score =
        claim.isWhole() && node.kind().isUniform()
            ? 0
            : valueOf(node).deviceScore(node, device, shape, claim);
    return (double) (score - unusedInLinkGroup(node, device)) / NodeValue.GPU;
  }

  NodeValue valueOf(NodeState node) {
    return model().valueOf(classes.classOf(node), node);
  }

  DemandModel model() {
    return ranked().model;
  }

  /** Between equal devices, those of the link group that is most used go first. */
  private static int unusedInLinkGroup(NodeState node, int device) {
    Optional<String> group = node.gpu(device).linkGroup();
    int unused = 0;
    for (int other = 0; group.isPresent() && other < node.deviceCount(); other++) {
      unused += node.isUnused(other) && node.gpu(other).linkGroup().equals(group) ? 1 : 0;
    }
    return unused;
  }

  /**
   * Returns what it costs to be the first on a node's GPUs. A few open nodes give each request a
   * choice. Many would leave no room for large requests, which need not have been seen yet.
   */
  private long openingCost() {
    double loose =
        (double) classes.looseDevices()
            / (LOOSE_ALLOWANCE * (double) Math.max(1, classes.devices()));
    return Math.round(Math.min(1, OPENING_COST * loose * loose) * NodeValue.GPU);
  }

  private RankedClasses ranked() {
    if (ranked == null || extendedChanges != ledger.nodes().extendedChanges()) {
      extendedChanges = ledger.nodes().extendedChanges();
      ranked = new RankedClasses(classes, lesson.modelFor(ledger));
    }
    return ranked;
  }

  private long gpus() {
    return ledger.nodes().capacity().get(ResourceIds.GPU) / DeviceWorth.WHOLE;
  }
}

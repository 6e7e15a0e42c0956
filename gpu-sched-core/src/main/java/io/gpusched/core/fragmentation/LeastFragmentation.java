package io.gpusched.core.fragmentation;

import com.google.common.collect.ImmutableMultiset;
import com.google.common.collect.Multiset;
import io.gpusched.core.ledger.Ledger;
import io.gpusched.core.ledger.NodeState;
import io.gpusched.core.ledger.ResourceIds;
import io.gpusched.core.ledger.Shape;
import io.gpusched.core.ranking.Ranking;
import io.gpusched.request.GpuClaim;
import java.util.Map;
import java.util.Optional;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * The default policy: the place where a replica takes least from what the free room is worth to the
 * requests that are likely to follow.
 *
 * <p>What it has learnt depends only on the requests that it was told of, and on the nodes at those
 * moments. A lesson is worked out when a score is first needed, but from facts that were fixed when
 * it fell due, so that a preview cannot change a later decision.
 */
public final class LeastFragmentation implements Ranking {
  /** With this part of all GPUs loose, opening one more node costs {@link #OPENING_COST} GPUs. */
  private static final double LOOSE_ALLOWANCE = 0.015;

  private static final double OPENING_COST = 0.1;

  /** What has been learnt, and the rankings that rest on it. */
  private record Lesson(Outlook outlook, Shortlists shortlists) {}

  private final Ledger ledger;
  private final Rooms rooms;
  private final RecentRequests recent = new RecentRequests();
  private Multiset<Shape> mix = ImmutableMultiset.of();
  private Map<NodeKind, Integer> census = Map.of();
  private double turnover;
  private @Nullable Lesson lesson;

  private LeastFragmentation(Ledger ledger) {
    this.ledger = ledger;
    rooms = new Rooms(ledger.nodes());
  }

  public static Ranking ranking(Ledger ledger) {
    return new LeastFragmentation(ledger);
  }

  @Override
  public void observe(Shape shape, int replicas) {
    long gpus = ledger.nodes().capacity().get(ResourceIds.GPU) / DeviceWorth.WHOLE;
    if (shape.claimCount() > 0 && recent.add(shape, replicas, gpus)) {
      rooms.catchUp();
      turnover = recent.turnover(ledger.releases());
      mix = recent.lesson(gpus);
      census = rooms.census();
      lesson = null;
    }
  }

  @Override
  public @Nullable NodeState best(Shape shape, Predicate<NodeState> fits) {
    rooms.catchUp();
    return lesson().shortlists.best(shape, fits, openingCost());
  }

  @Override
  public double nodeScore(NodeState node, Shape shape) {
    rooms.catchUp();
    // Read from the node itself and not from its room, since this defines what the index must find.
    Appraisal appraisal = new Appraisal(lesson().outlook, rooms.of(node).kind, node);
    double score = (double) appraisal.nodeScore(node, shape);
    return (score - (double) (appraisal.isOpenedBy(shape) ? openingCost() : 0)) / Appraisal.GPU;
  }

  @Override
  public double deviceScore(NodeState node, int device, Shape shape, int claimIndex) {
    rooms.catchUp();
    Room room = rooms.of(node);
    GpuClaim claim = shape.claim(claimIndex);
    long score =
        claim.isWhole() && room.kind.isUniform()
            ? 0
            : lesson().outlook.appraise(room, node).deviceScore(node, device, shape, claim);
    return (double) (score - unusedInLinkGroup(node, device)) / Appraisal.GPU;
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
        (double) rooms.looseDevices() / (LOOSE_ALLOWANCE * (double) Math.max(1, rooms.devices()));
    return Math.round(Math.min(1, OPENING_COST * loose * loose) * Appraisal.GPU);
  }

  private Lesson lesson() {
    if (lesson == null) {
      Outlook outlook = new Outlook(mix, new Fleet(census), turnover);
      lesson = new Lesson(outlook, new Shortlists(rooms, outlook));
    }
    return lesson;
  }
}

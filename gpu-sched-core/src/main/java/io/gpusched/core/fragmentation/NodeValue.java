package io.gpusched.core.fragmentation;

import io.gpusched.core.ledger.Fit;
import io.gpusched.core.ledger.NodeKind;
import io.gpusched.core.ledger.NodeState;
import io.gpusched.core.ledger.Shape;
import io.gpusched.core.ranking.Fullness;
import io.gpusched.request.GpuClaim;
import org.jspecify.annotations.Nullable;

/**
 * The scoring model, which docs/scoring.md explains: what a node's free room is worth, in GPUs, and
 * how much of that a replica would take away. It holds for every node in the same {@link
 * NodeClass}.
 *
 * <p>Sums over devices are of whole numbers, so that their order cannot change a score.
 */
final class NodeValue {
  /** Scores are whole numbers, and this many make one GPU. */
  static final long GPU = 1 << 24;

  static final long NO_FIT = Long.MIN_VALUE;

  // How much each consideration counts, beside the worth of the devices themselves.
  private static final double SHORTAGE = 0.7;
  private static final double WIDE_REQUESTS = 0.15;
  private static final double CHOOSY_REQUESTS = 0.25;
  private static final double FULLER_DEVICE = 0.04;
  private static final double FULLER_NODE = 0.004;
  private static final double SMALLER_NODE = 0.0001;

  /** Where work ends, an emptier node that is left alone may soon be free altogether. */
  private static final double DRAINING = 0.05;

  private final DemandModel model;
  private final NodeKind kind;
  private final Scarcity.Terms terms;
  private final long worth;
  private final int unused;

  /** What every score starts from: the value before the replica comes, and the tie-breaks. */
  private final double base;

  // A scan of a few nodes asks each class about one shape, again and again.
  private @Nullable Shape lastShape;
  private long lastScore;

  NodeValue(DemandModel model, NodeKind kind, NodeState node) {
    this.model = model;
    this.kind = kind;
    terms = model.scarcity.termsOf(kind);
    long worthSum = 0;
    long freeSum = 0;
    int unusedSum = 0;
    for (int device = 0; device < node.deviceCount(); device++) {
      int free = freeMillis(Fullness.ofDevice(node, device));
      freeSum += free;
      worthSum += worthOf(free);
      unusedSum += node.isUnused(device) ? 1 : 0;
    }
    worth = worthSum;
    unused = unusedSum;
    base =
        value(node, null, worth, unused)
            + (FULLER_NODE + DRAINING * model.turnover) * (double) freeSum / DeviceWorth.WHOLE
            + SMALLER_NODE * node.deviceCount();
  }

  boolean isBy(DemandModel source) {
    return model.equals(source);
  }

  /** Returns whether the shape would be the first on the node's GPUs, and leave some unused. */
  boolean isOpenedBy(Shape shape) {
    return unused == kind.workingDevices()
        && shape.claimCount() > 0
        && Math.max(1, shape.wholeDevices()) < unused;
  }

  /**
   * Returns the change in the node's value with each claim on its best device, or {@link #NO_FIT}
   * if resources or devices are plainly lacking. Claims are weighed one at a time.
   */
  long nodeScore(NodeState node, Shape shape) {
    if (!shape.equals(lastShape)) {
      lastScore = score(node, shape);
      lastShape = shape;
    }
    return lastScore;
  }

  private long score(NodeState node, Shape shape) {
    int claims = shape.claimCount();
    // The nodes of a class may differ in NUMA, so that is left to the fit test of each.
    if (!Fit.hasResources(node, shape)
        || (claims == 1
            && shape.claim(0).count() > 1
            && !Fit.hasEnoughDevices(node, shape, shape.claim(0)))) {
      return NO_FIT;
    }
    // Each claim's value counts the host resources, which are taken only once.
    double after = claims == 1 ? 0 : (1 - claims) * value(node, shape, worth, unused);
    for (int claim = 0; claim < claims; claim++) {
      after += bestValueWith(node, shape, shape.claim(claim));
    }
    return after == Double.NEGATIVE_INFINITY ? NO_FIT : Math.round((after - base) * GPU);
  }

  /** Returns the change in the node's value with a claim on this device, and on others like it. */
  long deviceScore(NodeState node, int device, Shape shape, GpuClaim claim) {
    return Math.round((valueWith(node, device, shape, claim) - base) * GPU);
  }

  private double bestValueWith(NodeState node, Shape shape, GpuClaim claim) {
    double best = Double.NEGATIVE_INFINITY;
    boolean triedUnused = false;
    for (int device = 0; device < node.deviceCount(); device++) {
      boolean likeOthers = kind.isUniform() && node.isUnused(device);
      if (!(likeOthers && triedUnused) && Fit.takes(node, device, shape, claim)) {
        best = Math.max(best, valueWith(node, device, shape, claim));
      }
      triedUnused |= likeOthers;
    }
    return best;
  }

  private double valueWith(NodeState node, int device, Shape shape, GpuClaim claim) {
    int before = freeMillis(Fullness.ofDevice(node, device));
    int after = freeMillis(Fullness.ofDeviceWith(node, device, claim));
    int count = claim.count();
    long taken = count * (worthOf(before) - worthOf(after));
    return value(node, shape, worth - taken, unused - (node.isUnused(device) ? count : 0))
        - CHOOSY_REQUESTS * terms.byDevice().get(device) * (double) taken / GPU
        - FULLER_DEVICE * count * (splinter(after) - splinter(before));
  }

  /** Returns the value of the node with a shape's host resources gone and this left of its GPUs. */
  private double value(NodeState node, @Nullable Shape placed, long worthLeft, int unusedLeft) {
    if (worthLeft <= 0) {
      return 0;
    }
    double gpus = (double) worthLeft / GPU;
    double usable = 1;
    for (Shortage shortage : model.shortages) {
      usable *= 1 - shortage.lost((double) left(node, placed, shortage.resourceId()) / gpus);
    }
    double value = gpus * (1 - SHORTAGE * (1 - usable));
    for (int i = 0; i < terms.wide().size(); i++) {
      Scarcity.Pressure wide = terms.wide().get(i);
      int devices = wide.shape().wholeDevices();
      if (devices > unusedLeft) {
        break;
      }
      value +=
          hasResources(node, placed, wide.shape()) ? WIDE_REQUESTS * wide.amount() * devices : 0;
    }
    return value;
  }

  private boolean hasResources(NodeState node, @Nullable Shape placed, Shape next) {
    for (Shortage shortage : model.shortages) {
      int id = shortage.resourceId();
      if (next.amount(id) > left(node, placed, id)) {
        return false;
      }
    }
    return true;
  }

  private long worthOf(int freeMillis) {
    return (long) (model.worth.of(freeMillis) * GPU);
  }

  private static long left(NodeState node, @Nullable Shape placed, int resourceId) {
    return Math.max(
        0, Math.max(0, node.free(resourceId)) - (placed == null ? 0 : placed.amount(resourceId)));
  }

  /** Is 0 for a full or an empty device, and largest for one that is half used. */
  private static double splinter(int freeMillis) {
    double free = (double) freeMillis / DeviceWorth.WHOLE;
    return free * (1 - free);
  }

  private static int freeMillis(long fullness) {
    return (int) ((Fullness.FULL - fullness) * DeviceWorth.WHOLE / Fullness.FULL);
  }
}

package io.gpusched.core.ledger;

import com.google.common.math.LongMath;
import io.gpusched.cluster.ComputeMode;
import io.gpusched.cluster.Gpu;
import io.gpusched.request.GpuClaim;
import io.gpusched.workload.Constraints;
import java.math.RoundingMode;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * The one test of whether a replica fits a node as the ledger stands. Placement, the search for
 * victims, previews and the start from a reservation all come here.
 */
public final class Fit {
  private Fit() {}

  /** Returns whether the node's free resources and devices can take a replica of this shape. */
  public static boolean hasRoom(NodeState node, Shape shape) {
    return hasResources(node, shape) && hasDevices(node, shape);
  }

  /**
   * Returns false if the node would lack room for a replica even with some of its bookings gone. It
   * is far cheaper than lifting them, and too hopeful where reservations would take that room.
   */
  public static boolean mayHaveRoomWithout(List<Booking> gone, NodeState node, Shape shape) {
    if (node.hasUnplaced()) {
      return true;
    }
    long[] free = node.freeVector();
    gone.forEach(booking -> booking.addLoadTo(free, 1));
    boolean room = hasRoom(node, shape);
    gone.forEach(booking -> booking.addLoadTo(free, -1));
    return room;
  }

  /** Returns whether the node has enough free of each host resource that the shape asks for. */
  public static boolean hasResources(NodeState node, Shape shape) {
    for (int id : shape.resourceIds) {
      if (shape.leastCharge[id] > node.free(id)) {
        return false;
      }
    }
    return true;
  }

  /** Returns the ids of the host resources of which the node has too little free. */
  public static int[] resourcesLacking(NodeState node, Shape shape) {
    return Arrays.stream(shape.resourceIds)
        .filter(id -> shape.leastCharge[id] > node.free(id))
        .toArray();
  }

  /** Returns whether enough of the node's devices can serve a claim, wherever on it they are. */
  public static boolean hasEnoughDevices(NodeState node, Shape shape, GpuClaim claim) {
    int missing = claim.count();
    for (int device = 0; missing > 0 && device < node.deviceCount(); device++) {
      missing -= takes(node, device, shape, claim) ? 1 : 0;
    }
    return missing == 0;
  }

  /** Returns whether the node's devices can serve all the shape's claims. */
  public static boolean hasDevices(NodeState node, Shape shape) {
    for (int claim = 0; claim < shape.claimCount(); claim++) {
      if (!hasEnoughDevices(node, shape, shape.claim(claim))) {
        return false;
      }
    }
    if (shape.bindsNuma()) {
      return DeviceChoice.choose(node, shape, DeviceChoice.LOWEST_INDEX, false) != null;
    }
    return shape.claimCount() < 2
        || ClaimSearch.first(node, shape, DeviceChoice.LOWEST_INDEX, device -> true) != null;
  }

  /** Returns whether one device can take its part of a claim. */
  public static boolean takes(NodeState node, int device, Shape shape, GpuClaim claim) {
    boolean room =
        claim.takesAllOf(node.gpu(device))
            ? node.isUnused(device)
            : node.isOpen(device)
                && within(claim.shareMicros(), node.free(device, NodeState.SHARE))
                && within(
                    node.need(device, claim, NodeState.MEMORY),
                    node.free(device, NodeState.MEMORY));
    return room && suits(node.gpu(device), shape, claim);
  }

  /** Returns whether a device is of a kind that can serve a claim, however full it is. */
  public static boolean suits(Gpu gpu, Shape shape, GpuClaim claim) {
    return (shape.gpuModels().isEmpty() || shape.gpuModels().contains(gpu.model().orElse("")))
        && (claim.vendor().isEmpty() || claim.vendor().get().equals(gpu.vendor()))
        && (gpu.memoryBytes().isPresent() || !claim.namesMemory())
        && suitsAsToMig(gpu, shape, claim)
        && (shape.mostChargeOnDevice() >= 1000 || charge(gpu, claim) <= shape.mostChargeOnDevice())
        && (shape.mostMemoryOnDevice() == Long.MAX_VALUE
            || claim.memoryBytesOn(gpu) <= shape.mostMemoryOnDevice())
        && !(shape.isMultiProcess() && gpu.computeMode() == ComputeMode.EXCLUSIVE_PROCESS);
  }

  private static boolean suitsAsToMig(Gpu gpu, Shape shape, GpuClaim claim) {
    if (claim.migProfile().isPresent()) {
      return claim.migProfile().equals(gpu.migProfile());
    }
    if (!gpu.isPartOfACard()) {
      return shape.largestInstance() == Shape.ANY_DEVICE || !claim.acceptsMig();
    }
    long size = gpu.memoryBytes().orElse(0);
    return claim.acceptsMig()
        && claim.memoryBytesOn(gpu) <= size
        && size <= shape.largestInstance();
  }

  /** Returns whether a booking fits on exactly its own devices. */
  public static boolean hasRoom(Booking booking) {
    NodeState node = booking.node();
    Shape shape = booking.shape();
    if (booking.isUnplaced() || !hasResources(node, shape)) {
      return false;
    }
    for (int claim = 0; claim < shape.claimCount(); claim++) {
      for (int device : booking.devicesOf(claim)) {
        if (device == Booking.MISSING || !takes(node, device, shape, shape.claim(claim))) {
          return false;
        }
      }
    }
    return booking.loadFitsIn(node.freeVector())
        && (!shape.bindsNuma() || booking.sharesOne(NumaChoice::numaOf));
  }

  /**
   * Returns the name of a constraint that keeps the workload off the node, or null if none does.
   */
  public static @Nullable String obstacle(NodeState node, Demand demand) {
    String fixed = fixedObstacle(node, demand.workload().constraints());
    if (fixed == null && !demand.mayUse(node)) {
      return "gang-domain";
    }
    return fixed == null
            && (demand.workload().constraints().maxPerNode().isPresent() || node.hasGroupLimits())
            && AntiAffinity.isFull(node, demand)
        ? "anti-affinity"
        : fixed;
  }

  /** Returns such a constraint that holds whatever else is on the node, or null. */
  public static @Nullable String fixedObstacle(NodeState node, Constraints constraints) {
    if (!node.takesWork()) {
      return "cordon";
    }

    Map<String, String> labels = node.node().labels();
    if ((!constraints.nodeLabels().isEmpty() && !includes(labels, constraints.nodeLabels()))
        || (constraints.sameLabel().isPresent()
            && node.domainName(constraints.sameLabel().get()) == null)) {
      return "node-labels";
    }
    return constraints.nodeFilter().isEmpty() || constraints.nodeFilter().get().test(node.node())
        ? null
        : "node-filter";
  }

  private static boolean includes(Map<String, String> labels, Map<String, String> wanted) {
    for (Map.Entry<String, String> label : wanted.entrySet()) {
      if (!label.getValue().equals(labels.get(label.getKey()))) {
        return false;
      }
    }
    return true;
  }

  /** Returns what a queue is charged for one claim's part on a device, in thousandths. */
  public static long charge(Gpu gpu, GpuClaim claim) {
    return claim.takesAllOf(gpu)
        ? gpu.cardShareMillis()
        : charge(gpu, claim.shareMicros(), claim.memoryBytesOn(gpu), 1);
  }

  static long charge(Gpu gpu, long shareMicros, long memory, long slots) {
    if (shareMicros == 0 && memory == 0) {
      return thousandths(slots, gpu.slots().orElse(Gpu.MAX_SLOTS));
    }
    long size = gpu.memoryBytes().orElse(Long.MAX_VALUE);
    // A share rounds down, so that those which fit on one GPU also fit a quota of one.
    return (double) memory / size <= (double) shareMicros / GpuClaim.WHOLE_MICROS
        ? Math.max(1, shareMicros / 1000)
        : thousandths(memory, size);
  }

  /** Only what is asked for is tested, so a device that is short of memory still gives a slot. */
  static boolean within(long need, long free) {
    return need == 0 || need <= free;
  }

  private static long thousandths(long part, long whole) {
    return part >= whole ? 1000 : LongMath.divide(1000 * part, whole, RoundingMode.CEILING);
  }
}

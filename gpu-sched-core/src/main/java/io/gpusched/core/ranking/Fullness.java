package io.gpusched.core.ranking;

import io.gpusched.core.ledger.NodeState;
import io.gpusched.core.ledger.ResourceIds;
import io.gpusched.request.GpuClaim;

/** How full devices and nodes are, as whole numbers, so that equal states score exactly alike. */
public final class Fullness {
  /** The fullness of a device that takes nothing more. */
  public static final long FULL = 1_000_000;

  private static final int GPU_BITS = 24;
  private static final int HOST_BITS = 14;

  private Fullness() {}

  /** Returns the largest of the used compute, memory and slots, in millionths of the device. */
  public static long ofDevice(NodeState node, int device) {
    if (!node.isOpen(device)) {
      return FULL;
    }
    return node.isUnused(device) ? 0 : ofDevice(node, device, 0, 0, 0);
  }

  /** Returns how full a device would be with a claim's part on it. */
  public static long ofDeviceWith(NodeState node, int device, GpuClaim claim) {
    return claim.isWhole()
        ? FULL
        : ofDevice(
            node, device, claim.shareMicros(), node.need(device, claim, NodeState.MEMORY), 1);
  }

  private static long ofDevice(
      NodeState node, int device, long moreShare, long moreMemory, long moreSlots) {
    long freeSlots = node.free(device, NodeState.SLOTS) - moreSlots;
    if (freeSlots <= 0 || !node.isOpen(device)) {
      return FULL;
    }
    long slots = node.capacity(device, NodeState.SLOTS);
    long size = node.gpu(device).memoryBytes().orElse(0);
    long share = FULL - node.free(device, NodeState.SHARE) + moreShare;
    long memory = scaled(size - node.free(device, NodeState.MEMORY) + moreMemory, size, FULL);
    // Where slots are plentiful, each still counts a thousandth, as it does in a queue's charge.
    return Math.min(
        FULL,
        Math.max(Math.max(share, memory), scaled(slots - freeSlots, Math.min(slots, 1000), FULL)));
  }

  /**
   * Returns a number that orders nodes by the used part of their GPUs, then of their cores, then of
   * their memory.
   *
   * @param fullWithoutGpus whether a node that has no GPUs counts as full of them or as empty
   */
  public static long ofNode(NodeState node, boolean fullWithoutGpus) {
    long most = (1L << GPU_BITS) - 1;
    long sum = 0;
    for (int device = 0; device < node.deviceCount(); device++) {
      sum += ofDevice(node, device);
    }
    long gpus =
        node.deviceCount() == 0
            ? (fullWithoutGpus ? most : 0)
            : sum * most / (FULL * node.deviceCount());
    return (gpus << HOST_BITS | ofResource(node, ResourceIds.CPU)) << HOST_BITS
        | ofResource(node, ResourceIds.MEMORY);
  }

  private static long ofResource(NodeState node, int id) {
    return scaled(node.capacity(id) - node.free(id), node.capacity(id), (1L << HOST_BITS) - 1);
  }

  private static long scaled(long used, long capacity, long scale) {
    return used <= 0 || capacity <= 0 ? 0 : (long) (Math.min(1, (double) used / capacity) * scale);
  }
}

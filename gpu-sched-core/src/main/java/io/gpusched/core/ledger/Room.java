package io.gpusched.core.ledger;

import io.gpusched.request.GpuClaim;
import io.gpusched.workload.Workload;
import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A rough measure of what a node has free, or of what a replica needs, for ruling nodes out
 * quickly. A replica cannot fit where its room is larger in any amount. Only {@link Fit} can say
 * that it does fit. Immutable.
 */
public final class Room {
  // The amounts of the roomiest device, each plus 1, so that 0 means that no device is open.
  private static final int SHARE = 0;
  private static final int DEVICE_MEMORY = 1;
  private static final int MEMORY_SHARE = 2;

  /** From here on come the host resources by id, with whole devices in the place of the GPU. */
  private static final int RESOURCES = 3;

  private static final int WHOLE_DEVICES = RESOURCES + ResourceIds.GPU;

  /** What a replica that asks for nothing needs. */
  public static final Room NONE = neededBy(new long[ResourceIds.STANDARD], List.of());

  private final long[] amounts;

  private Room(long[] amounts) {
    this.amounts = amounts;
  }

  static Room neededBy(long[] resources, List<GpuClaim> claims) {
    long[] amounts = new long[RESOURCES + resources.length];
    System.arraycopy(resources, 0, amounts, RESOURCES, resources.length);
    amounts[WHOLE_DEVICES] = 0;
    for (GpuClaim claim : claims) {
      raise(amounts, SHARE, claim.shareMicros() + 1L);
      if (claim.isWhole()) {
        raise(amounts, WHOLE_DEVICES, claim.count());
      } else {
        raise(amounts, DEVICE_MEMORY, claim.memoryBytes().orElse(-1) + 1);
        raise(amounts, MEMORY_SHARE, claim.memoryShareMillis().orElse(-1) + 1L);
      }
    }
    return new Room(amounts);
  }

  /** Returns the room on a node, given a vector of free amounts that is laid out as its own. */
  static Room on(NodeState node, long[] free, boolean takesGpuWork) {
    long[] amounts = new long[RESOURCES + Math.max(ResourceIds.STANDARD, node.resourceCount())];
    for (int id = 0; id < node.resourceCount(); id++) {
      raise(amounts, RESOURCES + id, free[id]);
    }
    for (int device = 0; takesGpuWork && device < node.deviceCount(); device++) {
      if (node.isOpen(device, free)) {
        long memory = Math.max(0, free[node.offset(device, NodeState.MEMORY)]);
        long size = node.gpu(device).memoryBytes().orElse(0);
        amounts[WHOLE_DEVICES] += node.isUnused(device, free) ? 1 : 0;
        raise(amounts, SHARE, Math.max(0, free[node.offset(device, NodeState.SHARE)]) + 1);
        raise(amounts, DEVICE_MEMORY, memory + 1);
        raise(amounts, MEMORY_SHARE, size == 0 ? 0 : 1000 * (memory + 1) / size + 1);
      }
    }
    return new Room(amounts);
  }

  private static void raise(long[] amounts, int at, long amount) {
    amounts[at] = Math.max(amounts[at], amount);
  }

  public boolean usesDevices() {
    return amounts[SHARE] > 0;
  }

  /**
   * Returns the largest compute share on one device in millionths, or -1 if no device is involved.
   */
  public int largestShare() {
    return (int) amounts[SHARE] - 1;
  }

  /** Returns the most memory on one device that is named in bytes, or 0. */
  long largestDeviceMemory() {
    return Math.max(0, amounts[DEVICE_MEMORY] - 1);
  }

  public int wholeDevices() {
    return (int) amounts[WHOLE_DEVICES];
  }

  public boolean holds(Room other) {
    for (int at = 0; at < other.amounts.length; at++) {
      if (other.amounts[at] > Tally.get(amounts, at)) {
        return false;
      }
    }
    return true;
  }

  /** Returns a number of replicas that cannot be passed here. Slices count as if they took none. */
  public int mostCopiesOf(Room replica) {
    if (!holds(replica)) {
      return 0;
    }
    long copies = Workload.MAX_REPLICAS;
    for (int at = RESOURCES; at < replica.amounts.length; at++) {
      copies =
          replica.amounts[at] == 0 ? copies : Math.min(copies, amounts[at] / replica.amounts[at]);
    }
    return (int) copies;
  }

  /** Returns the largest room that both hold. */
  public Room min(Room other) {
    if (other.holds(this) || holds(other)) {
      return other.holds(this) ? this : other;
    }
    long[] least = new long[Math.min(amounts.length, other.amounts.length)];
    Arrays.setAll(least, at -> Math.min(amounts[at], other.amounts[at]));
    return new Room(least);
  }

  /** Returns the smallest room that holds both. */
  Room max(Room other) {
    if (holds(other) || other.holds(this)) {
      return holds(other) ? this : other;
    }
    long[] most = new long[Math.max(amounts.length, other.amounts.length)];
    Arrays.setAll(most, at -> Math.max(Tally.get(amounts, at), Tally.get(other.amounts, at)));
    return new Room(most);
  }

  /** Orders rooms so that similar ones are neighbours: by their devices first. */
  public static int compare(Room one, Room other) {
    return one.wholeDevices() != other.wholeDevices()
        ? Integer.compare(one.wholeDevices(), other.wholeDevices())
        : Arrays.compare(one.amounts, other.amounts);
  }

  @Override
  public boolean equals(@Nullable Object other) {
    return other instanceof Room that && Arrays.equals(amounts, that.amounts);
  }

  @Override
  public int hashCode() {
    return Arrays.hashCode(amounts);
  }
}

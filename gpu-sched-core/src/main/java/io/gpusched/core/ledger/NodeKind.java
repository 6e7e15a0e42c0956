package io.gpusched.core.ledger;

import io.gpusched.cluster.ComputeMode;
import io.gpusched.cluster.Gpu;
import io.gpusched.cluster.Node;
import io.gpusched.request.GpuClaim;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** What nodes must have in common to take the same replicas when they have the same free. */
public final class NodeKind {
  private final Node sample;
  private final List<Gpu> gpus;
  private final List<DeviceKind> devices = new ArrayList<>();
  private final long[] capacity;
  private final int workingDevices;
  private final boolean uniform;
  private final int hash;

  NodeKind(Node sample, long[] capacity) {
    this.sample = sample;
    this.capacity = capacity;
    gpus = sample.gpus();
    int working = 0;
    boolean alike = true;
    for (Gpu gpu : gpus) {
      DeviceKind device = DeviceKind.of(gpu);
      alike &= devices.isEmpty() || device.equals(devices.get(0));
      devices.add(alike && !devices.isEmpty() ? devices.get(0) : device);
      working +=
          gpu.isHealthy() && gpu.computeMode() != ComputeMode.PROHIBITED && !gpu.isUsedOutside()
              ? 1
              : 0;
    }
    workingDevices = working;
    uniform = alike;

    hash =
        31 * (31 * Arrays.hashCode(capacity) + working)
            + (gpus.isEmpty() ? 0 : devices.get(0).hashCode());
  }

  /** Returns one node of this kind. */
  public Node sample() {
    return sample;
  }

  /** Returns the devices of one node of this kind. Their ids and health say nothing of others. */
  public List<Gpu> gpus() {
    return gpus;
  }

  public DeviceKind device(int device) {
    return devices.get(device);
  }

  /** Returns how many devices can be granted whole when nothing runs on the node. */
  public int workingDevices() {
    return workingDevices;
  }

  /** Returns whether all its devices are of one kind, so that their order does not matter. */
  public boolean isUniform() {
    return uniform;
  }

  public int resourceCount() {
    return capacity.length;
  }

  /** Returns whether an empty node of this kind could hold a replica of a shape. */
  public boolean couldHold(Shape shape) {
    return couldHold(shape, shape.resourceIds);
  }

  /** Does the same, and of host resources counts only some. */
  public boolean couldHold(Shape shape, int[] resourceIds) {
    for (int id : resourceIds) {
      if (shape.amount(id) > (id < capacity.length ? capacity[id] : 0)) {
        return false;
      }
    }
    for (int index = 0; index < shape.claimCount(); index++) {
      GpuClaim claim = shape.claim(index);
      int missing = claim.count();
      for (Gpu gpu : gpus) {
        missing -= DeviceKind.couldServe(gpu, shape, claim) ? 1 : 0;
      }
      if (missing > 0) {
        return false;
      }
    }
    return shape.wholeDevices() <= workingDevices;
  }

  @Override
  public boolean equals(@Nullable Object other) {
    return this == other
        || (other instanceof NodeKind that
            && workingDevices == that.workingDevices
            && Arrays.equals(capacity, that.capacity)
            && devices.equals(that.devices));
  }

  @Override
  public int hashCode() {
    return hash;
  }
}

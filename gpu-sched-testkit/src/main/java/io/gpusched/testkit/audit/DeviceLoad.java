package io.gpusched.testkit.audit;

import io.gpusched.cluster.Gpu;
import io.gpusched.request.GpuClaim;
import io.gpusched.request.Request;
import io.gpusched.workload.Assignment;

/**
 * What is taken of one device.
 *
 * @param wholes 1 if it is taken whole, and more if it is also shared at the same time
 */
public record DeviceLoad(long computeMicros, long memoryBytes, long slots, long wholes) {
  /** One whole device, in thousandths. */
  public static final long WHOLE = 1000;

  /** An idle device. */
  public static final DeviceLoad NONE = new DeviceLoad(0, 0, 0, 0);

  /** Returns what one claim takes of one of its devices. */
  public static DeviceLoad of(GpuClaim claim, Gpu gpu) {
    return new DeviceLoad(
        claim.shareMicros(), claim.memoryBytesOn(gpu), 1, claim.takesAllOf(gpu) ? 1 : 0);
  }

  /** Returns the most that a replica takes of a device at any one time in its life. */
  public static DeviceLoad of(Request request, Assignment assignment, Gpu gpu) {
    DeviceLoad sidecars = NONE;
    DeviceLoad main = NONE;
    DeviceLoad initPeak = NONE;
    for (int i = 0; i < assignment.gpuIdsByClaim().size(); i++) {
      if (assignment.gpuIdsByClaim().get(i).contains(gpu.id())) {
        GpuClaim claim = request.claims().get(i);
        DeviceLoad load = of(claim, gpu);
        switch (claim.stage()) {
          case INIT -> initPeak = initPeak.max(sidecars.plus(load));
          case SIDECAR -> sidecars = sidecars.plus(load);
          case MAIN -> main = main.plus(load);
        }
      }
    }
    return initPeak.max(sidecars.plus(main));
  }

  /** Returns what a queue pays for one replica's load on a device, in thousandths of it. */
  public long chargeMillisOn(Gpu gpu) {
    if (wholes > 0) {
      return gpu.cardShareMillis();
    }
    long size = gpu.memoryBytes().orElse(Long.MAX_VALUE);
    if ((double) memoryBytes / size > computeMicros / 1e6) {
      return millisOf(memoryBytes, size);
    }
    return computeMicros > 0
        ? Math.max(1, computeMicros / 1000)
        : millisOf(slots, gpu.slots().orElse(Gpu.MAX_SLOTS));
  }

  /** Returns both loads together. */
  public DeviceLoad plus(DeviceLoad other) {
    boolean shared = slots > 0 && other.slots > 0;
    return new DeviceLoad(
        computeMicros + other.computeMicros,
        memoryBytes + other.memoryBytes,
        slots + other.slots,
        shared && wholes + other.wholes > 0 ? 2 : wholes + other.wholes);
  }

  private DeviceLoad max(DeviceLoad other) {
    return new DeviceLoad(
        Math.max(computeMicros, other.computeMicros),
        Math.max(memoryBytes, other.memoryBytes),
        Math.max(slots, other.slots),
        Math.max(wholes, other.wholes));
  }

  private static long millisOf(long part, long whole) {
    return part >= whole ? WHOLE : -Math.floorDiv(-part * WHOLE, whole);
  }
}

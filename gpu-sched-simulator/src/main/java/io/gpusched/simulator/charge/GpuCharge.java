package io.gpusched.simulator.charge;

import io.gpusched.cluster.Gpu;
import io.gpusched.request.GpuClaim;
import io.gpusched.request.Request;
import io.gpusched.trace.ClusterTrace;
import io.gpusched.workload.Assignment;
import java.util.List;

/** What a queue pays for its use of one device, in thousandths of that device. */
public final class GpuCharge {
  /** The charge for a whole device. */
  public static final long WHOLE = 1000;

  private record Load(long computeMicros, long memoryBytes, long slots) {
    static final Load NONE = new Load(0, 0, 0);

    static Load of(GpuClaim claim, Gpu gpu) {
      return new Load(
          claim.takesAllOf(gpu) ? GpuClaim.WHOLE_MICROS : claim.shareMicros(),
          claim.memoryBytesOn(gpu),
          1);
    }

    Load plus(Load other) {
      return new Load(
          computeMicros + other.computeMicros,
          memoryBytes + other.memoryBytes,
          slots + other.slots);
    }

    Load max(Load other) {
      return new Load(
          Math.max(computeMicros, other.computeMicros),
          Math.max(memoryBytes, other.memoryBytes),
          Math.max(slots, other.slots));
    }

    long millisOn(Gpu gpu) {
      if (gpu.isPartOfACard()) {
        return gpu.cardShareMillis();
      }
      if (computeMicros == 0 && memoryBytes == 0) {
        return part(slots, gpu.slots().orElse(Gpu.MAX_SLOTS));
      }
      long size = gpu.memoryBytes().orElse(Long.MAX_VALUE);
      return (double) memoryBytes / size <= (double) computeMicros / GpuClaim.WHOLE_MICROS
          ? Math.max(1, computeMicros / 1000)
          : part(memoryBytes, size);
    }
  }

  private GpuCharge() {}

  /** Returns what all the devices of a trace come to. */
  public static long capacityOf(ClusterTrace trace) {
    return trace.nodes().stream().mapToLong(node -> node.capacity().gpuMillis()).sum();
  }

  /** Returns the charge for each device of a claim, if they are like {@code gpu}. */
  public static long millis(GpuClaim claim, Gpu gpu) {
    return Load.of(claim, gpu).millisOn(gpu);
  }

  /** Returns the charge for the most that a replica takes of {@code gpu} at any one time. */
  public static long millis(Request request, Assignment assignment, Gpu gpu) {
    Load sidecars = Load.NONE;
    Load main = Load.NONE;
    Load initPeak = Load.NONE;
    List<List<String>> idsByClaim = assignment.gpuIdsByClaim();
    for (int i = 0; i < idsByClaim.size(); i++) {
      if (idsByClaim.get(i).contains(gpu.id())) {
        GpuClaim claim = request.claims().get(i);
        Load load = Load.of(claim, gpu);
        switch (claim.stage()) {
          case INIT -> initPeak = initPeak.max(sidecars.plus(load));
          case SIDECAR -> sidecars = sidecars.plus(load);
          case MAIN -> main = main.plus(load);
        }
      }
    }
    return initPeak.max(sidecars.plus(main)).millisOn(gpu);
  }

  /** Returns {@code amount} in thousandths of {@code capacity}, rounded up. */
  private static long part(long amount, long capacity) {
    return amount >= capacity ? WHOLE : -Math.floorDiv(-amount * WHOLE, capacity);
  }
}

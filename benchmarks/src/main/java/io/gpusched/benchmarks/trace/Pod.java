package io.gpusched.benchmarks.trace;

import io.gpusched.request.GpuClaim;
import io.gpusched.request.Request;
import io.gpusched.resource.Resources;
import io.gpusched.workload.Workload;
import java.io.Serializable;

/** A request for {@code shareMillis} thousandths of each of {@code gpus} devices. */
public record Pod(String name, long cpuMillis, long memoryMib, int gpus, int shareMillis)
    implements Serializable {
  /** The share that takes a device whole. */
  public static final int WHOLE = 1000;

  /** The GPU asked for, in thousandths of a device. */
  public long gpuMillis() {
    return (long) gpus * shareMillis;
  }

  /** This pod as gpu-sched takes it. Like a host's, it shares no object with any other pod. */
  public Workload.Builder toWorkload() {
    Request.Builder request =
        Request.builder()
            .resources(
                Resources.builder()
                    .amount(Resources.CPU, cpuMillis)
                    .amount(Resources.MEMORY, memoryMib << 20)
                    .build());
    if (gpus == 0 || shareMillis == WHOLE) {
      request.gpus(gpus);
    } else {
      request.claim(GpuClaim.builder().count(gpus).shareMillis(shareMillis).build());
    }
    return Workload.builder(name).replica(request.build());
  }

  /** This pod under another name. */
  public Pod named(String other) {
    return new Pod(other, cpuMillis, memoryMib, gpus, shareMillis);
  }

  Pod roundedUp() {
    return new Pod(name, cpuMillis, memoryMib, gpus, gpus == 0 ? 0 : WHOLE);
  }
}

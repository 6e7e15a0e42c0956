package io.gpusched.placement;

import io.gpusched.cluster.Gpu;
import io.gpusched.cluster.GpuUsage;
import io.gpusched.request.Request;
import io.gpusched.workload.Allocation;
import io.gpusched.workload.AllocationId;
import io.gpusched.workload.Workload;
import java.util.List;
import java.util.Optional;

/**
 * Places work on free room, with no scheduler and no victims. No answer depends on an earlier call,
 * and it is thread-safe if its policies are. Only the library implements this interface.
 */
public interface Placer {
  /**
   * Returns where the workload can start now, or why it cannot. The first call on a snapshot reads
   * all of it. Later ones on it, or on {@code snapshot.with(plan)}, reuse that work. An exception
   * from a policy, filter or fit test passes through.
   */
  Plan place(ClusterSnapshot snapshot, Workload workload);

  /**
   * Returns an elastic allocation with as many more replicas as the free room holds, which may be
   * none. Whether other work waits for that room is for the host to say.
   *
   * @throws IllegalArgumentException if no such allocation runs
   */
  Allocation grow(ClusterSnapshot snapshot, AllocationId id);

  /**
   * Returns the devices for a request's claims, by index, or empty if they do not fit. The
   * request's other resources are not tested.
   *
   * @param gpus the devices of one node
   */
  Optional<List<Gpu>> chooseGpus(List<GpuUsage> gpus, Request request);
}

package io.gpusched.policy;

import io.gpusched.cluster.GpuUsage;
import io.gpusched.request.GpuClaim;

/**
 * A device on which a claim fits, as it is before the replica is put there. Valid only during the
 * call that it is passed to. Only the library implements this interface.
 */
public interface DeviceCandidate {
  /** Returns the device, with what is taken of it. */
  GpuUsage usage();

  /** Returns the claim to be served. */
  GpuClaim claim();

  /** Returns the device's node, with the request and its workload. */
  NodeCandidate node();
}

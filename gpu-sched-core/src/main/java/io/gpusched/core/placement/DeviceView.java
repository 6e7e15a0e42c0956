package io.gpusched.core.placement;

import io.gpusched.cluster.GpuUsage;
import io.gpusched.policy.DeviceCandidate;
import io.gpusched.request.GpuClaim;

/** A device as a user's policy sees it. */
record DeviceView(NodeView node, int device, int claimIndex) implements DeviceCandidate {
  @Override
  public GpuUsage usage() {
    return node.usage(device);
  }

  @Override
  public GpuClaim claim() {
    return node.shape().claim(claimIndex);
  }
}

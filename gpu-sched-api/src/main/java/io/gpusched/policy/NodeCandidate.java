package io.gpusched.policy;

import io.gpusched.cluster.GpuUsage;
import io.gpusched.cluster.Node;
import io.gpusched.request.Request;
import io.gpusched.resource.Resources;
import java.util.List;
import java.util.Map;

/**
 * A node on which a replica fits, as it is before the replica is put there. Valid only during the
 * call that it is passed to. Only the library implements this interface.
 */
public interface NodeCandidate {
  /** Returns the node. */
  Node node();

  /**
   * Returns what is neither granted nor reserved. {@code gpu} sums the free part of each device.
   */
  Resources free();

  /** Returns each device with what is taken of it, by index. */
  List<GpuUsage> gpus();

  /** Returns what the replica needs. */
  Request request();

  /** Returns the id of the replica's workload. */
  String workloadId();

  /** Returns the labels of the replica's workload. */
  Map<String, String> workloadLabels();

  /** Returns how many replicas of the same workload have already been put on this node. */
  int replicasHere();
}

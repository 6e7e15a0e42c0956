package io.gpusched.kubernetes.model;

import io.gpusched.cluster.Node;
import io.gpusched.workload.Assignment;

/**
 * Where a pod is, as the cluster records it.
 *
 * @param devices HAMi's device list, or "" where the kubelet chooses the devices
 */
public record Placement(String node, String devices) {
  /** Returns how the cluster is to record one of the library's assignments. */
  public static Placement of(PodResources pod, Assignment assignment, Node node) {
    return new Placement(node.name(), Hami.deviceList(pod, assignment, node));
  }
}

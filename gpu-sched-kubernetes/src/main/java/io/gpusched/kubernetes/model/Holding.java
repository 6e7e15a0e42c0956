package io.gpusched.kubernetes.model;

import io.gpusched.cluster.Node;
import io.gpusched.request.Request;
import io.gpusched.workload.Assignment;
import org.jspecify.annotations.Nullable;

/** What a placed pod takes and where, in the library's terms. */
public record Holding(Request request, Assignment assignment) {
  /**
   * Returns what a pod holds. Without a device list that can be believed, it holds what it asks
   * for, on devices that are left open.
   *
   * @param node the pod's node, or null if it is not known
   */
  public static Holding of(
      PodResources pod, Placement placement, @Nullable Node node, int replica) {
    Holding asked = new Holding(pod.request(), Assignment.of(replica, placement.node()));
    if (node == null || !Nodes.runsHami(node) || placement.devices().isEmpty()) {
      return asked;
    }
    try {
      Holding listed = Hami.holding(pod, placement, replica);
      return listed.request.claims().isEmpty() ? asked : listed;
    } catch (IllegalArgumentException unreadable) {
      return asked;
    }
  }
}

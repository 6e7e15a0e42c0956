package io.gpusched.kubernetes.model;

import io.gpusched.cluster.Node;
import io.gpusched.request.Request;
import io.gpusched.workload.Assignment;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** What a placed pod takes and where, in the library's terms. */
public record Holding(Request request, List<List<String>> gpuIdsByClaim) {
  /**
   * Returns what a pod holds. Without a device list that can be believed, it holds what it asks
   * for.
   *
   * @param node the pod's node, or null if it is not known
   */
  public static Holding of(
      PodResources pod, Holding asked, Placement placement, @Nullable Node node) {
    if (node == null || !Nodes.runsHami(node) || placement.devices().isEmpty()) {
      return asked;
    }
    try {
      Holding listed = Hami.holding(pod, placement);
      return listed.request.claims().isEmpty() ? asked : listed;
    } catch (IllegalArgumentException unreadable) {
      return asked;
    }
  }

  /** Returns a request on devices that are left open. */
  public static Holding of(Request request) {
    return new Holding(request, List.of());
  }

  public Assignment on(String node, int replica) {
    Assignment.Builder assignment = Assignment.builder(replica, node);
    gpuIdsByClaim.forEach(assignment::claim);
    return assignment.build();
  }
}

package io.gpusched.examples.policy;

import io.gpusched.cluster.Node;
import io.gpusched.policy.NodeCandidate;
import io.gpusched.policy.NodePolicy;
import java.util.Map;

/**
 * Prefers a node that has the workload's dataset cached, and among equals the one that the work
 * fills best. A policy only ranks, so work still goes to a cold node when the warm ones are full.
 */
final class WarmCachePolicy implements NodePolicy {
  /** The label that names the dataset which a workload reads, or which a node has cached. */
  static final String DATASET = "dataset";

  @Override
  public double scoreNode(NodeCandidate candidate) {
    // From 0 to 1, so that it only breaks ties.
    double fullness = 1000.0 / (1000 + candidate.free().gpuMillis());
    return (isWarm(candidate.node(), candidate.workloadLabels()) ? 2 : 0) + fullness;
  }

  static boolean isWarm(Node node, Map<String, String> workloadLabels) {
    String wanted = workloadLabels.get(DATASET);
    return wanted != null && wanted.equals(node.labels().get(DATASET));
  }
}

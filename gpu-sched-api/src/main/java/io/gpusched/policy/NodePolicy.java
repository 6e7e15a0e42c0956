package io.gpusched.policy;

/**
 * Ranks the nodes on which a replica fits. A policy only ranks: it cannot refuse a node, or accept
 * one that does not fit. It must give the same answer for the same candidate, and must not call
 * back into the scheduler.
 */
@FunctionalInterface
public interface NodePolicy {
  /**
   * Returns a score, never NaN. The highest wins, and a tie goes to the node that was added first.
   */
  double scoreNode(NodeCandidate candidate);
}

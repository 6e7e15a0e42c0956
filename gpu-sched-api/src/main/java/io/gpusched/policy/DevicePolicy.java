package io.gpusched.policy;

/**
 * Ranks the devices of a node on which a claim fits. A policy only ranks. It must give the same
 * answer for the same candidate, and must not call back into the scheduler.
 */
@FunctionalInterface
public interface DevicePolicy {
  /** Returns a score, never NaN. The highest wins, and a tie goes to the lowest index. */
  double scoreDevice(DeviceCandidate candidate);
}

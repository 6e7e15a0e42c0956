package io.gpusched.benchmarks.placement;

import io.gpusched.core.Policies;
import io.gpusched.policy.Policy;

/** The policies that are measured. */
enum Subject {
  LEAST_FRAGMENTATION("leastFragmentation", "least-fragmentation"),
  PACKED("packed", "packed");

  final String key;
  final String label;

  Subject(String key, String label) {
    this.key = key;
    this.label = label;
  }

  Policy policy() {
    return Policies.named(label);
  }
}

package io.gpusched.benchmarks.backlog;

import java.util.Locale;

/** The two sizes of cluster and backlog that are compared. */
enum Size {
  SMALL(1000, 2000),
  LARGE(10_000, 100_000);

  final int nodes;
  final int waiters;

  Size(int nodes, int waiters) {
    this.nodes = nodes;
    this.waiters = waiters;
  }

  String label() {
    return String.format(Locale.ROOT, "%,d nodes, %,d waiters", nodes, waiters);
  }
}

package io.gpusched.io.slurm;

import java.util.Arrays;
import java.util.Comparator;
import java.util.stream.IntStream;
import java.util.List;

/** Divides a job's total among its nodes, since sacct does not record what it had on each. */
final class Spread {
  private Spread() {}

  /**
   * Returns parts that are as even as the sizes of the nodes allow. They add up to the total unless
   * the nodes are too small for it.
   */
  static long[] over(long total, long[] sizes) {
    long[] parts = new long[sizes.length];
    List<Integer> smallestFirst =
        IntStream.range(0, sizes.length).boxed().sorted(Comparator.comparingLong(i -> sizes[i])).toList();
    long left = total;
    int nodesLeft = sizes.length;
    for (int node : smallestFirst) {
      parts[node] = Math.min(sizes[node], left / nodesLeft--);
      left -= parts[node];
    }
    return parts;
  }

  static long[] evenly(long total, int nodes) {
    long[] unbounded = new long[nodes];
    Arrays.fill(unbounded, Long.MAX_VALUE);
    return over(total, unbounded);
  }
}

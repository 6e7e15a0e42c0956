package io.gpusched.io.check;

import io.gpusched.cluster.Node;
import io.gpusched.io.text.Names;

/** Adds up the nodes of one file, and refuses the first that passes a limit. */
public final class ClusterSize {
  /** The most nodes in a file. */
  public static final int MAX_NODES = 200_000;

  /** The most workloads, or pods, in a file. */
  public static final int MAX_WORKLOADS = 2_000_000;

  private static final int MAX_GPUS = 1_000_000;

  private int nodes;
  private int gpus;
  private long cpuMillis;
  private long memoryBytes;

  /** Returns the node, or throws IllegalArgumentException if it makes the cluster too large. */
  public Node count(Node node) {
    gpus += node.gpus().size();
    cpuMillis += node.resources().cpuMillis();
    memoryBytes += node.resources().memoryBytes();
    require(++nodes <= MAX_NODES, node, "past the limit of 200,000 nodes");
    require(gpus <= MAX_GPUS, node, "past the limit of 1,000,000 GPUs");
    require(
        cpuMillis >= 0 && memoryBytes >= 0, node, "past the cpu or memory that 64 bits can hold");
    return node;
  }

  private static void require(boolean holds, Node node, String where) {
    if (!holds) {
      throw new IllegalArgumentException(Names.quote(node.name()) + " takes the cluster " + where);
    }
  }
}

package io.gpusched.testkit;

import io.gpusched.cluster.Gpu;
import io.gpusched.cluster.Node;
import java.util.List;
import java.util.stream.IntStream;

/**
 * Nodes for tests. Each has 16 cores and 128 GiB of host memory for every GPU, or for one if none.
 */
public final class Clusters {
  /** The label that {@link #racks} gives each node. */
  public static final String RACK = "rack";

  private static final int MAX_COUNT = 1_000_000;
  private static final long CORES_PER_GPU = 16;
  private static final long GIB_PER_GPU = 128;

  private Clusters() {}

  /** Returns a node with {@code gpus} copies of {@code gpu}, with ids from "0". */
  public static Node node(String name, int gpus, Gpu gpu) {
    int size = Math.max(1, gpus);
    return Node.builder(name)
        .gpus(gpus, gpu)
        .cpu(Long.toString(CORES_PER_GPU * size))
        .memory(GIB_PER_GPU * size + "Gi")
        .build();
  }

  /** Returns equal nodes named {@code n1}, {@code n2} and so on. */
  public static List<Node> of(int nodes, int gpusPerNode, Gpu gpu) {
    return IntStream.rangeClosed(1, count("nodes", nodes))
        .mapToObj(number -> node("n" + number, gpusPerNode, gpu))
        .toList();
  }

  /**
   * Returns equal nodes named {@code r1-n1}, {@code r1-n2} and so on, whose label {@link #RACK} is
   * {@code r1}, {@code r2} and so on.
   */
  public static List<Node> racks(int racks, int nodesPerRack, int gpusPerNode, Gpu gpu) {
    List<Node> pattern = of(nodesPerRack, gpusPerNode, gpu);
    return IntStream.rangeClosed(1, count("racks", racks))
        .mapToObj(number -> "r" + number)
        .flatMap(
            rack ->
                pattern.stream()
                    .map(n -> n.toBuilder().name(rack + "-" + n.name()).label(RACK, rack).build()))
        .toList();
  }

  private static int count(String field, int value) {
    if (value < 1 || value > MAX_COUNT) {
      throw new IllegalArgumentException(
          field + " must be from 1 to " + MAX_COUNT + ", but is " + value);
    }
    return value;
  }
}

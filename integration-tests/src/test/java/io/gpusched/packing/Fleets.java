package io.gpusched.packing;

import io.gpusched.cluster.Node;
import java.util.List;
import java.util.stream.IntStream;

/** Clusters to pack. */
final class Fleets {
  private Fleets() {}

  /** 512 GPUs, on nodes that are all alike. */
  static List<Node> uniform() {
    return IntStream.range(0, 64).mapToObj(Fleets::large).toList();
  }

  /** 560 GPUs of three models, with from 8 to 32 cores for each. */
  static List<Node> mixed() {
    return IntStream.range(0, 120)
        .mapToObj(
            i ->
                switch (i % 3) {
                  case 0 -> large(i);
                  case 1 -> node(i, "32", "256Gi").gpus(4, "A100", "40Gi").build();
                  default -> node(i, "64", "256Gi").gpus(2, "T4", "16Gi").build();
                })
        .toList();
  }

  private static Node large(int i) {
    return node(i, "96", "768Gi").gpus(8, "H100", "80Gi").build();
  }

  private static Node.Builder node(int i, String cpu, String memory) {
    return Node.builder("n" + i).cpu(cpu).memory(memory);
  }
}

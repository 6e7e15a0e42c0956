package io.gpusched.core.fragmentation;

import io.gpusched.cluster.ComputeMode;
import io.gpusched.cluster.Gpu;
import io.gpusched.cluster.Node;
import io.gpusched.request.GpuClaim;
import io.gpusched.request.Request;
import io.gpusched.workload.Constraints;
import io.gpusched.workload.Workload;
import java.util.Random;

/**
 * Nodes and workloads of every sort, from few enough values that equal states and ties are common.
 */
final class RandomCluster {
  private final Random random;
  private int workloads;

  RandomCluster(Random random) {
    this.random = random;
  }

  Node node(String name) {
    Node.Builder node =
        Node.builder(name)
            .cpu(oneOf("16", "32"))
            .memory(oneOf("64Gi", "64Gi", "128Gi"))
            .label("rack", oneOf("a", "b", "c"))
            .cordoned(oneIn(12));
    if (oneIn(5)) {
      node.resource("rdma/hca", "2");
    }
    Gpu usual = gpu();
    boolean linked = oneIn(3);
    for (int index = oneOf(0, 1, 2, 4, 4) - 1; index >= 0; index--) {
      Gpu.Builder gpu = (oneIn(12) ? gpu() : usual).toBuilder().id("gpu" + index).index(index);
      if (linked) {
        gpu.linkGroup("link" + index / 2);
      }
      if (oneIn(15)) {
        gpu.outsideMemoryBytes(oneOf(0L, 6L << 30)).outsideProcesses(1);
      }
      node.putGpu(gpu.healthy(!oneIn(15)).build());
    }
    return node.build();
  }

  Workload workload() {
    Request.Builder request = Request.builder();
    if (!oneIn(5)) {
      request
          .cpu(oneIn(10) ? random.nextInt(9000) + "m" : oneOf("2", "8"))
          .memory(oneOf("8Gi", "32Gi"));
    }
    if (oneIn(10)) {
      request.resource("rdma/hca", "1");
    }
    for (int claims = oneOf(0, 1, 1, 1, 1, 1, 2); claims > 0; claims--) {
      request.claim(claim());
    }
    Constraints.Builder constraints = Constraints.builder().multiProcess(oneIn(10));
    if (oneIn(6)) {
      constraints.gpuModels(oneOf("small", "large"));
    }
    if (oneIn(6)) {
      constraints.nodeLabel("rack", oneOf("a", "b"));
    }
    if (oneIn(6)) {
      constraints.group("apart").maxPerNode(1);
    }
    return Workload.builder("w" + workloads++)
        .replicas(oneOf(1, 1, 1, 3), request.build())
        .constraints(constraints.build())
        .build();
  }

  private Gpu gpu() {
    Gpu.Builder gpu = Gpu.builder("0", 0);
    return switch (random.nextInt(8)) {
      case 0 -> gpu.build();
      case 1 -> gpu.model("small").memory("16Gi").slots(2).build();
      case 2 ->
          gpu.model("small").memory("16Gi").computeMode(ComputeMode.EXCLUSIVE_PROCESS).build();
      case 3, 4 -> gpu.model("small").memory("16Gi").build();
      default -> gpu.model("large").memory("40Gi").build();
    };
  }

  private GpuClaim claim() {
    GpuClaim claim =
        switch (random.nextInt(7)) {
          case 0, 1 -> GpuClaim.whole(1);
          case 2 -> GpuClaim.memory(oneOf("4Gi", "20Gi"));
          case 3 -> GpuClaim.slot();
          case 4 -> GpuClaim.builder().share(0.5).memory("1Gi").build();
          default -> GpuClaim.share(oneOf(0.125, 0.25, 0.5, 0.7, 1.0));
        };
    return claim.toBuilder()
        .count(oneOf(1, 1, 1, 2, 4))
        .stage(oneIn(8) ? GpuClaim.Stage.INIT : GpuClaim.Stage.MAIN)
        .build();
  }

  private boolean oneIn(int times) {
    return random.nextInt(times) == 0;
  }

  @SafeVarargs
  private <T> T oneOf(T... values) {
    return values[random.nextInt(values.length)];
  }
}

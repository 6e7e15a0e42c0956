package io.gpusched.benchmarks.trace;

import io.gpusched.cluster.Gpu;
import io.gpusched.cluster.Node;
import java.io.Serializable;

/** A node whose GPUs are all of one model. */
public record Machine(String name, long cpuMillis, long memoryMib, int gpus, String model)
    implements Serializable {
  /** This machine as gpu-sched takes it. */
  public Node toNode() {
    return Node.builder(name)
        .cpu(cpuMillis + "m")
        .memory(memoryMib + "Mi")
        .gpus(gpus, Gpu.builder("0", 0).model(model).build())
        .build();
  }

  /** This machine under another name. */
  public Machine named(String other) {
    return new Machine(other, cpuMillis, memoryMib, gpus, model);
  }
}

package io.gpusched.testkit;

import io.gpusched.cluster.Gpu;
import io.gpusched.cluster.Node;

/**
 * Well-known GPUs with their nominal memory, each healthy, idle and with id "0". Pass one to {@link
 * Node.Builder#gpus(int, Gpu)} or {@link Clusters}, or change it with {@link Gpu#toBuilder()}.
 */
public final class Gpus {
  private Gpus() {}

  /** Returns an NVIDIA {@code T4} of 16 GiB. */
  public static Gpu t4() {
    return model("T4", "16Gi").build();
  }

  /** Returns an NVIDIA {@code L40S} of 48 GiB. */
  public static Gpu l40s() {
    return model("L40S", "48Gi").build();
  }

  /** Returns an NVIDIA {@code A100} of 40 GiB, in the link group {@code nvlink}. */
  public static Gpu a100() {
    return linked("A100", "40Gi");
  }

  /** Returns an NVIDIA {@code H100} of 80 GiB, in the link group {@code nvlink}. */
  public static Gpu h100() {
    return linked("H100", "80Gi");
  }

  /** Returns an NVIDIA {@code B200} of 180 GiB, in the link group {@code nvlink}. */
  public static Gpu b200() {
    return linked("B200", "180Gi");
  }

  /**
   * Returns one of the two 6 GiB GPUs on an Intel {@code Flex 140} card, with two sharing slots.
   */
  public static Gpu flex140() {
    return model("Flex 140", "6Gi").vendor("intel").slots(2).build();
  }

  private static Gpu linked(String model, String memory) {
    return model(model, memory).linkGroup("nvlink").build();
  }

  private static Gpu.Builder model(String model, String memory) {
    return Gpu.builder("0", 0).model(model).memory(memory);
  }
}

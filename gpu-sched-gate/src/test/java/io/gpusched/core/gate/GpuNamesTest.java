package io.gpusched.core.gate;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.gpusched.cluster.Gpu;
import io.gpusched.gate.GateClient;
import io.gpusched.gate.GateException;
import io.gpusched.gate.GpuGate;
import io.gpusched.gate.Permit;
import java.util.List;
import java.util.UUID;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** An index and a UUID of one GPU are one gate, or the second is refused. */
class GpuNamesTest extends SharedGateScene {
  private static final String UUID = "GPU-0a1b2c3d-0000-1111-2222-333344445555";
  private static final Gpu GPU = Gpu.builder(UUID, 0).build();

  @ParameterizedTest
  @ValueSource(strings = {"0", UUID})
  void oneWhoKnowsBothNamesMeetsEitherWhoeverCameFirst(String name) throws Exception {
    try (GpuGate named = GpuGates.shared(directory, name);
        GpuGate known = GpuGates.shared(directory, GPU)) {
      for (List<GpuGate> order : List.of(List.of(named, known), List.of(known, named))) {
        try (GateClient high = order.get(0).client("high").priority(1).open();
            Permit busy = high.acquire();
            GateClient low = order.get(1).client("low").open()) {
          assertThat(low.tryAcquire()).isEmpty();
        }
      }
    }
  }

  @ParameterizedTest
  @CsvSource({"0, " + UUID, UUID + ", 0"})
  void aSecondNameThatNobodyCanMatchIsRefusedWhileTheFirstIsInUse(String first, String second) {
    try (GpuGate one = GpuGates.shared(directory, first);
        GpuGate other = GpuGates.shared(directory, second)) {
      GateClient client = one.client("first").open();

      assertThatThrownBy(() -> other.client("second").open())
          .isInstanceOf(GateException.class)
          .hasMessageContainingAll("GPU " + first, "GPU " + second, "may be the same device");

      client.close();
      assertThat(other.client("second").open().tryAcquire()).isPresent();
    }
  }

  @Test
  void anotherIndexIsAnotherGpu() throws Exception {
    try (GpuGate known = GpuGates.shared(directory, GPU);
        GpuGate other = GpuGates.shared(directory, "1")) {
      known.client("high").priority(1).open().acquire();

      assertThat(other.client("low").open().tryAcquire()).isPresent();
    }
  }

  @Test
  void anIndexThatIsCountedInAnotherWayIsNotTrusted() throws Exception {
    List<String> filtered = List.of("env", "CUDA_VISIBLE_DEVICES=3");
    try (ChildJvm server = new ChildJvm(filtered, Puppet.class, directory.toString());
        GpuGate other = GpuGates.shared(directory, Gpu.builder(UUID, 3).build())) {
      server.obey("open server 1");

      assertThatThrownBy(() -> other.client("job").open())
          .hasMessageContaining("may be the same device");
    }
  }
}

package io.gpusched.core.ranking;

import static org.assertj.core.api.Assertions.assertThat;

import io.gpusched.cluster.Gpu;
import io.gpusched.cluster.Node;
import io.gpusched.core.ledger.Ledger;
import io.gpusched.core.ledger.NodeState;
import io.gpusched.request.GpuClaim;
import io.gpusched.request.Request;
import io.gpusched.workload.Allocation;
import io.gpusched.workload.Workload;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class FullnessTest {
  private final Ledger ledger = new Ledger();

  private NodeState loaded(Node.Builder node, Request request) {
    NodeState state = ledger.putNode(node.build());
    ledger.guessDevices(
        List.of(
            ledger.restore(
                Allocation.of(
                    Workload.of("on-" + state.name(), request), state.name(), Instant.EPOCH))));
    return state;
  }

  private static Node.Builder node(String name) {
    return Node.builder(name).cpu("8").memory("8Gi").gpus(2, "T4", "16Gi");
  }

  private static Request request(double share, String cpu, String memory) {
    return Request.builder().claim(GpuClaim.share(share)).cpu(cpu).memory(memory).build();
  }

  @Test
  void aDeviceIsAsFullAsItsFullestPart() {
    Gpu gpu = Gpu.builder("0", 0).memory("16Gi").slots(10).build();
    Map.of(
            GpuClaim.builder().share(0.3).memory("1Gi").build(),
            300_000L,
            GpuClaim.memory("4Gi"),
            250_000L,
            GpuClaim.slot(),
            100_000L,
            GpuClaim.whole(1),
            Fullness.FULL)
        .forEach(
            (claim, fullness) -> {
              NodeState node = loaded(Node.builder("n" + fullness).putGpu(gpu), Request.of(claim));
              assertThat(Fullness.ofDevice(node, 0)).isEqualTo(fullness);
              assertThat(Fullness.ofDeviceWith(node, 0, claim))
                  .isEqualTo(Math.min(Fullness.FULL, 2 * fullness));
            });
  }

  @Test
  void theLastSlotFillsADeviceAndOneOfUnlimitedSlotsCountsAThousandth() {
    Request slot = Request.of(GpuClaim.slot());
    NodeState few = loaded(Node.builder("few").putGpu(Gpu.builder("0", 0).slots(2).build()), slot);
    assertThat(Fullness.ofDeviceWith(few, 0, GpuClaim.slot())).isEqualTo(Fullness.FULL);
    assertThat(Fullness.ofDevice(loaded(node("many"), slot), 0)).isEqualTo(1000);
  }

  @Test
  void nodesAreOrderedByGpusThenCoresThenMemory() {
    List<Request> ascending =
        List.of(
            request(0.1, "0", "0"),
            request(0.1, "0", "1Gi"),
            request(0.1, "0", "8Gi"),
            request(0.1, "10m", "0"),
            request(0.1, "8", "8Gi"),
            request(0.101, "0", "0"));
    assertThat(
            IntStream.range(0, ascending.size())
                .mapToObj(n -> Fullness.ofNode(loaded(node("n" + n), ascending.get(n)), true))
                .toList())
        .isSorted()
        .doesNotHaveDuplicates();
  }

  @Test
  void nodesOfAnySizeAreComparedByThePartThatIsUsed() {
    assertThat(Fullness.ofNode(loaded(Node.builder("small").gpus(2), Request.gpus(1)), true))
        .isEqualTo(Fullness.ofNode(loaded(Node.builder("large").gpus(8), Request.gpus(4)), true));
  }

  @Test
  void aNodeWithoutGpusCountsAsFullOfThemOrAsEmpty() {
    NodeState plain = ledger.putNode(Node.builder("plain").build());
    assertThat(Fullness.ofNode(plain, true))
        .isEqualTo(Fullness.ofNode(loaded(Node.builder("full").gpus(1), Request.gpus(1)), true));
    assertThat(Fullness.ofNode(plain, false)).isZero();
  }
}

package io.gpusched.core.ranking;

import static org.assertj.core.api.Assertions.assertThat;

import io.gpusched.cluster.Node;
import io.gpusched.core.ledger.Fit;
import io.gpusched.core.ledger.Ledger;
import io.gpusched.core.ledger.Shape;
import io.gpusched.request.GpuClaim;
import io.gpusched.request.Request;
import io.gpusched.workload.Constraints;
import io.gpusched.workload.Workload;
import java.util.ArrayList;
import java.util.List;
import java.util.function.IntFunction;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

/** The index finds its node with few fit tests. That it finds the right one is tested elsewhere. */
class FixedOrderTest {
  private static final int NODES = 200;

  private final Ledger ledger = new Ledger();
  private final Ranking firstFit = FixedOrder.firstFit(new NodeIndex(ledger.nodes()));
  private final List<String> tested = new ArrayList<>();

  private void fill(IntFunction<Node.Builder> nodes) {
    IntStream.range(0, NODES).forEach(n -> ledger.putNode(nodes.apply(n).name("n" + n).build()));
  }

  private static Node.Builder node(int gpus, String model, String gpuMemory) {
    return Node.builder("n").cpu("8").memory("8Gi").gpus(gpus, model, gpuMemory);
  }

  private List<String> testedFor(Request request, Constraints.Builder constraints) {
    tested.clear();
    Workload workload =
        Workload.builder("w").replica(request).constraints(constraints.build()).build();
    Shape shape = ledger.demands().open(workload).shape(0);
    firstFit.best(shape, node -> tested.add(node.name()) && Fit.hasRoom(node, shape));
    return tested;
  }

  @Test
  void nodesThatLackGpusCoresOrMemoryAreNotTested() {
    List<Node.Builder> lacking =
        List.of(
            node(1, "T4", "16Gi"),
            node(2, "T4", "16Gi").cpu("7"),
            node(2, "T4", "16Gi").memory("7Gi"));
    fill(n -> n == 150 ? node(2, "T4", "16Gi") : lacking.get(n % 3));
    Request request = Request.builder().gpus(2).cpu("8").memory("8Gi").build();
    assertThat(testedFor(request, Constraints.builder())).containsExactly("n150");
  }

  @Test
  void nodesThatHaveNoDeviceOpenAreNotTested() {
    fill(n -> node(n == 150 ? 1 : 0, "T4", "16Gi"));
    assertThat(testedFor(Request.of(GpuClaim.slot()), Constraints.builder()))
        .containsExactly("n150");
  }

  @Test
  void nodesWhoseDevicesAreTooSmallOrOfAnotherModelAreNotTested() {
    fill(n -> n == 150 ? node(1, "H100", "80Gi") : node(1, "T4", "16Gi"));
    assertThat(testedFor(Request.of(GpuClaim.memory("40Gi")), Constraints.builder()))
        .containsExactly("n150");
    assertThat(testedFor(Request.gpus(1), Constraints.builder().gpuModels("H100")))
        .containsExactly("n150");
  }

  @Test
  void ofEqualNodesThatTurnOutToLackRoomOnlyOneIsTested() {
    fill(n -> node(1, "T4", "16Gi"));
    Request foreign = Request.of(GpuClaim.builder().whole(true).vendor("amd").build());
    assertThat(testedFor(foreign, Constraints.builder())).containsExactly("n0");
  }
}

package io.gpusched.core.fragmentation;

import static io.gpusched.core.fragmentation.Bench.gpusAndCores;
import static io.gpusched.core.fragmentation.Bench.node;
import static org.assertj.core.api.Assertions.assertThat;

import io.gpusched.cluster.Gpu;
import io.gpusched.cluster.Node;
import io.gpusched.core.ledger.AllocationState;
import io.gpusched.core.ledger.NodeKind;
import io.gpusched.core.ledger.NodeState;
import io.gpusched.core.ledger.ResourceIds;
import io.gpusched.core.ledger.Shape;
import io.gpusched.request.GpuClaim;
import io.gpusched.request.Request;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** Nodes in the same state are ranked once, and a request looks only at what is new to it. */
class NodeClassesTest {
  private final Bench bench = new Bench();
  private final NodeClasses index = new NodeClasses(bench.ledger.nodes());

  private static Request share(double share) {
    return Request.of(GpuClaim.share(share));
  }

  private int classCount() {
    index.catchUp();
    return index.size();
  }

  private List<String> newSince(long moment, Request request) {
    index.catchUp();
    List<String> names = new ArrayList<>();
    index.visitNew(
        bench.shape(request).room(), moment, room -> names.add(room.first().node().name()));
    return names;
  }

  @Test
  void equalDevicesMayBeLoadedInAnyOrder() {
    bench.add(node("a", 3));
    bench.add(node("b", 3));
    assertThat(classCount()).isEqualTo(1);
    Request memory = Request.of(GpuClaim.memory("4Gi"));
    bench.start(share(0.5), "a", "0");
    bench.start(memory, "a", "1");
    bench.start(Request.of(GpuClaim.slot()), "a", "2");
    assertThat(classCount()).isEqualTo(2);
    bench.start(share(0.5), "b", "2");
    bench.start(memory, "b", "0");
    bench.start(Request.of(GpuClaim.slot()), "b", "1");
    assertThat(classCount()).isEqualTo(1);
  }

  @Test
  void nodesDifferInClassByAnyOneThingThatIsFree() {
    List<Request> loads =
        List.of(
            Request.of(GpuClaim.slot()),
            Request.of(GpuClaim.memory("4Gi")),
            Request.of(GpuClaim.builder().share(0.1).memory("8Gi").build()),
            Request.of(GpuClaim.memory("8Gi")),
            Request.of(GpuClaim.slot()).toBuilder().cpu("1").build());
    for (int n = 0; n < loads.size(); n++) {
      bench.add(node("n" + n, 2).cpu("8"));
      bench.start(loads.get(n), "n" + n, "1");
    }
    bench.add(node("empty", 2).cpu("8"));
    assertThat(classCount()).isEqualTo(loads.size() + 1);
  }

  @Test
  void nodesDifferInKindByTheirResourcesDevicesAndHealth() {
    Gpu gpu = Gpu.builder("0", 0).build();
    List<NodeKind> kinds =
        Stream.of(
                Node.builder("plain").putGpu(gpu),
                Node.builder("cores").putGpu(gpu).cpu("1"),
                Node.builder("model").putGpu(gpu.toBuilder().model("T4").build()),
                Node.builder("failed").putGpu(gpu.toBuilder().healthy(false).build()),
                Node.builder("twin").putGpu(gpu))
            .map(node -> bench.add(node).kind())
            .toList();
    assertThat(kinds.stream().map(kinds.get(0)::equals))
        .containsExactly(true, false, false, false, true);
    assertThat(kinds.stream().map(NodeKind::workingDevices)).containsExactly(1, 1, 1, 0, 1);
  }

  @Test
  void aKindOfNodeCouldHoldWhatAnEmptyOneHasTheCoresAndWorkingDevicesFor() {
    Node.Builder node = node("n", 4).cpu("16").putGpu(Gpu.builder("3", 3).healthy(false).build());
    NodeKind kind = bench.add(node).kind();
    Shape adapter = bench.shape(Request.builder().resource("hca", "1").build());
    assertThat(
            Stream.of(
                    bench.shape(gpusAndCores(3, 16)),
                    bench.shape(gpusAndCores(3, 17)),
                    bench.shape(Request.gpus(4)),
                    bench.shape(Request.gpus(1), "H100"),
                    bench.shape(Request.of(GpuClaim.memory("40Gi"))),
                    adapter)
                .map(shape -> kind.couldHold(shape, new int[] {ResourceIds.CPU, 3})))
        .containsExactly(true, false, false, false, true, false);
    assertThat(kind.isUniform()).isFalse();
  }

  @Test
  void onlyUnusedGpusBesideBusyOnesAreLoose() {
    bench.add(node("empty", 4));
    bench.add(node("open", 4));
    bench.start(share(0.5), "open", "0");
    index.catchUp();
    assertThat(index.devices()).isEqualTo(8);
    assertThat(index.looseDevices()).isEqualTo(3);
  }

  @Test
  void aRequestPassesOverClassesThatAreTooFullForIt() {
    bench.add(node("n", 2).cpu("8").memory("8Gi"));
    bench.start(Request.gpus(1), "n", "0");
    bench.start(share(0.45), "n", "1");
    assertThat(newSince(0, share(0.55).toBuilder().cpu("8").memory("8Gi").build()))
        .containsExactly("n");
    for (Request request :
        List.of(
            share(0.56),
            Request.gpus(1),
            gpusAndCores(0, 9),
            Request.builder().memory("9Gi").build())) {
      assertThat(newSince(0, request)).isEmpty();
    }
  }

  @Test
  void aClassIsNewOnlyWhenItAppearsOrGainsAnEarlierNode() {
    Stream.of("a", "b", "c").forEach(name -> bench.add(node(name, 2)));
    AllocationState first = bench.start(Request.gpus(1), "a", "0");
    assertThat(newSince(0, Request.gpus(1))).containsExactlyInAnyOrder("a", "b");
    long moment = index.moment();
    bench.start(Request.gpus(1), "c", "0");
    assertThat(newSince(moment, Request.gpus(1))).isEmpty();
    bench.ledger.release(first, Instant.EPOCH);
    assertThat(newSince(moment, Request.gpus(1))).containsExactly("a");
  }

  @Test
  void theBestOfManyDifferentNodesIsFoundByTestingOnlyThatOne() {
    List<Integer> sizes = new ArrayList<>(IntStream.rangeClosed(2, 60).boxed().toList());
    Collections.shuffle(sizes, new Random(1));
    sizes.forEach(size -> bench.add(node("n" + size, size)));
    LeastFragmentation policy = bench.policy();
    Shape shape = bench.shape(Request.gpus(1));
    for (int best = 2; best <= 60; best++) {
      List<String> tested = new ArrayList<>();
      NodeState found = policy.best(shape, node -> tested.add(node.name()));
      assertThat(tested).containsExactly("n" + best);
      bench.ledger.removeNode(found);
    }
  }
}

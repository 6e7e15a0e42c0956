package io.gpusched.core.ranking;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.collect.Lists;
import io.gpusched.cluster.Node;
import io.gpusched.core.ledger.Fit;
import io.gpusched.core.ledger.Ledger;
import io.gpusched.core.ledger.NodeState;
import io.gpusched.core.ledger.Shape;
import io.gpusched.request.GpuClaim;
import io.gpusched.request.Request;
import io.gpusched.workload.Workload;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.function.IntFunction;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** The index finds its node with few fit tests. That it finds the right one is tested elsewhere. */
class NodeTreeTest {
  private static final int NODES = 200;

  private final Ledger ledger = new Ledger();
  private final NodeTree tree = new NodeTree(ledger.nodes(), node -> 0);
  private final List<String> tested = new ArrayList<>();

  private void fill(IntFunction<Node.Builder> nodes) {
    IntStream.range(0, NODES).forEach(n -> ledger.putNode(nodes.apply(n).name("n" + n).build()));
  }

  private static Node.Builder node(int gpus, String gpuMemory) {
    return Node.builder("n").cpu("8").memory("8Gi").gpus(gpus, "T4", gpuMemory);
  }

  private NodeState first(Request request) {
    tested.clear();
    Shape shape = ledger.demands().open(Workload.of("w", request)).shape(0);
    return tree.first(shape, node -> tested.add(node.name()) && Fit.hasRoom(node, shape));
  }

  @Test
  void nodesThatLackGpusCoresOrMemoryAreNotTested() {
    fill(
        n ->
            n == 150
                ? node(2, "16Gi")
                : n % 3 == 0
                    ? node(1, "16Gi")
                    : n % 3 == 1 ? node(2, "16Gi").cpu("7") : node(2, "16Gi").memory("7Gi"));
    first(Request.builder().gpus(2).cpu("8").memory("8Gi").build());
    assertThat(tested).containsExactly("n150");
  }

  @Test
  void nodesThatHaveNoShareLeftAreNotTested() {
    fill(n -> node(n == 150 ? 1 : 0, "16Gi"));
    first(Request.of(GpuClaim.slot()));
    assertThat(tested).containsExactly("n150");
  }

  @Test
  void nodesThatLackedRoomAreNotTestedAgainUntilTheyChange() {
    Request large = Request.of(GpuClaim.memory("40Gi"));
    fill(n -> node(1, n == 150 ? "80Gi" : "16Gi"));
    assertThat(first(large).name()).isEqualTo("n150");
    assertThat(tested).hasSize(151);
    first(large);
    assertThat(tested)
        .as("the best, and the few that wait outside the tree")
        .hasSize(5)
        .contains("n150");

    ledger.putNode(node(1, "80Gi").name("n70").build());
    assertThat(first(large).name()).isEqualTo("n70");
    assertThat(tested).hasSizeLessThan(6);
  }

  @Test
  void aRequestThatFitsNowhereIsNotTestedEverywhereAgain() {
    Request large = Request.of(GpuClaim.memory("40Gi"));
    fill(n -> node(1, "16Gi"));
    assertThat(first(large)).isNull();
    assertThat(first(large)).isNull();
    assertThat(tested).hasSizeLessThan(5);
  }

  @Test
  void theTreeStaysShallowAsNodesComeInOrderAndGo() {
    fill(n -> node(1, "16Gi"));
    List<Entry> entries =
        ledger.nodes().all().stream().map(node -> new Entry(node, 0).link(null, null)).toList();
    for (List<Entry> order : List.of(entries, Lists.reverse(entries))) {
      Entry root = null;
      for (Entry entry : order) {
        root = Entry.with(root, entry.link(null, null));
      }
      assertThat(depth(root)).isLessThan(24);
      for (int n = 0; n < NODES; n += 2) {
        root = Entry.without(root, entries.get(n));
        assertHeap(root);
      }
    }
  }

  private static int depth(Entry tree) {
    return tree == null ? 0 : 1 + Math.max(depth(tree.left), depth(tree.right));
  }

  private static void assertHeap(Entry tree) {
    for (Entry child : Stream.of(tree.left, tree.right).filter(Objects::nonNull).toList()) {
      assertThat(child.weight).isLessThanOrEqualTo(tree.weight);
      assertHeap(child);
    }
  }

  @Test
  void aSearchThatStoppedSoonerKeepsWhatAnEarlierOneShowedBeyond() {
    RuledOut ruledOut = new RuledOut();
    ruledOut.add(0, 100, 1);
    ruledOut.add(0, 10, 2);
    ruledOut.add(0, 5, 2);
    assertThat(Stream.of(4, 9, 10, 99, 100).map(order -> ruledOut.timeAt(0, order)))
        .containsExactly(2L, 2L, 1L, 1L, 0L);
    assertThat(ruledOut.timeAt(1, 1000)).isEqualTo(2);
    ruledOut.add(0, 50, 3);
    assertThat(Stream.of(4, 49, 50).map(order -> ruledOut.timeAt(0, order)))
        .containsExactly(3L, 3L, 1L);
  }

  @Test
  void onlyTheLatestFewDozenSearchesAreRemembered() {
    RuledOut ruledOut = new RuledOut();
    IntStream.rangeClosed(1, 32).forEach(time -> ruledOut.add(0, 100 - time, time));
    assertThat(ruledOut.timeAt(0, 98)).isEqualTo(1);
    ruledOut.add(0, 1, 33);
    assertThat(ruledOut.timeAt(0, 98)).isZero();
  }
}

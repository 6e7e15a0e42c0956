package io.gpusched.cluster;

import static io.gpusched.ValueAssertions.assertDistinctValues;
import static io.gpusched.ValueAssertions.assertRefused;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.entry;

import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class NodeTest {
  private static Node.Builder node() {
    return Node.builder("n1");
  }

  private static Gpu gpu(String id, int index) {
    return Gpu.builder(id, index).build();
  }

  @Test
  void capacityCountsEveryDeviceHealthyOrNot() {
    Gpu failed = Gpu.builder("1", 1).healthy(false).build();
    Node node = node().cpu("64").memory("1Gi").gpus(2, "H100", "80Gi").putGpu(failed).build();
    assertThat(node.name()).isEqualTo("n1");
    assertThat(node.resources()).hasToString("{cpu=64, memory=1Gi}");
    assertThat(node.capacity()).hasToString("{cpu=64, gpu=2, memory=1Gi}");
    assertThat(node.gpus())
        .containsExactly(Gpu.builder("0", 0).model("H100").memory("80Gi").build(), failed);
  }

  @Test
  void devicesAreOrderedByIndexAndFoundById() {
    Node node = node().putGpu(gpu("10", 10)).putGpu(gpu("2", 2)).build();
    assertThat(node.gpus()).map(Gpu::id).containsExactly("2", "10");
    assertThat(node.gpu("10")).hasValue(gpu("10", 10));
    assertThat(node.gpu("3")).isEmpty();
  }

  @Test
  void labelsAreReplacedWholeAndSorted() {
    Node node = node().label("old", "1").labels(Map.of("zone", "a", "rack", "")).build();
    assertThat(node.labels()).containsExactly(entry("rack", ""), entry("zone", "a"));
  }

  @Test
  void aCordonShows() {
    Node cordoned = node().gpus(1).cordoned(true).build();
    assertThat(cordoned.isCordoned()).isTrue();
    assertThat(cordoned).hasToString("Node[n1, {}, [Gpu[0]], {}, cordoned]");
    assertThat(node().build().isCordoned()).isFalse();
  }

  @Test
  void badArgumentsNameTheFieldAndTheValue() {
    assertRefused(() -> Node.builder(""), "node name");
    assertRefused(() -> node().label("", "a"), "label key");
    assertRefused(() -> node().gpus(1025), "GPUs of node n1", "1025");
    assertRefused(
        node().gpus(Node.MAX_GPUS).putGpu(gpu("extra", 5000))::build, "GPUs of node n1", "1025");
    assertRefused(node().resource("gpu", "1")::build, "node n1", "as devices");
    assertRefused(node().gpus(List.of(gpu("a", 0), gpu("a", 1)))::build, "two GPUs with the id a");
    assertRefused(node().gpus(List.of(gpu("a", 0), gpu("b", 0)))::build, "with the index 0");
  }

  @Test
  void everyFieldCountsInEqualityAndSurvivesACopy() {
    assertDistinctValues(
        value -> value.toBuilder().build(),
        Stream.of(
                node(),
                node().name("n2"),
                node().cpu("1"),
                node().gpus(1),
                node().label("a", "b"),
                node().cordoned(true))
            .map(Node.Builder::build)
            .toList());
  }
}

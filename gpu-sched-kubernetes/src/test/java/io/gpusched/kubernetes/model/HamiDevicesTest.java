package io.gpusched.kubernetes.model;

import static io.gpusched.kubernetes.rig.Specs.hamiNode;
import static io.gpusched.kubernetes.rig.Specs.label;
import static io.gpusched.kubernetes.rig.Specs.limits;
import static io.gpusched.kubernetes.rig.Specs.node;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.gpusched.cluster.Gpu;
import io.gpusched.cluster.Node;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** HAMi's annotations, as its plugin and its scheduler write them. */
final class HamiDevicesTest {
  @Test
  void onlyHealthyUncordonedCardsInThePlainModeAreUsable() {
    String card = "{\"id\":\"%s\",\"count\":4,\"devmem\":1024,\"devcore\":100%s}";
    String register =
        String.join(
            ",",
            card.formatted("fine", ",\"health\":true"),
            card.formatted("sick", ",\"index\":1"),
            card.formatted("mig", ",\"index\":2,\"health\":true,\"mode\":\"mig\""),
            card.formatted("cordoned", ",\"index\":3,\"health\":true"));

    Node node =
        Nodes.read(
            node(
                "n1",
                16,
                registered("[" + register + "]"),
                "metadata: {annotations: {hami.io/device-cordon: cordoned}}"));

    assertThat(node.gpus())
        .hasSize(4)
        .filteredOn(Gpu::isHealthy)
        .containsExactly(Gpu.builder("fine", 0).slots(4).memory("1Gi").numaNode(0).build());
  }

  @ParameterizedTest
  @ValueSource(strings = {"GPU-a,10,16000:", "{}", "[1]"})
  void aRegistrationThatCannotBeReadIsRefusedSoThatSlotsAreNotTakenForCards(String register) {
    assertThatThrownBy(() -> Nodes.read(node("n1", 10, registered(register))))
        .isInstanceOf(IllegalArgumentException.class);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
      ;GPU-n1-1,NVIDIA,3000,30:; | GPU-n1-1 | 300
      GPU-n1-1,NVIDIA,3000,30:;  | GPU-n1-1 | 300
      ;GPU-n1-1,NVIDIA,much,30:; |          | 1000
      ;;                         |          | 1000
      """)
  void aPodHoldsWhatItsListSaysOrElseWhatItAsksFor(String list, String card, long millis) {
    PodResources pod =
        NodeRulesTest.demand(limits("nvidia.com/gpu: 1"), "spec: {initContainers: [{name: i}]}")
            .resources();

    Holding holding =
        Holding.of(
            pod,
            Holding.of(pod.request()),
            new Placement("n1", list),
            Nodes.read(hamiNode("n1", 2, 10)));

    assertThat(holding.on("n1", 0).gpuIds()).isEqualTo(Stream.ofNullable(card).toList());
    assertThat(holding.request().gpuMillis()).isEqualTo(millis);
    assertThat(
            Holding.of(
                    pod,
                    Holding.of(pod.request()),
                    new Placement("n1", list),
                    Nodes.read(node("n1", 2)))
                .request())
        .isEqualTo(pod.request());
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "GPU-a,10,16000,100,NVIDIA-Tesla T4,1,true:",
        "GPU-a,10,16000,100,NVIDIA-Tesla T4,1,true,0,hami-core:"
      })
  void theOlderFormOfARegistrationIsReadToo(String register) {
    assertThat(Nodes.read(node("n1", 10, registered(register))).gpus())
        .containsExactly(
            Gpu.builder("GPU-a", 0)
                .slots(10)
                .memory("16000Mi")
                .numaNode(1)
                .model("NVIDIA-Tesla T4")
                .build());
  }

  @ParameterizedTest
  @CsvSource({
    "20, none, true",
    "10, none, true",
    "0, none, true",
    "2, none, false",
    "1, none, false",
    "20, time-slicing, false"
  })
  void aRegistrationThatAnotherPluginContradictsIsLeftOver(
      int units, String sharing, boolean runsHami) {
    String cards = "GPU-a,10,16000,100,T4,0,true:GPU-b,10,16000,100,T4,0,true:";

    assertThat(
            Nodes.runsHami(
                Nodes.read(
                    node(
                        "n1",
                        units,
                        registered(cards),
                        label("nvidia.com/gpu.sharing-strategy", sharing)))))
        .isEqualTo(runsHami);
  }

  private static String registered(String register) {
    return "metadata: {annotations: {hami.io/node-nvidia-register: '" + register + "'}}";
  }
}

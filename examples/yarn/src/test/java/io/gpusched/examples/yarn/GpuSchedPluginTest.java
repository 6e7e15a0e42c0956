package io.gpusched.examples.yarn;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.gpusched.cluster.Gpu;
import io.gpusched.device.Device;
import io.gpusched.device.DeviceSnapshot;
import io.gpusched.device.DeviceSource;
import io.gpusched.device.DeviceSourceProvider;
import io.gpusched.policy.DeviceCandidate;
import io.gpusched.policy.DevicePolicy;
import io.gpusched.testkit.FakeDeviceSource;
import java.util.List;
import java.util.Map;
import java.util.function.BiConsumer;
import java.util.stream.IntStream;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.yarn.server.nodemanager.containermanager.container.Container;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class GpuSchedPluginTest {
  /** Static, since YARN makes the plug-in and the plug-in makes its source. */
  private static FakeDeviceSource host;

  private final Configuration conf = TestNodeManager.configuration();

  static final class FakeHost implements DeviceSourceProvider {
    @Override
    public DeviceSource open() {
      return host;
    }
  }

  static final class HighestIndex implements DevicePolicy {
    @Override
    public double scoreDevice(DeviceCandidate candidate) {
      return candidate.usage().gpu().index();
    }
  }

  GpuSchedPluginTest() {
    conf.set(Settings.DEVICE_SOURCE, FakeHost.class.getName());
    haveGpus(4, (index, gpu) -> {});
  }

  private static void haveGpus(int count, BiConsumer<Integer, Gpu.Builder> detail) {
    List<Device> devices =
        IntStream.range(0, count)
            .mapToObj(
                index -> {
                  Gpu.Builder gpu = Gpu.builder("GPU-" + index, index).model("H100").memory("80Gi");
                  detail.accept(index, gpu);
                  return Device.builder(gpu.build()).build();
                })
            .toList();
    host = FakeDeviceSource.of(DeviceSnapshot.builder().devices(devices).build());
  }

  @Test
  void aDockerContainerIsGivenItsGpusById() throws Exception {
    TestNodeManager node = new TestNodeManager(conf);
    node.start(1);
    var run = node.dockerRun(node.start(2));

    assertThat(node.advertised()).isEqualTo(4);
    assertThat(run.getEnv()).containsEntry("NVIDIA_VISIBLE_DEVICES", "GPU-1,GPU-2");
    assertThat(run.getDockerCommandWithArguments()).containsEntry("runtime", List.of("nvidia"));
  }

  @Test
  void aContainerThatCannotBeKeptToItsGpusGetsNone() throws Exception {
    TestNodeManager node = new TestNodeManager(conf);

    assertThatThrownBy(() -> node.start(1, Map.of())).hasMessageContaining("only a Docker");
    assertThat(node.gpusOf(node.start(0, Map.of()))).isEmpty();
    assertThat(node.gpusOf(node.start(4))).hasSize(4);
  }

  @Test
  void dockerMayBeTheNodesDefaultRuntime() throws Exception {
    conf.set("yarn.nodemanager.runtime.linux.type", "docker");
    TestNodeManager node = new TestNodeManager(conf);

    assertThat(node.gpusOf(node.start(1, Map.of()))).containsExactly(0);
  }

  @Test
  void gpusComeFromOneLinkGroupWhileOneHasRoom() throws Exception {
    haveGpus(8, (index, gpu) -> gpu.linkGroup(index % 2 == 0 ? "even" : "odd"));
    TestNodeManager node = new TestNodeManager(conf);

    assertThat(node.gpusOf(node.start(3))).containsExactly(0, 2, 4);
    assertThat(node.gpusOf(node.start(3))).containsExactly(1, 3, 5);
    assertThat(node.gpusOf(node.start(2))).containsExactly(6, 7);
  }

  @Test
  void singleGpusLeaveALinkGroupWhole() throws Exception {
    haveGpus(4, (index, gpu) -> gpu.linkGroup(index % 2 == 0 ? "even" : "odd"));
    TestNodeManager node = new TestNodeManager(conf);
    node.start(1);
    node.start(1);

    assertThat(node.gpusOf(node.start(2))).containsExactly(1, 3);
  }

  @Test
  void gpusComeFromOneNumaNode() throws Exception {
    haveGpus(4, (index, gpu) -> gpu.numaNode(index / 2));
    TestNodeManager node = new TestNodeManager(conf);
    node.start(1);

    assertThat(node.gpusOf(node.start(2))).containsExactly(2, 3);
  }

  @Test
  void gpusOfMixedModelsCanAllBeGiven() throws Exception {
    haveGpus(4, (index, gpu) -> gpu.model(index == 0 ? "A100" : "H100"));
    TestNodeManager node = new TestNodeManager(conf);

    assertThat(node.gpusOf(node.start(4))).containsExactly(0, 1, 2, 3);
  }

  @Test
  void aGpuWithAStrayProcessIsGivenLast() throws Exception {
    TestNodeManager node = new TestNodeManager(conf);
    host.startProcess("GPU-0", 4242, "10Gi");

    assertThat(node.gpusOf(node.start(3))).containsExactly(1, 2, 3);
    assertThat(node.gpusOf(node.start(1))).containsExactly(0);
  }

  @Test
  void failedGpusAndMigInstancesAreNotOffered() throws Exception {
    haveGpus(4, (index, gpu) -> gpu.healthy(index != 0));
    host.update(
        "GPU-3",
        old -> old.toBuilder().gpu(old.gpu().toBuilder().migProfile("1g.10gb").build()).build());
    TestNodeManager node = new TestNodeManager(conf);
    host.recover("GPU-0");

    assertThat(node.advertised()).isEqualTo(2);
    assertThat(node.gpusOf(node.start(2))).containsExactly(1, 2);
  }

  @Test
  void aGpuThatFailsLaterIsGivenToNobodyUntilItRecovers() throws Exception {
    TestNodeManager node = new TestNodeManager(conf);
    host.fail("GPU-0", "XID 79");

    assertThat(node.gpusOf(node.start(3))).containsExactly(1, 2, 3);
    assertThatThrownBy(() -> node.start(1))
        .hasMessage("cannot give 1 of the 1 free GPUs: GPU-0 (XID 79)");
    host.recover("GPU-0");
    assertThat(node.gpusOf(node.start(1))).containsExactly(0);
  }

  @Test
  void aFinishedContainersGpusAreGivenAgain() throws Exception {
    TestNodeManager node = new TestNodeManager(conf);
    Container first = node.start(2);
    node.start(2);
    node.finish(first);

    assertThat(node.gpusOf(node.start(2))).containsExactly(0, 1);
  }

  @Test
  void aContainerKeepsItsGpusThroughARestartInWhichAnotherHasFailed() throws Exception {
    TestNodeManager before = new TestNodeManager(conf);
    before.start(1);
    Container running = before.start(2);
    host.fail("GPU-0", "fell off the bus");

    TestNodeManager after = new TestNodeManager(conf);
    after.recover(running);

    assertThat(after.gpusOf(running)).containsExactly(1, 2);
    assertThat(after.gpusOf(after.start(1))).containsExactly(3);
  }

  @Test
  void theResourceTheRuntimeAndThePolicyCanBeSet() throws Exception {
    conf.set("yarn.resource-types", "example.com/card");
    conf.set(Settings.RESOURCE_NAME, "example.com/card");
    conf.set(Settings.DOCKER_RUNTIME, "nvidia-cdi");
    conf.set(Settings.POLICY, HighestIndex.class.getName());
    TestNodeManager node = new TestNodeManager(conf);
    Container container = node.start(1);

    assertThat(node.gpusOf(container)).containsExactly(3);
    assertThat(node.dockerRun(container).getDockerCommandWithArguments())
        .containsEntry("runtime", List.of("nvidia-cdi"));
  }

  @ParameterizedTest
  @CsvSource({
    "gpu-sched.yarn.policy, paked, must be one of",
    "gpu-sched.yarn.policy, java.lang.String, is not a io.gpusched.policy.DevicePolicy",
    "gpu-sched.yarn.device-source, com.example.Absent, is not on the class path"
  })
  void aBadSettingStopsTheNodeManagerByName(String key, String value, String cause) {
    conf.set(key, value);

    assertThatThrownBy(() -> new TestNodeManager(conf)).hasMessageContainingAll(key, value, cause);
  }

  @Test
  void aDriverThatDoesNotAnswerStopsTheNodeManagerWithItsMessage() {
    host.startOutage("the driver is not loaded");

    assertThatThrownBy(() -> new TestNodeManager(conf))
        .hasMessageContaining("the driver is not loaded");
  }
}

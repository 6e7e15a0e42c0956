package io.gpusched.testkit;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.gpusched.cluster.ComputeMode;
import io.gpusched.cluster.Node;
import io.gpusched.device.DeviceException;
import io.gpusched.device.DeviceSource;
import io.gpusched.testkit.junit.DeviceSourceContract;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;

class FakeDeviceSourceTest extends DeviceSourceContract {
  private final FakeDeviceSource fake = FakeDeviceSource.of(2, "H100", "80Gi");

  @Override
  protected DeviceSource open() {
    return fake;
  }

  @Override
  protected void breakDevice(String gpuId) {
    fake.fail(gpuId, "XID 79");
  }

  @Override
  protected void repairDevice(String gpuId) {}

  @Override
  protected void startProcess(String gpuId, long pid, long memoryBytes) {
    fake.startProcess(gpuId, pid, Long.toString(memoryBytes));
  }

  @Test
  void aSourceOfANodeGivesThatNodeBack() {
    Node node = Node.builder("n1").cpu("8").memory("32Gi").gpus(3, Gpus.t4()).build();

    assertThat(FakeDeviceSource.of(node).node("n1")).isEqualTo(node);
  }

  @Test
  void anEndedProcessFreesItsMemory() {
    fake.startProcess("0", 7, "8Gi");
    fake.endProcess("0", 7);

    assertThat(fake.node("n1").gpus().get(0).isUsedOutside()).isFalse();
  }

  @Test
  void anExclusiveGpuRefusesASecondProcessAndNamesTheFirst() {
    fake.setComputeMode("0", ComputeMode.EXCLUSIVE_PROCESS);
    fake.startProcess("0", 7, "1Gi");

    assertThatThrownBy(() -> fake.startProcess("0", 8, "1Gi"))
        .hasMessageContainingAll("exclusive-process", "pid 7");
  }

  @Test
  void anOutageFailsSnapshotsUntilItEnds() {
    fake.startOutage("driver unloaded");
    assertThatThrownBy(fake::snapshot)
        .isInstanceOf(DeviceException.class)
        .hasMessage("driver unloaded");

    fake.endOutage();
    assertThat(fake.snapshot().devices()).hasSize(2);
  }

  @Test
  void aChangeMadeByAListenerIsToldAfterTheOneThatCausedIt() {
    List<Boolean> healths = new ArrayList<>();
    fake.onHealthChange(device -> fake.recover(device.id()));
    fake.onHealthChange(device -> healths.add(device.gpu().isHealthy()));

    fake.fail("0", "XID 48");

    assertThat(healths).containsExactly(false, true);
  }
}

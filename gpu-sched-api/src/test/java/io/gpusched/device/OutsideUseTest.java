package io.gpusched.device;

import static org.assertj.core.api.Assertions.assertThat;

import io.gpusched.cluster.Gpu;
import java.io.IOException;
import java.util.List;
import org.junit.jupiter.api.Test;

class OutsideUseTest {
  private static final long MIB = 1 << 20;
  private static final OwnProcesses PID_1 = pid -> pid == 1;

  private static Device device(long usedMib, GpuProcess... processes) {
    return Device.builder(Gpu.builder("g", 0).memory("16Gi").build())
        .usedMemoryBytes(usedMib * MIB)
        .processes(List.of(processes))
        .build();
  }

  @Test
  void theDriversOverheadIsNotOutsideUse() {
    assertThat(device(127).gpu(PID_1).isUsedOutside()).isFalse();
    assertThat(device(1010, GpuProcess.of(1, 1000 * MIB)).gpu(PID_1).isUsedOutside()).isFalse();
  }

  @Test
  void memoryOfProcessesThatTheDriverHidesIsOutsideUse() {
    Gpu gpu = device(3000, GpuProcess.of(1, 1000 * MIB)).gpu(PID_1);

    assertThat(gpu.outsideMemoryBytes()).isEqualTo(2000 * MIB);
    assertThat(gpu.outsideProcesses()).isZero();
  }

  @Test
  void aHostThatOwnsEverythingHasNoOutsideUse() {
    assertThat(device(3000, GpuProcess.of(2)).gpu(OwnProcesses.all()).isUsedOutside()).isFalse();
    assertThat(device(3000).gpu(OwnProcesses.all()).isUsedOutside()).isFalse();
  }

  @Test
  void anOutsiderOfUnknownSizeIsChargedWhatIsUnaccountedFor() {
    Gpu gpu = device(1100, GpuProcess.of(1, 1000 * MIB), GpuProcess.of(2)).gpu(PID_1);

    assertThat(gpu.outsideMemoryBytes()).isEqualTo(100 * MIB);
    assertThat(gpu.outsideProcesses()).isEqualTo(1);
  }

  @Test
  void anOwnProcessOfUnknownSizeExplainsWhatIsUnaccountedFor() {
    assertThat(device(3000, GpuProcess.of(1)).gpu(PID_1).isUsedOutside()).isFalse();
  }

  @Test
  void outsideUseNeverExceedsTheDevice() {
    Device overfull = device(0, GpuProcess.of(2, 10_000 * MIB), GpuProcess.of(3, 10_000 * MIB));

    assertThat(overfull.gpu(PID_1).outsideMemoryBytes()).isEqualTo(16_384 * MIB);
  }

  @Test
  void thisProcessTreeHasTheJvmAndItsChildrenButNotItsParent() throws IOException {
    Process child = new ProcessBuilder("cat").start();
    try {
      OwnProcesses own = OwnProcesses.thisProcessTree();

      assertThat(own.contains(ProcessHandle.current().pid())).isTrue();
      assertThat(own.contains(child.pid())).isTrue();
      assertThat(own.contains(ProcessHandle.current().parent().orElseThrow().pid())).isFalse();
    } finally {
      child.destroy();
    }
  }
}

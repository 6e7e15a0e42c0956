package io.gpusched.testkit.junit;

import static io.gpusched.cluster.ComputeMode.DEFAULT;
import static io.gpusched.cluster.ComputeMode.EXCLUSIVE_PROCESS;
import static io.gpusched.cluster.ComputeMode.PROHIBITED;
import static io.gpusched.testkit.junit.GpuRun.gpus;
import static io.gpusched.testkit.junit.GpuRun.run;
import static org.assertj.core.api.Assertions.assertThat;

import io.gpusched.device.DeviceException;
import io.gpusched.device.DeviceSourceProvider;
import io.gpusched.testkit.FakeDeviceSource;
import java.nio.file.Path;
import java.util.Map;
import org.junit.jupiter.api.Nested;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.platform.testkit.engine.EngineTestKit;

class GpuConditionsTest {
  private static final Map<String, String> REQUIRED = Map.of("gpusched.gpu.required", "true");
  private static final DeviceSourceProvider NO_DRIVER =
      () -> {
        throw new DeviceException("no driver");
      };

  @TempDir Path gates;

  @RequiresGpu
  static class One {
    @Test
    void test(TestGpu gpu) {
      assertThat(gpu.devices()).hasSize(1);
    }
  }

  static class TwoLarge {
    @Test
    @RequiresGpu(count = 2, memory = "16Gi")
    void test(TestGpu gpu) {
      assertThat(gpu.environment()).containsEntry("CUDA_VISIBLE_DEVICES", "GPU-fake-0,GPU-fake-2");
    }
  }

  @MultiProcess
  static class Forking {
    @Nested
    class Inner {
      @Test
      void test(TestGpu gpu) {
        assertThat(gpu.device().gpu().computeMode()).isEqualTo(DEFAULT);
      }
    }
  }

  @RequiresGpu(count = 8)
  static class Overridden {
    @Test
    @RequiresGpu
    void test(TestGpu gpu) {
      assertThat(gpu.devices()).hasSize(1);
    }
  }

  static class Mistaken {
    @Test
    @RequiresGpu(count = 0)
    void test() {
      throw new AssertionError("ran");
    }
  }

  @Test
  void aTestRunsWhereThereIsAGpu() {
    assertThat(run(One.class, gates, gpus(DEFAULT))).containsExactly("passed");
  }

  @Test
  void withNoDriverATestIsSkippedWithTheReason() {
    assertThat(run(One.class, gates, NO_DRIVER, Map.of()))
        .containsExactly("skipped: Needs 1 GPU, and found 0 that it can use; no driver");
  }

  @Test
  void withNoProviderTheReasonNamesTheMissingModule() {
    assertThat(GpuRun.outcomes(EngineTestKit.engine("junit-jupiter"), One.class))
        .singleElement()
        .asString()
        .startsWith("skipped")
        .contains("gpu-sched-nvml");
  }

  @Test
  void whereGpusAreRequiredTheirLackFailsTheTest() {
    assertThat(run(One.class, gates, NO_DRIVER, REQUIRED))
        .containsExactly("failed: Needs 1 GPU, and found 0 that it can use; no driver");
  }

  @Test
  void aTestGetsOnlyGpusThatAdmitIt() {
    assertThat(run(TwoLarge.class, gates, gpus(DEFAULT, PROHIBITED, DEFAULT)))
        .containsExactly("passed");
  }

  @Test
  void theReasonSaysWhatIsWrongWithEachGpu() {
    FakeDeviceSource host = gpus(DEFAULT, PROHIBITED, DEFAULT);
    host.fail("0", "XID 79");
    host.update(
        "2",
        device -> device.toBuilder().gpu(device.gpu().toBuilder().memory("8Gi").build()).build());

    assertThat(run(TwoLarge.class, gates, host))
        .containsExactly(
            "skipped: Needs 2 GPUs, and found 0 that it can use; GPU-fake-0 is unhealthy: XID 79;"
                + " GPU-fake-1 is in prohibited mode; GPU-fake-2 is not known to have 16Gi of"
                + " memory");
  }

  @Test
  void aMultiProcessTestIsSkippedOnAnExclusiveGpuEvenWhereGpusAreRequired() {
    assertThat(run(Forking.class, gates, () -> gpus(EXCLUSIVE_PROCESS), REQUIRED))
        .containsExactly(
            "skipped: Needs 1 GPU, and found 0 that it can use; GPU-fake-0 is in exclusive-process"
                + " mode, and this test opens its GPU from more than one process");
  }

  @Test
  void aMultiProcessTestIsGivenTheDefaultModeGpu() {
    assertThat(run(Forking.class, gates, gpus(EXCLUSIVE_PROCESS, DEFAULT)))
        .containsExactly("passed");
  }

  @Test
  void theMarkOnAMethodReplacesTheOneOnItsClass() {
    assertThat(run(Overridden.class, gates, gpus(DEFAULT))).containsExactly("passed");
  }

  @Test
  void aBadMarkFailsAndNamesTheField() {
    assertThat(run(Mistaken.class, gates, gpus(DEFAULT)))
        .singleElement()
        .asString()
        .contains("count must be at least 1, but is 0");
  }
}

package io.gpusched.cluster;

import static io.gpusched.ValueAssertions.assertDistinctValues;
import static io.gpusched.ValueAssertions.assertRefused;
import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.OptionalLong;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class GpuTest {
  private final Gpu plain = gpu().build();
  private final Gpu described =
      Gpu.builder("GPU-a", 3)
          .vendor("AMD")
          .model("MI300")
          .memory("192Gi")
          .healthy(false)
          .computeMode(ComputeMode.EXCLUSIVE_PROCESS)
          .slots(4)
          .linkGroup("left")
          .numaNode(1)
          .outsideMemoryBytes(2048)
          .outsideProcesses(2)
          .build();

  private static Gpu.Builder gpu() {
    return Gpu.builder("0", 0);
  }

  @Test
  void isHealthyUnusedAndOfUnknownSizeByDefault() {
    assertThat(plain.isHealthy()).isTrue();
    assertThat(plain.isUsedOutside()).isFalse();
    assertThat(plain.vendor()).isEqualTo("nvidia");
    assertThat(plain.memoryBytes()).isEmpty();
    assertThat(plain.slots()).isEmpty();
    assertThat(plain).hasToString("Gpu[0]");
  }

  @Test
  void keepsWhatItWasGiven() {
    assertThat(described)
        .returns("GPU-a", Gpu::id)
        .returns(3, Gpu::index)
        .returns("amd", Gpu::vendor)
        .returns(Optional.of("MI300"), Gpu::model)
        .returns(OptionalLong.of(192L << 30), Gpu::memoryBytes)
        .returns(false, Gpu::isHealthy)
        .returns(ComputeMode.EXCLUSIVE_PROCESS, Gpu::computeMode)
        .returns(OptionalInt.of(4), Gpu::slots)
        .returns(Optional.of("left"), Gpu::linkGroup)
        .returns(OptionalInt.of(1), Gpu::numaNode)
        .returns(2048L, Gpu::outsideMemoryBytes)
        .returns(2, Gpu::outsideProcesses)
        .hasToString(
            "Gpu[GPU-a, MI300, 192Gi, 4 slots, exclusive-process, 2Ki used outside, unhealthy]");
  }

  @Test
  void eitherAProcessOrMemoryIsOutsideUse() {
    assertThat(gpu().outsideProcesses(1).build().isUsedOutside()).isTrue();
    assertThat(gpu().outsideMemoryBytes(1).build().isUsedOutside()).isTrue();
  }

  @ParameterizedTest
  @ValueSource(strings = {"exclusive-process", "EXCLUSIVE_PROCESS", " Exclusive Process "})
  void aComputeModeIsReadInAnyUsualSpelling(String text) {
    assertThat(ComputeMode.parse(text)).isEqualTo(ComputeMode.EXCLUSIVE_PROCESS);
  }

  @Test
  void aWholeGrantTakesAllComputeMemoryAndSlots() {
    assertThat(GpuUsage.whole(described))
        .returns(described, GpuUsage::gpu)
        .returns(1000L, GpuUsage::shareMillis)
        .returns(192L << 30, GpuUsage::memoryBytes)
        .returns(4, GpuUsage::slots)
        .hasToString("GPU-a: share 1, memory 192Gi, slots 4");
    assertThat(GpuUsage.whole(plain).slots()).isEqualTo(Gpu.MAX_SLOTS);
  }

  @Test
  void anyUseTakesASlot() {
    assertThat(GpuUsage.idle(plain).slots()).isZero();
    assertThat(GpuUsage.builder(plain).shareMillis(1).build().slots()).isEqualTo(1);
    assertThat(GpuUsage.builder(plain).memoryBytes(1).build().slots()).isEqualTo(1);
  }

  @Test
  void badArgumentsNameTheFieldAndTheValue() {
    assertRefused(() -> Gpu.builder("a,b", 0), "GPU id", "commas", "'a,b'");
    assertRefused(() -> Gpu.builder("", 0), "GPU id");
    assertRefused(() -> Gpu.builder("0", -1), "GPU index", "-1");
    assertRefused(() -> gpu().memory("0"), "GPU memory", "0");
    assertRefused(() -> gpu().memory("80GB"), "GPU memory: '80GB'");
    assertRefused(() -> gpu().slots(0), "GPU slots", "0");
    assertRefused(() -> gpu().model(" "), "GPU model");
    assertRefused(() -> gpu().linkGroup(""), "link group");
    assertRefused(() -> gpu().numaNode(-1), "NUMA node", "-1");
    assertRefused(() -> gpu().outsideMemoryBytes(-1), "outside memory", "-1");
    assertRefused(() -> gpu().outsideProcesses(-1), "outside processes", "-1");
    assertRefused(() -> GpuUsage.builder(plain).shareMillis(-1), "used share", "-1");
    assertRefused(() -> GpuUsage.builder(plain).memoryBytes(-1), "used memory", "-1");
    assertRefused(() -> GpuUsage.builder(plain).slots(-1), "used slots", "-1");
    assertRefused(() -> ComputeMode.parse("shared"), "compute mode", "'shared'");
  }

  @Test
  void everyFieldCountsInEqualityAndSurvivesACopy() {
    assertDistinctValues(
        value -> value.toBuilder().build(),
        Stream.of(
                gpu(),
                gpu().id("1"),
                gpu().index(1),
                gpu().vendor("amd"),
                gpu().model("T4"),
                gpu().memory("1"),
                gpu().healthy(false),
                gpu().computeMode(ComputeMode.PROHIBITED),
                gpu().slots(1),
                gpu().linkGroup("a"),
                gpu().numaNode(0),
                gpu().outsideMemoryBytes(1),
                gpu().outsideProcesses(1))
            .map(Gpu.Builder::build)
            .toList());
    assertDistinctValues(
        value -> value.toBuilder().build(),
        List.of(
            GpuUsage.idle(plain),
            GpuUsage.idle(described),
            GpuUsage.builder(plain).slots(1).build(),
            GpuUsage.builder(plain).shareMillis(1).build(),
            GpuUsage.builder(plain).memoryBytes(1).build()));
  }
}

package io.gpusched.request;

import static io.gpusched.ValueAssertions.assertDistinctValues;
import static io.gpusched.ValueAssertions.assertRefused;
import static org.assertj.core.api.Assertions.assertThat;

import io.gpusched.cluster.Gpu;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class GpuClaimTest {
  private final Gpu t4 = Gpu.builder("t4", 0).memory("16Gi").build();

  @Test
  void aWholeClaimTakesAllOfEachDevice() {
    GpuClaim claim = GpuClaim.whole(2);
    assertThat(claim.count()).isEqualTo(2);
    assertThat(claim.isWhole()).isTrue();
    assertThat(claim.shareMillis()).isEqualTo(1000);
    assertThat(claim.memoryBytesOn(t4)).isEqualTo(16L << 30);
    assertThat(claim.namesMemory()).isFalse();
  }

  @Test
  void aShareAloneTakesThatShareOfMemoryRoundedDown() {
    GpuClaim twentieth = GpuClaim.share(0.05);
    assertThat(twentieth.isWhole()).isFalse();
    assertThat(twentieth.memoryBytesOn(t4)).isEqualTo(858_993_459);
    assertThat(twentieth.memoryBytesOn(Gpu.builder("unknown-size", 0).build())).isZero();
  }

  @Test
  void memoryAloneTakesNoCompute() {
    GpuClaim claim = GpuClaim.memory("16.0Gi");
    assertThat(claim).isEqualTo(GpuClaim.memory("16Gi")).isEqualTo(GpuClaim.memory("16384Mi"));
    assertThat(claim.shareMillis()).isZero();
    assertThat(claim.namesMemory()).isTrue();
    assertThat(claim.memoryBytes()).hasValue(16L << 30);
  }

  @Test
  void namedMemoryReplacesWhatTheShareImplies() {
    GpuClaim inBytes = GpuClaim.builder().share(0.5).memoryShareMillis(250).memory("1Gi").build();
    GpuClaim asShare = inBytes.toBuilder().memoryShareMillis(250).build();
    assertThat(inBytes.memoryBytesOn(t4)).isEqualTo(1L << 30);
    assertThat(inBytes.memoryShareMillis()).isEmpty();
    assertThat(asShare.memoryBytesOn(t4)).isEqualTo(4L << 30);
    assertThat(asShare.memoryShareMillis()).hasValue(250);
    assertThat(asShare.namesMemory()).isTrue();
    assertThat(asShare).hasToString("1 x 0.5 and 0.25 of memory");
  }

  @Test
  void aShareOfZeroIsJustASlot() {
    assertThat(GpuClaim.share(0)).isEqualTo(GpuClaim.slot());
    assertThat(GpuClaim.slot().memoryBytesOn(t4)).isZero();
  }

  @ParameterizedTest
  @CsvSource({
    "1e-300,1,1",
    "0.0001,100,1",
    "0.0019,1900,1",
    "0.7999999999999999,800000,800",
    "0.33333333,333333,333",
    "1,1000000,1000"
  })
  void aShareRoundsDownButNotToNothing(double share, int micros, int millis) {
    assertThat(GpuClaim.share(share).shareMicros()).isEqualTo(micros);
    assertThat(GpuClaim.share(share).shareMillis()).isEqualTo(millis);
  }

  @Test
  void everyExactThousandthIsKept() {
    for (int millis = 0; millis <= 1000; millis++) {
      assertThat(GpuClaim.share(millis / 1000.0).shareMillis()).isEqualTo(millis);
    }
  }

  @Test
  void theLargestDeviceDoesNotOverflow() {
    Gpu largest = Gpu.builder("0", 0).memoryBytes(Gpu.MAX_MEMORY_BYTES).build();
    assertThat(GpuClaim.whole(1).memoryBytesOn(largest)).isEqualTo(Gpu.MAX_MEMORY_BYTES);
  }

  @Test
  void badArgumentsNameTheFieldAndTheValue() {
    assertRefused(() -> GpuClaim.whole(0), "GPU count must be from 1 to 1024, but is 0");
    assertRefused(() -> GpuClaim.whole(1025), "GPU count", "1025");
    assertRefused(() -> GpuClaim.share(1.001), "GPU share must be from 0 to 1", "1.001");
    assertRefused(() -> GpuClaim.share(-0.1), "GPU share", "-0.1");
    assertRefused(() -> GpuClaim.share(Double.NaN), "GPU share", "NaN");
    assertRefused(() -> GpuClaim.memory("Gi"), "GPU memory: 'Gi'");
    assertRefused(() -> GpuClaim.memory("2Pi"), "GPU memory");
    assertRefused(() -> GpuClaim.builder().shareMillis(1001), "thousandths", "1001");
    assertRefused(() -> GpuClaim.builder().memoryShareMillis(-1), "thousandths", "-1");
    assertRefused(() -> GpuClaim.builder().vendor(""), "GPU vendor");
  }

  @Test
  void aWholeClaimCannotNameASlice() {
    GpuClaim whole = GpuClaim.whole(1);
    assertRefused(whole.toBuilder().share(0.5)::build, "whole GPUs");
    assertRefused(whole.toBuilder().memory("1Gi")::build, "whole GPUs");
    assertRefused(whole.toBuilder().memoryShareMillis(1)::build, "whole GPUs");
  }

  @Test
  void everyFieldCountsInEqualityAndSurvivesACopy() {
    assertDistinctValues(
        value -> value.toBuilder().build(),
        List.of(
            GpuClaim.slot(),
            GpuClaim.whole(1),
            GpuClaim.whole(2),
            GpuClaim.share(1),
            GpuClaim.memory("1Gi"),
            GpuClaim.builder().memoryShareMillis(5).build(),
            GpuClaim.builder().vendor("AMD").build(),
            GpuClaim.builder().stage(GpuClaim.Stage.INIT).build()));
    assertThat(GpuClaim.builder().vendor("AMD").build().vendor()).hasValue("amd");
  }
}

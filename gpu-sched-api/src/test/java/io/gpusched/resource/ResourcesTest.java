package io.gpusched.resource;

import static io.gpusched.ValueAssertions.assertDistinctValues;
import static io.gpusched.ValueAssertions.assertRefused;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.entry;

import java.util.List;
import org.junit.jupiter.api.Test;

class ResourcesTest {
  private final Resources mixed =
      Resources.builder().put("rdma/hca", "2").memory("1Gi").gpu("0.5").cpu("1500m").build();

  @Test
  void eachNameHasItsUnit() {
    assertThat(mixed.cpuMillis()).isEqualTo(1500);
    assertThat(mixed.gpuMillis()).isEqualTo(500);
    assertThat(mixed.memoryBytes()).isEqualTo(1L << 30);
    assertThat(mixed.get("rdma/hca")).isEqualTo(2);
    assertThat(mixed.names()).containsExactly("cpu", "gpu", "memory", "rdma/hca");
    assertThat(mixed).hasToString("{cpu=1.5, gpu=0.5, memory=1Gi, rdma/hca=2}");
  }

  @Test
  void inACapacityZeroAndAbsentAreTheSame() {
    assertThat(Resources.of("gpu", "0")).isEqualTo(Resources.none());
    assertThat(Resources.none().isEmpty()).isTrue();
    assertThat(mixed.isEmpty()).isFalse();
    assertThat(mixed.get("fpga")).isZero();
  }

  @Test
  void inALimitZeroForbidsAndAbsentIsUnlimited() {
    Limits noGpus = Limits.of("gpu", "0");
    assertThat(noGpus.allows(Resources.of("gpu", "1m"))).isFalse();
    assertThat(noGpus.allows(Resources.of("memory", "7Ei"))).isTrue();
    assertThat(noGpus.get("gpu")).hasValue(0);
    assertThat(noGpus.get("cpu")).isEmpty();
    assertThat(Limits.builder().cpu("2").memory("1Ki").gpu("0").build())
        .hasToString("{cpu=2, gpu=0, memory=1Ki}");
  }

  @Test
  void onlyTheNamesThatARequestAsksForAreTested() {
    assertThat(Resources.of("cpu", "4").fitsIn(Resources.of("cpu", "4"))).isTrue();
    assertThat(mixed.fitsIn(Resources.of("cpu", "4"))).isFalse();
  }

  @Test
  void aCpuLimitThatDoesNotFitIsRefusedByName() {
    assertRefused(() -> Limits.of("cpu", "1E"), "cpu: '1E' is too large");
    assertRefused(() -> Resources.of("gpu", "1E"), "gpu: '1E' is too large");
  }

  @Test
  void badArgumentsNameTheFieldAndTheValue() {
    assertRefused(() -> Resources.of(" ", "1"), "resource name", "' '");
    assertRefused(() -> Resources.builder().amount("x".repeat(1025), 1), "1 to 1024 characters");
    assertRefused(() -> Resources.builder().amount("cpu", -1), "cpu must be at least 0", "-1");
    assertRefused(() -> Limits.builder().amount("cpu", -1), "cpu must be at least 0", "-1");
    assertRefused(() -> Resources.of("memory", "1GB"), "memory: '1GB' is not a quantity");
    assertRefused(() -> mixed.times(-1), "factor", "-1");
    assertRefused(() -> Share.of(-1, 1), "amount", "-1");
    assertRefused(() -> Share.of(1, -1), "capacity", "-1");
  }

  @Test
  void aShareIsReducedAndIsInfiniteWithNoCapacity() {
    assertThat(Share.of(6, 8)).hasToString("3/4");
    assertThat(Share.of(6, 8).toDouble()).isEqualTo(0.75);
    assertThat(Share.of(0, 0).toDouble()).isZero();
    assertThat(Share.of(3, 0).toDouble()).isInfinite();
    assertThat(Share.of(6, 8)).hasSameHashCodeAs(Share.of(3, 4));
  }

  @Test
  void valuesDoNotChangeWithTheirBuilders() {
    Resources.Builder resources = Resources.builder().cpu("1");
    Limits.Builder limits = Limits.builder().cpu("1");
    Resources builtResources = resources.build();
    Limits builtLimits = limits.build();
    resources.cpu("2");
    limits.cpu("2");
    assertThat(builtResources.asMap()).isUnmodifiable().containsExactly(entry("cpu", 1000L));
    assertThat(builtLimits.asMap()).isUnmodifiable().containsExactly(entry("cpu", 1000L));
  }

  @Test
  void equalityIsByNameAndAmount() {
    assertDistinctValues(
        value -> value.toBuilder().build(),
        List.of(
            Resources.none(),
            mixed,
            Resources.of("cpu", "1"),
            Resources.of("gpu", "1"),
            Resources.of("gpu", "2")));
    assertDistinctValues(
        value -> value.toBuilder().build(),
        List.of(Limits.unlimited(), Limits.of("gpu", "0"), Limits.of("gpu", "1")));
    assertDistinctValues(value -> value, List.of(Share.of(1, 2), Share.of(1, 3), Share.of(2, 3)));
  }
}

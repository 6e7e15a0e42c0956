package io.gpusched.core.gate;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import io.gpusched.cluster.ComputeMode;
import io.gpusched.cluster.Gpu;
import io.gpusched.gate.GateClient;
import io.gpusched.gate.GateException;
import io.gpusched.gate.GateStatus;
import io.gpusched.gate.GpuGate;
import java.time.Duration;
import java.util.Map;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;
import org.junit.jupiter.api.Test;

class GateSettingsTest extends SharedGateScene {
  @Test
  void aClientThatDisagreesIsRefusedAndToldWithWhom() {
    GpuGate openedEarlier = gate(GpuGates.builder().permitLimit(3));
    gate(GpuGates.builder().permitLimit(2).memoryBytes(100).computeMode(ComputeMode.DEFAULT))
        .client("first")
        .open();

    Map.<String, ThrowingCallable>of(
            "a permit limit of 2, not a permit limit of 3",
            () -> openedEarlier.client("late").open(),
            "a memory size of 100 bytes, not 200",
            () -> gate(GpuGates.builder().memoryBytes(200)),
            "compute mode default, not exclusive-process",
            () -> gate(GpuGates.builder().computeMode(ComputeMode.EXCLUSIVE_PROCESS)))
        .forEach(
            (cause, call) ->
                assertThatExceptionOfType(GateException.class)
                    .isThrownBy(call)
                    .withMessageContainingAll("'first'", cause));
    assertThat(openedEarlier.status().clients()).hasSize(1);
  }

  @Test
  void unstatedSettingsAreAsLastStatedAndAnEmptyGateTakesNewOnes() {
    gate(GpuGates.builder().permitLimit(1).memoryBytes(100)).close();
    try (GateClient adopter = gate().client("adopter").open()) {
      assertThat(adopter.tryAcquire()).isPresent();
      assertThat(adopter.tryAcquire()).isEmpty();
      assertThat(adopter.tryLeaseMemory(101)).isEmpty();
      gate(GpuGates.builder().permitLimit(1)).client("restarted").open().close();
    }

    gate(GpuGates.builder().noPermitLimit().memoryBytes(200)).close();

    assertThat(gate().status().permitLimit()).isEmpty();
    assertThat(gate().client("later").open().tryLeaseMemory(200)).isPresent();
  }

  @Test
  void theDevicesFactsCanBeFilledInLaterButAPermitLimitCannot() {
    GateClient unaware = gate().client("unaware").open();
    Gpu gpu = Gpu.builder("0", 0).memory("1Ki").computeMode(ComputeMode.EXCLUSIVE_PROCESS).build();

    try (GpuGate informed = GpuGates.shared(directory, gpu)) {
      informed.client("informed").open();

      GateStatus status = gate().status();
      assertThat(status.memoryBytes()).hasValue(1024);
      assertThat(status.computeMode()).contains(ComputeMode.EXCLUSIVE_PROCESS);
      assertThat(unaware.tryLeaseMemory(1025)).isEmpty();
    }
    assertThatExceptionOfType(GateException.class)
        .isThrownBy(() -> gate(GpuGates.builder().permitLimit(1)))
        .withMessageContaining("no permit limit");
  }

  @Test
  void aBadValueFailsAtOnceAndNamesItsField() {
    GpuGate gate = gate();
    GateClient.Builder client = gate.client("any");

    Map.<String, ThrowingCallable>of(
            "permitLimit", () -> GpuGates.builder().permitLimit(1025),
            "memory must", () -> GpuGates.builder().memoryBytes(0),
            "blank", () -> gate.client(" "),
            "128 bytes", () -> gate.client("é".repeat(65)),
            "control", () -> gate.client("two\nlines"),
            "holdOff", () -> client.holdOff(Duration.ofNanos(-1)),
            "longestWait", () -> client.longestWait(Duration.ZERO),
            "computeShare", () -> client.computeShare(Double.NaN),
            "memoryLimit", () -> client.memoryLimit("ten gigs"),
            "memory lease", () -> client.open().tryLeaseMemory(Long.MAX_VALUE))
        .forEach(
            (field, call) ->
                assertThatIllegalArgumentException().isThrownBy(call).withMessageContaining(field));
  }
}

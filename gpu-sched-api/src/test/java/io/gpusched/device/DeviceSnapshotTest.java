package io.gpusched.device;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import io.gpusched.cluster.Gpu;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class DeviceSnapshotTest {
  private static Device device(String id, int index) {
    return Device.builder(Gpu.builder(id, index).build()).build();
  }

  private static DeviceSnapshot of(Device... devices) {
    return DeviceSnapshot.builder().devices(List.of(devices)).build();
  }

  @ParameterizedTest
  @CsvSource({
    "GPU-ab, GPU-ab",
    "gpu-AB, GPU-ab",
    "1, GPU-abc",
    "GPU-d, GPU-de",
    "GPU-a,",
    "7,",
    "'',"
  })
  void aDeviceIsFoundByIdIndexOrAUniqueStart(String name, String id) {
    DeviceSnapshot snapshot =
        of(device("GPU-ab", 0), device("GPU-abc", 1), device("GPU-de", 2), device("77", 3));

    assertThat(snapshot.find(name).map(Device::id).orElse(null)).isEqualTo(id);
  }

  @Test
  void devicesAreListedByIndex() {
    assertThat(of(device("a", 10), device("b", 2)).devices())
        .map(Device::id)
        .containsExactly("b", "a");
  }

  @Test
  void twoDevicesWithOneIdAreRefused() {
    assertThatIllegalArgumentException()
        .isThrownBy(() -> of(device("a", 0), device("a", 1)))
        .withMessageContaining("two GPUs with the id a");
  }

  @Test
  void aFaultAndHealthAlwaysAgree() {
    Device failed = device("a", 0).toBuilder().fault("XID 79").build();

    assertThat(failed.gpu().isHealthy()).isFalse();
    assertThat(failed.toBuilder().build()).isEqualTo(failed);
    assertThat(failed.toBuilder().healthy().build()).isEqualTo(device("a", 0));
    assertThat(Device.builder(failed.gpu()).build().fault()).isPresent();
  }
}

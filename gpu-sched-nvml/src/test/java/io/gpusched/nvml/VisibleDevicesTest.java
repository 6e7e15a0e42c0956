package io.gpusched.nvml;

import static io.gpusched.nvml.StandIn.LOST;
import static io.gpusched.nvml.StandIn.NO_PERMISSION;
import static io.gpusched.nvml.StandIn.id;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import io.gpusched.device.Device;
import io.gpusched.device.DeviceSnapshot;
import io.gpusched.device.DeviceSource;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class VisibleDevicesTest {
  private final StandIn driver = StandIn.inThisJvm(4);

  /** Prints each device's card and ordinal, as the environment has them and then regardless. */
  static final class Ordinals {
    public static void main(String[] args) {
      System.out.println("visible " + ordinals(Nvml.open()));
      System.out.println("all " + ordinals(Nvml.openAll()));
    }

    private Ordinals() {}
  }

  private static String ordinals(DeviceSource source) {
    try (source) {
      return source.snapshot().devices().stream()
          .map(d -> card(d) + "=" + (d.cudaOrdinal().isEmpty() ? "?" : d.cudaOrdinal().getAsInt()))
          .collect(joining(" "));
    }
  }

  private static String card(Device device) {
    return device.id().substring(5, 6);
  }

  private static DeviceSnapshot under(String list) {
    try (DeviceSource source = Nvml.builder().visibleDevices(list).open()) {
      return source.snapshot();
    }
  }

  private List<String> inJvmWith(Map<String, String> variables) {
    return Programs.java(driver.folder, variables, Ordinals.class);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          ''              | ''  | 0
          -1              | ''  | 0
          3,1             | 31  | 0
          '2, 0,'         | 20  | 0
          0,2,-1,1        | 02  | 0
          01,2x           | 12  | 0
          1,4,2           | 1   | 1
          1,99999999999   | 1   | 1
          NoDevFiles      | ''  | 1
          GPU-a3,GPU-A05e | 30  | 0
          GPU-a1,GPU-a,2  | 1   | 1
          0,1,0           | ''  | 1
          """)
  void theListIsReadAsCudaReadsIt(String list, String cards, int warnings) {
    DeviceSnapshot snapshot = under(list);

    assertThat(snapshot.devices().stream().map(VisibleDevicesTest::card).collect(joining()))
        .isEqualTo(cards);
    assertThat(snapshot.warnings()).hasSize(warnings);
  }

  @Test
  void withNoListEveryCardIsVisibleInOrder() {
    assertThat(ordinals(Nvml.open())).isEqualTo("0=0 1=1 2=2 3=3");
  }

  @Test
  void theEnvironmentRenumbersTheCards() {
    assertThat(inJvmWith(Map.of("CUDA_VISIBLE_DEVICES", "3,1")))
        .contains("visible 3=0 1=1", "all 0=? 1=? 2=? 3=?");
  }

  @Test
  void cardsOfMixedModelsHaveOrdinalsOnlyWhenTheirOrderIsStated() {
    driver.set(0, "name", "Tesla T4");

    assertThat(ordinals(Nvml.open())).isEqualTo("0=? 1=? 2=? 3=?");
    assertThat(under("0").warnings()).singleElement().asString().contains("CUDA_DEVICE_ORDER");
    assertThat(inJvmWith(Map.of("CUDA_DEVICE_ORDER", "PCI_BUS_ID")))
        .contains("visible 0=0 1=1 2=2 3=3");
    assertThat(inJvmWith(Map.of("CUDA_VISIBLE_DEVICES", id(2) + "," + id(0))))
        .contains("visible 2=0 0=1");
  }

  @Test
  void aCardThatACgroupHidesTakesNoNumber() {
    driver.set(0, "handle", NO_PERMISSION);

    assertThat(ordinals(Nvml.open())).isEqualTo("1=0 2=1 3=2");
    assertThat(under("0").devices()).map(Device::id).containsExactly(id(1));
  }

  @Test
  void aLostCardKeepsItsNumberSoThatTheListNamesNoOtherInItsPlace() {
    driver.set(1, "error", LOST);

    assertThat(under("1,2").devices()).map(Device::id).containsExactly(id(2));
  }

  @Test
  void migInstancesAreNamedByIdByPathOrThroughTheirCard() {
    String first = driver.addMigInstance(0, 0, 3, 0);
    String second = driver.addMigInstance(0, 1, 5, 0);

    assertThat(under(second).devices()).map(Device::id).containsExactly(second);
    assertThat(under("MIG-" + id(0) + "/3/0").devices()).map(Device::id).containsExactly(first);
    assertThat(under("1,0").devices()).map(Device::id).containsExactly(id(1), first, second);
  }
}

package io.gpusched.nvml;

import static io.gpusched.nvml.StandIn.MIB;
import static io.gpusched.nvml.StandIn.NOT_SUPPORTED;
import static io.gpusched.nvml.StandIn.NO_PERMISSION;
import static io.gpusched.nvml.StandIn.UNKNOWN;
import static io.gpusched.nvml.StandIn.id;
import static io.gpusched.nvml.StandIn.memory;
import static io.gpusched.nvml.StandIn.pci;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import io.gpusched.cluster.ComputeMode;
import io.gpusched.cluster.Gpu;
import io.gpusched.cluster.Node;
import io.gpusched.device.Device;
import io.gpusched.device.DeviceSnapshot;
import io.gpusched.device.DeviceSource;
import io.gpusched.device.GpuProcess;
import io.gpusched.device.OwnProcesses;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ReadingTest {
  private final StandIn driver = StandIn.inThisJvm(4);

  private static DeviceSnapshot snapshot() {
    try (DeviceSource source = Nvml.open()) {
      return source.snapshot();
    }
  }

  private static Device first() {
    return snapshot().devices().get(0);
  }

  private static List<String> linkGroups() {
    return snapshot().devices().stream().map(d -> d.gpu().linkGroup().orElse("none")).toList();
  }

  @Test
  void aCardIsReadInFullAndItsSizeLeavesOutWhatTheDriverReserves() {
    driver
        .set(0, "memory", memory(81_559, 480, 2010))
        .set(0, "processes", "4000000000 " + 2000 * MIB)
        .set(0, "utilization", 87)
        .set(0, "numa", 65)
        .set(0, "link.0", "switch")
        .set(0, "link.1", "down")
        .set(0, "link.17", "switch");

    Gpu.Builder gpu = Gpu.builder(id(0), 0).model("NVIDIA H100 80GB HBM3").memory("81079Mi");
    assertThat(first())
        .isEqualTo(
            Device.builder(gpu.numaNode(65).linkGroup("nvswitch").build())
                .cudaOrdinal(0)
                .pciBusId(pci(0))
                .activeLinks(2)
                .usedMemoryBytes(2010 * MIB)
                .utilizationPercent(87)
                .processes(List.of(GpuProcess.of(4_000_000_000L, 2000 * MIB)))
                .build());
  }

  @Test
  void theNodeHasTheHostsCoresAndMemory() {
    Node node = snapshot().toNode("host", OwnProcesses.none());

    assertThat(node.resources().cpuMillis())
        .isEqualTo(1000L * Runtime.getRuntime().availableProcessors());
    assertThat(node.resources().memoryBytes()).isGreaterThan(Runtime.getRuntime().totalMemory());
    assertThat(node.gpus()).hasSize(4).noneMatch(Gpu::isUsedOutside);
  }

  @ParameterizedTest
  @CsvSource({"0, DEFAULT", "1, EXCLUSIVE_PROCESS", "2, PROHIBITED", "3, EXCLUSIVE_PROCESS"})
  void computeModesAreNumberedAsInNvmlAndNotAsInNvidiaSmi(int number, ComputeMode mode) {
    driver.set(0, "mode", number);

    assertThat(first().gpu().computeMode()).isEqualTo(mode);
  }

  @Test
  void textsThatFillTheirBuffersAreReadWhole() {
    driver
        .set("driver", "5".repeat(79))
        .set(0, "name", "n".repeat(95))
        .set(0, "uuid", "u".repeat(95))
        .set(0, "pci", "p".repeat(31));

    assertThat(snapshot().driverVersion()).contains("5".repeat(79));
    assertThat(first().gpu().model()).contains("n".repeat(95));
    assertThat(first().id()).isEqualTo("u".repeat(95));
    assertThat(first().pciBusId()).contains("p".repeat(31));
  }

  @Test
  void whatIsNotSupportedIsUnknownAndNotZero() {
    driver
        .set(0, "memory", null)
        .set(0, "mig", null)
        .set(0, "utilization", null)
        .set(0, "nvmlDeviceGetComputeRunningProcesses_v2", NOT_SUPPORTED)
        .set(0, "nvmlDeviceGetName", UNKNOWN);

    assertThat(first())
        .isEqualTo(Device.builder(Gpu.builder(id(0), 0).build()).pciBusId(pci(0)).build());
  }

  @Test
  void impossibleFiguresAreUnknownAndHideNothingElse() {
    driver.set(0, "memory", "0 0 0").set(0, "utilization", 101).set(0, "name", " ");

    assertThat(first().gpu()).isEqualTo(Gpu.builder(id(0), 0).build());
    assertThat(first().utilizationPercent()).isEmpty();
  }

  @Test
  void aProcessOfUnknownMemoryIsListedWithoutIt() {
    driver.set(0, "processes", "7 " + Long.toUnsignedString(-1));

    assertThat(first().processes()).contains(List.of(GpuProcess.of(7)));
  }

  @Test
  void aProcessListThatGrowsWhileItIsReadIsReadAgain() {
    String hundred = IntStream.range(0, 100).mapToObj(pid -> pid + " 1").collect(joining(" "));
    driver.set(0, "processes", hundred).set(0, "grow", 150);

    assertThat(first().processes().orElseThrow()).hasSize(400).doesNotHaveDuplicates();
  }

  @Test
  void aCardThatIsNearSeveralNumaNodesHasNone() {
    driver.set(0, "numa", "0 1");

    assertThat(first().gpu().numaNode()).isEmpty();
  }

  @Test
  void bridgedPairsAreSeparateLinkGroups() {
    driver.set(0, "link.0", pci(2)).set(2, "link.0", pci(0));
    driver.set(1, "link.3", pci(3)).set(3, "link.3", pci(1));

    assertThat(linkGroups()).containsExactly("nvlink-0", "nvlink-1", "nvlink-0", "nvlink-1");
  }

  @Test
  void aChainIsOneGroupAndALinkThatIsDownJoinsNothing() {
    driver.set(0, "link.0", pci(1)).set(1, "link.0", pci(2)).set(3, "link.0", "down");

    assertThat(linkGroups()).containsExactly("nvlink-0", "nvlink-0", "nvlink-0", "none");
  }

  @Test
  void cardsOnASwitchAreOneGroupThoughNoLinkNamesAPeer() {
    IntStream.range(0, 3).forEach(card -> driver.set(card, "link.0", "switch"));

    assertThat(linkGroups()).containsExactly("nvswitch", "nvswitch", "nvswitch", "none");
  }

  @Test
  void migInstancesReplaceTheirParentWhichNeedNotAnswer() {
    String small = driver.addMigInstance(1, 0, 3, 0);
    String other = driver.addMigInstance(1, 4, 5, 0);
    driver
        .set(1, "link.0", "switch")
        .set(1, "nvmlDeviceGetMemoryInfo_v2", NO_PERMISSION)
        .set(1, "nvmlDeviceGetComputeRunningProcesses_v2", NO_PERMISSION);

    List<Device> devices = snapshot().devices();

    assertThat(devices).map(Device::id).containsExactly(id(0), small, other, id(2), id(3));
    Gpu.Builder gpu =
        Gpu.builder(small, 1).model("NVIDIA H100 80GB HBM3 MIG 1g.10gb").migProfile("1g.10gb");
    assertThat(devices.get(1))
        .isEqualTo(
            Device.builder(gpu.memory("10Gi").build())
                .parentId(id(1))
                .pciBusId(pci(1))
                .usedMemoryBytes(13 * MIB)
                .processes(List.of())
                .build());
  }

  @Test
  void computeInstancesDivideTheMemoryOfTheirPartition() {
    driver.addMigInstance(0, 0, 1, 0);
    driver.addMigInstance(0, 1, 1, 1);

    assertThat(first().gpu().memoryBytes()).hasValue(5120 * MIB);
  }

  @Test
  void aMigCardWithNoInstanceOffersNothingAndSaysWhy() {
    driver.set(0, "mig", 1);

    assertThat(snapshot().devices()).map(Device::id).containsExactly(id(1), id(2), id(3));
    assertThat(snapshot().warnings()).singleElement().asString().contains(id(0), "MIG mode");
  }
}

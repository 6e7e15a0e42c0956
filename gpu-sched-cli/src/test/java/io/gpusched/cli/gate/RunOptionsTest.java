package io.gpusched.cli.gate;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.gpusched.cli.FixedDevices;
import io.gpusched.cluster.ComputeMode;
import io.gpusched.cluster.Gpu;
import io.gpusched.core.gate.GpuGates;
import io.gpusched.device.Device;
import io.gpusched.device.DeviceException;
import io.gpusched.device.DeviceSnapshot;
import io.gpusched.device.DeviceSourceProvider;
import io.gpusched.gate.GateStatus;
import io.gpusched.gate.GpuGate;
import io.gpusched.io.BadInputException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import picocli.CommandLine;

class RunOptionsTest {
  private static final String UUID = "GPU-0a1b2c3d-0000-1111-2222-333344445555";
  private static final Gpu GPU =
      Gpu.builder(UUID, 1).memory("16Gi").computeMode(ComputeMode.EXCLUSIVE_PROCESS).build();
  private static final DeviceSourceProvider NO_DRIVER =
      () -> {
        throw new DeviceException("no driver");
      };
  private static final DeviceSourceProvider DRIVER =
      () ->
          new FixedDevices(
              DeviceSnapshot.builder()
                  .devices(List.of(Device.builder(GPU).cudaOrdinal(0).build()))
                  .build());

  @TempDir Path directory;

  @ParameterizedTest
  @CsvSource({"1", UUID, "gpu-0A1B"})
  void anIndexOrAUuidLeadsToTheDevicesGateWithItsMemoryAndMode(String name) {
    GpuChoice choice = GpuChoice.resolve(List.of(name), DRIVER);
    List<GpuGate> gates = new ArrayList<>();
    choice.openGates(GpuGates.builder(), directory, (id, gate) -> gates.add(gate));

    GateStatus status = gates.get(0).status();
    assertThat(status.gpuId()).isEqualTo(UUID);
    assertThat(status.memoryBytes()).hasValue(16L << 30);
    assertThat(status.computeMode()).contains(ComputeMode.EXCLUSIVE_PROCESS);
  }

  @Test
  void aGpuThatTheDriverDoesNotHaveIsRefusedWithThoseThatItHas() {
    assertThatThrownBy(() -> GpuChoice.resolve(List.of("0"), DRIVER))
        .isInstanceOf(BadInputException.class)
        .hasMessageContaining("1 (" + UUID + ")");
  }

  @Test
  void gpusThatAreTooSmallCanNeverServe() {
    GpuChoice all = GpuChoice.resolve(List.of(), DRIVER);

    assertThat(all.suitable(1, 16L << 30).devices()).containsExactly(GPU);
    assertThatThrownBy(() -> all.suitable(1, 17L << 30))
        .hasMessageContainingAll("never", "0 of 1", "17Gi");
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void aGpuOrInstanceThatAnOutsideProcessUsesIsNotChosen(boolean mig) {
    List<Device> devices = new ArrayList<>();
    Map<String, GpuGate> gates = new HashMap<>();
    for (String id : List.of("used", "taken", "free")) {
      Gpu.Builder card = Gpu.builder(id, devices.size()).memory("16Gi");
      Gpu gpu = (mig ? card.migProfile("2g.20gb") : card).build();
      devices.add(
          Device.builder(gpu)
              .usedMemoryBytes(id.equals("used") ? 1L << 30 : 0)
              .processes(List.of())
              .build());
      gates.put(id, GpuGates.shared(directory, gpu));
    }
    FixedDevices source = new FixedDevices(DeviceSnapshot.builder().devices(devices).build());

    assertThat(new DeviceChooser(source, gates, 2).apply(List.of("used", "free")))
        .containsExactly("free");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      value = {
        "--gpu ../out | a GPU id is",
        "--gpu 0,00 | twice",
        "--priority 1 | --gpus N",
        "--gpus 1 | needs a driver",
        "--gpus 0 | at least 1",
        "--gpu a,b --gpus 3 | never",
        "--gpu a --gpu-memory 1Gi | goes with",
        "--gpu a --gpus 1 --gpu-memory 40 | Give a unit",
        "--gpu 0 --memory-limit 1Gi | goes with --intercept",
        "--gpu 0 --intercept --memory-limit 10 | Give a unit",
        "--gpu 0 --share 1.5 | computeShare",
        "--gpu 0 --hold-off 5 | needs a unit",
        "--gpu 0 --hold-off soon | not a duration",
        "--gpu 0 --permit-limit -1 | permitLimit"
      })
  void badOptionsAreRefusedBeforeAnythingStarts(String options, String cause) {
    RunCommand command = new RunCommand(NO_DRIVER);
    List<String> args = new ArrayList<>(List.of(options.split(" ", -1)));
    args.addAll(List.of("--gate-dir", directory.resolve("gates").toString(), "true", "--gpu"));
    new CommandLine(command).parseArgs(args.toArray(String[]::new));

    assertThatThrownBy(command::call)
        .isInstanceOf(BadInputException.class)
        .hasMessageContaining(cause);
    assertThat(directory.resolve("out.gate")).doesNotExist();
  }
}

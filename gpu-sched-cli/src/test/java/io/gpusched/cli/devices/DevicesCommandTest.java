package io.gpusched.cli.devices;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.gpusched.cli.FixedDevices;
import io.gpusched.cli.Main;
import io.gpusched.cluster.ComputeMode;
import io.gpusched.cluster.Gpu;
import io.gpusched.device.Device;
import io.gpusched.device.DeviceSnapshot;
import io.gpusched.device.DeviceSource;
import io.gpusched.device.GpuProcess;
import io.gpusched.nvml.Nvml;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.util.List;
import java.util.Optional;
import org.junit.jupiter.api.Test;
import picocli.CommandLine;
import tools.jackson.databind.json.JsonMapper;

class DevicesCommandTest {
  private static final Gpu H100 =
      Gpu.builder("GPU-a", 0)
          .model("H100")
          .memory("81079Mi")
          .computeMode(ComputeMode.EXCLUSIVE_PROCESS)
          .linkGroup("nvswitch")
          .numaNode(1)
          .build();

  private static final DeviceSnapshot HOST =
      DeviceSnapshot.builder()
          .driverVersion("580.1")
          .warnings(List.of("GPU 2 cannot be read"))
          .devices(
              List.of(
                  Device.builder(H100)
                      .cudaOrdinal(0)
                      .pciBusId("00000000:3B:00.0")
                      .activeLinks(18)
                      .usedMemoryBytes(3 << 20)
                      .utilizationPercent(40)
                      .processes(List.of(GpuProcess.of(7, 2 << 20), GpuProcess.of(8)))
                      .build(),
                  Device.builder(Gpu.builder("MIG-b", 1).build())
                      .parentId("GPU-b")
                      .fault("XID 79")
                      .build()))
          .build();

  private final StringWriter out = new StringWriter();
  private final StringWriter err = new StringWriter();

  private int run(CommandLine command, String... args) {
    return command
        .setOut(new PrintWriter(out, true))
        .setErr(new PrintWriter(err, true))
        .execute(args);
  }

  private static CommandLine on(DeviceSnapshot visible) {
    return new CommandLine(new DevicesCommand(all -> new FixedDevices(all ? HOST : visible)));
  }

  @Test
  void eachDeviceGetsAParagraphAndWarningsGoToStandardError() {
    assertThat(run(on(HOST))).isZero();

    assertThat(out.toString())
        .isEqualTo(
            """
            2 GPUs, driver 580.1

            GPU 0: GPU-a
              model         H100
              memory        81079 MiB, used 3 MiB
              utilization   40%
              compute mode  exclusive-process
              health        healthy
              links         18 up, group nvswitch
              PCI address   00000000:3B:00.0
              NUMA node     1
              processes     pid 7 (2 MiB), pid 8 (unknown)

            GPU 1: MIG-b
              model         unknown
              part of       GPU-b
              memory        unknown, used unknown
              compute mode  default
              health        unhealthy: XID 79
              links         none reported
              processes     unknown
            """);
    assertThat(err.toString().lines()).containsExactly("gpu-sched: warning: GPU 2 cannot be read");
  }

  @Test
  void jsonLeavesOutWhatIsUnknown() {
    assertThat(run(on(HOST), "--json")).isZero();

    assertThat(JsonMapper.shared().readTree(out.toString()))
        .isEqualTo(
            JsonMapper.shared()
                .readTree(
                    """
                    {"driverVersion": "580.1", "warnings": ["GPU 2 cannot be read"], "devices": [
                      {"index": 0, "id": "GPU-a", "model": "H100", "memoryBytes": 85017493504,
                       "usedMemoryBytes": 3145728, "utilizationPercent": 40, "healthy": true,
                       "computeMode": "exclusive-process", "activeLinks": 18, "numaNode": 1,
                       "linkGroup": "nvswitch", "pciBusId": "00000000:3B:00.0", "cudaOrdinal": 0,
                       "processes": [{"pid": 7, "memoryBytes": 2097152}, {"pid": 8}]},
                      {"index": 1, "id": "MIG-b", "computeMode": "default", "healthy": false,
                       "fault": "XID 79", "parentId": "GPU-b"}]}
                    """));
  }

  @Test
  void whenNoneIsVisibleItPointsToTheFlagThatShowsThem() {
    DeviceSnapshot none = DeviceSnapshot.builder().build();

    assertThat(run(on(none))).isZero();
    assertThat(out.toString()).startsWith("0 GPUs. --all");
    assertThat(run(on(none), "--all")).isZero();
    assertThat(out.toString()).contains("GPU-a");
  }

  @Test
  void withNoDriverItPrintsOneLineAndExitsWithOne() {
    Optional<DeviceSource> real = Nvml.tryOpen();
    real.ifPresent(DeviceSource::close);
    assumeTrue(real.isEmpty(), "This host has a real driver");

    assertThat(run(Main.commandLine(), "devices", "--json")).isEqualTo(1);

    assertThat(out.toString()).isEmpty();
    assertThat(err.toString().lines())
        .singleElement()
        .asString()
        .startsWith("gpu-sched: ")
        .contains("NVIDIA");
  }
}

package io.gpusched.nvml;

import static io.gpusched.nvml.StandIn.LIBRARY;
import static io.gpusched.nvml.StandIn.UNKNOWN;
import static io.gpusched.nvml.StandIn.id;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.Assumptions.assumeFalse;

import io.gpusched.device.Device;
import io.gpusched.device.DeviceException;
import io.gpusched.device.DeviceSource;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class LoadingTest {
  @TempDir Path folder;

  /**
   * Prints what a source finds. Given two paths, it then copies one to the other and tries again.
   */
  static final class Lister {
    public static void main(String[] args) throws IOException {
      list();
      if (args.length == 2) {
        Files.copy(Path.of(args[0]), Path.of(args[1]));
        list();
      }
      System.out.println("switch " + System.getProperty("org.bytedeco.javacpp.loadLibraries"));
      System.out.println(
          "toolkit " + Files.readString(Path.of("/proc/self/maps")).contains("cudart"));
    }

    private static void list() {
      try (DeviceSource source = Nvml.open()) {
        for (Device device : source.snapshot().devices()) {
          System.out.println(device + " uses " + device.usedMemoryBytes().orElse(-1) / StandIn.MIB);
        }
        source.snapshot().warnings().forEach(System.out::println);
      } catch (DeviceException e) {
        System.out.println("refused: " + e.getMessage());
      }
    }

    private Lister() {}
  }

  private String list(String... args) {
    return String.join("\n", Programs.java(folder, Map.of(), Lister.class, args));
  }

  @Test
  void noPartOfTheToolkitIsLoadedAndJavaCppsSwitchIsPutBack() {
    StandIn.in(folder, 1)
        .set(0, "link.0", StandIn.pci(1))
        .set(0, "numa", 0)
        .set(0, "processes", "7 1");

    assertThat(list()).contains(id(0), "pid 7", "toolkit false", "switch null");
  }

  @Test
  void withNoDriverOneLineSaysSoAndALaterTryFindsIt(@TempDir Path elsewhere) throws IOException {
    assumeFalse(Files.exists(Path.of("/proc/driver/nvidia")), "This host has a real driver");
    StandIn.in(folder, 1);
    Path library = Files.move(folder.resolve(LIBRARY), elsewhere.resolve(LIBRARY));

    assertThat(list(library.toString(), folder.resolve(LIBRARY).toString()))
        .containsPattern(
            "refused: no NVIDIA driver was found .*libnvidia-ml.so.1.*GPUs\n.*" + id(0));
  }

  @Test
  void functionsThatAnOldDriverLacksAreNeverCalled() {
    StandIn.in(
            folder,
            1,
            "nvmlErrorString",
            "nvmlDeviceGetMemoryInfo_v2",
            "nvmlDeviceGetMigMode",
            "nvmlDeviceGetNvLinkRemoteDeviceType",
            "nvmlDeviceGetComputeRunningProcesses_v2",
            "nvmlEventSetCreate")
        .set(0, "link.0", "switch");

    assertThat(list())
        .contains("81559Mi], processes unknown] uses 481", "are not watched", "toolkit false");
  }

  @Test
  void aLibraryThatCannotEvenInitializeIsRefused() {
    StandIn.in(folder, 1, "nvmlInit_v2");

    assertThat(list()).contains("refused: the NVIDIA driver did not start: not in this driver");
  }

  @ParameterizedTest
  @CsvSource({"9, kernel module is not loaded", "18, differ in version", "4, may not open"})
  void aDriverThatDoesNotStartSaysWhyAndIsNotShutDown(int status, String words) throws IOException {
    StandIn driver = StandIn.inThisJvm(1).set("0.nvmlInit_v2", status);

    assertThatThrownBy(Nvml::open)
        .isInstanceOf(DeviceException.class)
        .hasMessageContaining(words)
        .hasMessageNotContaining("\n");
    assertThat(Nvml.tryOpen()).isEmpty();
    assertThat(driver.calls()).isEmpty();
  }

  @Test
  void anOpenThatFailsHalfwayUndoesItsInitialization() throws IOException {
    StandIn driver = StandIn.inThisJvm(1).set("0.nvmlDeviceGetCount_v2", UNKNOWN);

    assertThatThrownBy(Nvml::open).hasMessageContaining("cannot count its GPUs");
    assertThat(driver.calls()).containsExactly("init", "shutdown");
  }

  @Test
  void aModuleThatOnlyUsesTheServiceGetsTheGpusWithNoFlags() throws IOException {
    StandIn.in(folder, 1);
    Path module =
        Files.writeString(
            folder.resolve("module-info.java"),
            "module app { requires io.gpusched.api; uses io.gpusched.device.DeviceSourceProvider; }");
    Path main =
        Files.writeString(
            folder.resolve("App.java"),
            """
            package app;
            public class App {
              public static void main(String[] args) {
                var providers = java.util.ServiceLoader.load(io.gpusched.device.DeviceSourceProvider.class);
                System.out.println(providers.findFirst().orElseThrow().open().node("host"));
              }
            }
            """);
    String classes = folder.resolve("classes").toString();
    String modules =
        Arrays.stream(Programs.CLASS_PATH.split(":"))
            .filter(
                entry -> entry.matches(".*(gpu-sched-(api|nvml)/|bytedeco|jspecify|slf4j-api).*"))
            .filter(entry -> !entry.endsWith("test-classes"))
            .collect(joining(":"));
    String[] javac = {"-p", modules, "-d", classes, module.toString(), main.toString()};
    assertThat(javax.tools.ToolProvider.getSystemJavaCompiler().run(null, null, null, javac))
        .isZero();

    assertThat(
            Programs.java(
                folder, Map.of(), List.of("-p", modules + ":" + classes, "-m", "app/app.App")))
        .anyMatch(line -> line.startsWith("Node[host") && line.contains(id(0)));
  }

  @Test
  void aBadSettingIsRefusedByName() {
    assertThatIllegalArgumentException()
        .isThrownBy(() -> Nvml.builder().pollInterval(Duration.ZERO))
        .withMessage("pollInterval must be above zero, but is PT0S");
    assertThatIllegalArgumentException()
        .isThrownBy(() -> Nvml.builder().ignoreXids(-1))
        .withMessage("an XID must be at least 0, but is -1");
  }
}

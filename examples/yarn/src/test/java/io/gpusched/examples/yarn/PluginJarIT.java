package io.gpusched.examples.yarn;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.jar.JarEntry;
import java.util.jar.JarFile;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;

/** Tests the jar that an operator installs, with no other part of gpu-sched and no Guava. */
class PluginJarIT {
  @Test
  void itHasNoClassThatHadoopHasToo() throws IOException {
    try (JarFile jar = new JarFile("target/gpu-sched-yarn-plugin.jar")) {
      assertThat(jar.stream().map(JarEntry::getName).filter(name -> name.endsWith(".class")))
          .isNotEmpty()
          .allMatch(name -> name.matches("(io/gpusched|org/bytedeco)/.*"));
    }
  }

  @Test
  @EnabledOnOs(value = OS.LINUX, architectures = "amd64")
  void itReadsTheDriverAndGivesAContainerTwoLinkedGpus() throws Exception {
    installDriver(
        """
        driver=535.1
        count=3
        index.0=1
        index.1=2
        index.2=3
        1.uuid=GPU-aaaa
        2.uuid=GPU-bbbb
        3.uuid=GPU-cccc
        1.minor=2
        2.minor=0
        3.minor=1
        1.pci=00000000:1A:00.0
        2.pci=00000000:1B:00.0
        3.pci=00000000:1C:00.0
        1.link.0=00000000:1C:00.0
        3.link.0=00000000:1A:00.0
        """);
    TestNodeManager node = new TestNodeManager(TestNodeManager.configuration());

    assertThat(node.advertised()).isEqualTo(3);
    assertThat(node.dockerRun(node.start(2)).getEnv())
        .containsEntry("NVIDIA_VISIBLE_DEVICES", "GPU-aaaa,GPU-cccc");
    node.start(1, Map.of());
    assertThat(node.cgroupArguments())
        .containsSequence(
            "--excluded_devices", "c-195:2-rwm,c-195:1-rwm", "--allowed_devices", "195:0");
  }

  /** Builds the NVML adapter's stand-in for the driver's library, where the loader will look. */
  private static void installDriver(String state) throws Exception {
    Path folder = Path.of(System.getenv("LD_LIBRARY_PATH"));
    Files.writeString(folder.resolve("stand-in.state"), state);
    String compile =
        "gcc -shared -fPIC -D_GNU_SOURCE -Wl,-soname,libnvidia-ml.so.1 -o \"$0/libnvidia-ml.so.1\""
            + " ../../gpu-sched-nvml/src/test/c/nvml_stand_in.c -ldl";
    int status = new ProcessBuilder("sh", "-c", compile, folder.toString()).start().waitFor();
    assumeTrue(status != 127 || System.getenv("CI") != null, "gcc was not found");
    assertThat(status).as("gcc's exit status").isZero();
  }
}

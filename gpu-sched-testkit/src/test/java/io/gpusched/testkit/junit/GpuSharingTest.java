package io.gpusched.testkit.junit;

import static io.gpusched.cluster.ComputeMode.DEFAULT;
import static io.gpusched.cluster.ComputeMode.EXCLUSIVE_PROCESS;
import static io.gpusched.testkit.junit.GpuRun.gpus;
import static io.gpusched.testkit.junit.GpuRun.run;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.gpusched.cluster.ComputeMode;
import io.gpusched.core.gate.GpuGates;
import io.gpusched.gate.GpuGate;
import io.gpusched.gate.Permit;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.junit.jupiter.api.RepeatedTest;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

@Timeout(120)
class GpuSharingTest {
  @TempDir Path gates;

  static class Impatient {
    @Test
    @RequiresGpu(waitSeconds = 0)
    void test(TestGpu gpu) {
      assertThat(gpu.device().id()).isEqualTo("GPU-fake-1");
    }
  }

  static class Crowd {
    private static final Set<String> inUse = ConcurrentHashMap.newKeySet();

    @RepeatedTest(8)
    @RequiresGpu
    void one(TestGpu gpu) throws InterruptedException {
      use(gpu);
    }

    @RepeatedTest(4)
    @RequiresGpu(count = 2)
    void two(TestGpu gpu) throws InterruptedException {
      use(gpu);
    }

    private static void use(TestGpu gpu) throws InterruptedException {
      gpu.devices().forEach(device -> assertThat(inUse.add(device.id())).isTrue());
      Thread.sleep(20);
      gpu.devices().forEach(device -> inUse.remove(device.id()));
    }
  }

  /** A JVM whose test holds a GPU until a line comes, and which lives until its input ends. */
  static class OtherJvm {
    @Test
    @RequiresGpu
    void holds() throws IOException {
      System.out.println("holding");
      assertThat(System.in.read()).isEqualTo('\n');
    }

    public static void main(String[] args) throws IOException {
      System.out.println(run(OtherJvm.class, Path.of(args[0]), gpus(ComputeMode.parse(args[1]))));
      System.in.readAllBytes();
    }
  }

  private Process holdInOtherJvm(ComputeMode mode) throws IOException {
    Process other =
        new ProcessBuilder(
                Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                "-XX:TieredStopAtLevel=1",
                "-cp",
                System.getProperty("java.class.path"),
                OtherJvm.class.getName(),
                gates.toString(),
                mode.toString())
            .redirectError(ProcessBuilder.Redirect.INHERIT)
            .start();
    assertThat(other.inputReader(UTF_8).readLine()).isEqualTo("holding");
    return other;
  }

  @Test
  void aGpuThatAnotherJvmTestsOnIsPassedOverOrWaitedFor() throws Exception {
    Process other = holdInOtherJvm(DEFAULT);
    try {
      assertThat(run(Impatient.class, gates, gpus(DEFAULT, DEFAULT))).containsExactly("passed");
      assertThat(run(Impatient.class, gates, gpus(DEFAULT)))
          .containsExactly(
              "failed: Got no GPU within 0 s: GPU-fake-0 is used by ['OtherJvm.holds' (pid %d)]"
                  .formatted(other.pid()));
    } finally {
      other.destroyForcibly().waitFor();
    }
    assertThat(run(GpuConditionsTest.One.class, gates, gpus(DEFAULT))).containsExactly("passed");
  }

  @Test
  void anExclusiveGpuStaysWithItsJvmAfterTheTestBecauseItsContextDoes() throws Exception {
    Process other = holdInOtherJvm(EXCLUSIVE_PROCESS);
    try {
      other.getOutputStream().write('\n');
      other.getOutputStream().flush();
      assertThat(other.inputReader(UTF_8).readLine()).isEqualTo("[passed]");

      assertThat(run(Impatient.class, gates, gpus(EXCLUSIVE_PROCESS)))
          .singleElement()
          .asString()
          .contains("failed", "exclusive-process", "pid " + other.pid());
    } finally {
      other.destroyForcibly().waitFor();
    }
    assertThat(run(GpuConditionsTest.One.class, gates, gpus(EXCLUSIVE_PROCESS)))
        .containsExactly("passed");
  }

  @Test
  void aTestDoesNotStartWhileHigherPriorityWorkHasTheGpu() throws InterruptedException {
    try (GpuGate gate = GpuGates.shared(gates, "GPU-fake-0");
        Permit permit = gate.client("inference").priority(10).open().acquire()) {
      assertThat(run(Impatient.class, gates, gpus(DEFAULT)))
          .singleElement()
          .asString()
          .contains("failed", "'inference'");
    }
  }

  @Test
  void parallelTestsOfOneAndTwoGpusNeverShareOneAndAllFinish() {
    Map<String, String> parallel =
        Map.of(
            "junit.jupiter.execution.parallel.enabled", "true",
            "junit.jupiter.execution.parallel.mode.default", "concurrent",
            "junit.jupiter.execution.parallel.config.strategy", "fixed",
            "junit.jupiter.execution.parallel.config.fixed.parallelism", "6");

    List<String> outcomes =
        run(Crowd.class, gates, () -> gpus(DEFAULT, DEFAULT, DEFAULT), parallel);

    assertThat(outcomes).hasSize(12).containsOnly("passed");
  }
}

package io.gpusched.nvml;

import static io.gpusched.nvml.StandIn.id;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.platform.engine.discovery.DiscoverySelectors.selectClass;

import io.gpusched.cluster.Node;
import io.gpusched.core.Placers;
import io.gpusched.core.Policies;
import io.gpusched.core.gate.GpuGates;
import io.gpusched.device.DeviceSource;
import io.gpusched.gate.GateClient;
import io.gpusched.gate.GpuGate;
import io.gpusched.gate.GpuOwnedException;
import io.gpusched.placement.ClusterSnapshot;
import io.gpusched.request.Request;
import io.gpusched.testkit.junit.MultiProcess;
import io.gpusched.testkit.junit.RequiresGpu;
import io.gpusched.testkit.junit.TestGpu;
import io.gpusched.workload.Constraints;
import io.gpusched.workload.Workload;
import java.nio.file.Path;
import java.time.Instant;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.platform.testkit.engine.EngineTestKit;
import org.junit.platform.testkit.engine.Events;

/** From the driver's word that a GPU is exclusive, to the gate, JUnit and placement. */
class ExclusiveModeTest {
  @TempDir Path gates;

  /** Joins the gate of the GPU that it is given, and prints how that went. */
  static final class Child {
    public static void main(String[] args) {
      Path gates = GpuGates.defaultDirectory();
      try (GpuGate gate = GpuGates.shared(gates, host().gpus().get(0));
          GateClient client = gate.client("child").open()) {
        System.out.println("joined " + gate.gpuId());
      } catch (GpuOwnedException e) {
        System.out.println(e.getMessage());
      }
    }

    private Child() {}
  }

  private static String childOf(TestGpu gpu) {
    Path libraries = Path.of(System.getenv("LD_LIBRARY_PATH"));
    return String.join("\n", Programs.java(libraries, gpu.environment(), Child.class));
  }

  static class Unmarked {
    @Test
    @RequiresGpu
    void forks(TestGpu gpu) {
      assertThat(childOf(gpu))
          .contains(
              "exclusive-process mode", "Unmarked.forks", "pid " + ProcessHandle.current().pid());
    }
  }

  static class Marked {
    @Test
    @MultiProcess
    void forks(TestGpu gpu) {
      assertThat(childOf(gpu)).containsIgnoringCase("joined " + id(1));
    }
  }

  private static void firstIsExclusiveOf(int cards) {
    StandIn.inThisJvm(cards).set(0, "mode", 3);
  }

  private Events run(Class<?> tests) {
    Events events =
        EngineTestKit.engine("junit-jupiter")
            .configurationParameter("gpusched.gate.dir", gates.toString())
            .selectors(selectClass(tests))
            .execute()
            .testEvents();
    assertThat(events.failed().list()).isEmpty();
    return events;
  }

  private static Node host() {
    try (DeviceSource source = Nvml.open()) {
      return source.node("host");
    }
  }

  private static List<String> gpusFor(Workload workload) {
    ClusterSnapshot cluster = ClusterSnapshot.builder(Instant.EPOCH).node(host()).build();
    return Placers.of(Policies.firstFit()).place(cluster, workload).assignments().get(0).gpuIds();
  }

  @Test
  void theChildOfATestThatHoldsTheGpuIsToldTheModeAndTheOwner() {
    firstIsExclusiveOf(1);

    assertThat(run(Unmarked.class).succeeded().count()).isEqualTo(1);
  }

  @Test
  void aTestMarkedAsMultiProcessIsSkippedWithTheReason() {
    firstIsExclusiveOf(1);

    assertThat(run(Marked.class).skipped().map(event -> event.getRequiredPayload(String.class)))
        .singleElement()
        .asString()
        .contains(id(0), "exclusive-process mode", "more than one process");
  }

  @Test
  void aMarkedTestAndItsChildShareADefaultModeGpuWhereThereIsOne() {
    firstIsExclusiveOf(2);

    assertThat(run(Marked.class).succeeded().count()).isEqualTo(1);
  }

  @Test
  void aMultiProcessWorkloadIsPlacedOnTheDefaultModeGpu() {
    firstIsExclusiveOf(2);
    Workload plain = Workload.of("tests", Request.gpus(1));
    Constraints forking = Constraints.builder().multiProcess(true).build();

    assertThat(gpusFor(plain)).containsExactly(id(0));
    assertThat(gpusFor(plain.toBuilder().constraints(forking).build())).containsExactly(id(1));
  }
}

package io.gpusched.cli.replay;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.gpusched.cli.input.NodeFile;
import io.gpusched.cli.input.WorkloadFile;
import io.gpusched.core.Policies;
import io.gpusched.core.Schedulers;
import io.gpusched.policy.Policy;
import io.gpusched.queue.QueueTree;
import io.gpusched.testkit.InvariantChecker;
import io.gpusched.testkit.Simulation;
import io.gpusched.testkit.SimulationResult;
import io.gpusched.testkit.Trace;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.assertj.core.api.Assertions;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import tools.jackson.databind.JsonNode;

/** Replays Alibaba's production trace from its unchanged files. */
class OpenbTest {
  private final Path openb = Path.of(System.getProperty("openb.dir", ""));
  private final Path nodes = openb.resolve("openb_node_list_gpu_node.csv");
  private final Path pods = openb.resolve("openb_pod_list_default.csv");

  @BeforeEach
  void requireTheTrace() {
    assumeTrue(
        !openb.toString().isEmpty(), "set -Dopenb.dir to the folder of Alibaba's openb trace");
  }

  @Test
  void packedAllocatesNinetyOnePercentAndOvercommitsNothing() {
    JsonNode json =
        Replay.run(
                "--nodes",
                nodes,
                "--workloads",
                pods,
                "--mode fill --inflate 1.3 --seed 1 --policy packed --json")
            .json();

    assertThat(json.get("nodes").intValue()).isEqualTo(1213);
    assertThat(json.get("gpus").intValue()).isEqualTo(6212);
    assertThat(json.get("gpuAllocationPercent").doubleValue()).isGreaterThanOrEqualTo(91);
    assertSame(json, checked(Policies.packed()).runFill(trace(pods).inflate(1.3, 1)));
  }

  @Test
  void inTimeEveryPodRunsAndNothingIsOvercommitted() {
    JsonNode json = Replay.run("--nodes", nodes, "--workloads", pods, "--json").json();

    assertThat(json.get("workloads").intValue()).isEqualTo(8152);
    assertThat(json.get("refused").intValue()).isZero();
    assertSame(json, checked(Policies.leastFragmentation()).runTimed(trace(pods)));
  }

  @Test
  void theReportStaysSmall(@TempDir Path folder) throws IOException {
    Path page = folder.resolve("openb.html");

    Replay.run(
            "--nodes",
            nodes,
            "--workloads",
            pods,
            "--mode fill --inflate 1.05 --no-compare --report",
            page)
        .succeeded();

    assertThat(Files.size(page)).isLessThan(400_000);
    assertThat(page).content().contains("openb-node-0000", "no-room");
  }

  @ParameterizedTest
  @ValueSource(strings = {"cpu250", "gpushare100", "gpuspec33", "multigpu50"})
  void theOtherPodListsAreReadWhole(String name) throws IOException {
    Path list = openb.resolve("openb_pod_list_" + name + ".csv");

    assertThat(trace(list).jobs()).hasSize(Files.readAllLines(list).size() - 1);
  }

  private Trace trace(Path list) {
    return Trace.of(
        NodeFile.read(nodes, Assertions::fail),
        WorkloadFile.read(list, QueueTree.automatic(), Assertions::fail));
  }

  private static Simulation checked(Policy policy) {
    return Simulation.of(
        clock -> InvariantChecker.wrap(Schedulers.builder().clock(clock).policy(policy).build()));
  }

  private static void assertSame(JsonNode json, SimulationResult checked) {
    assertThat(json.get("allocated").intValue()).isEqualTo(checked.total().allocated());
    assertThat(json.get("gpuAllocationPercent").doubleValue())
        .isCloseTo(checked.gpuAllocationPercent(), within(1e-6));
  }
}

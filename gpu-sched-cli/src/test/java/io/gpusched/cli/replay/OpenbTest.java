package io.gpusched.cli.replay;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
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
  void packedAllocatesNinetyOnePercent() {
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
  }

  @Test
  void inTimeEveryPodRuns() {
    JsonNode json = Replay.run("--nodes", nodes, "--workloads", pods, "--json").json();

    assertThat(json.get("workloads").intValue()).isEqualTo(8152);
    assertThat(json.get("refused").intValue()).isZero();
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
}

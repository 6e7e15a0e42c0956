package io.gpusched.cli.replay;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import tools.jackson.databind.JsonNode;

/** {@code replay --kubernetes}. */
final class KubernetesReplayTest {
  private static final String POD =
      """
      - apiVersion: v1
        kind: Pod
        metadata: {name: %s, namespace: ml, labels: {gpu-sched.io/queue: vision}}
        spec:
          containers:
          - name: app
            resources: {limits: {nvidia.com/gpu: "%d"}}
      """;
  private static final String NODE =
      """
      - apiVersion: v1
        kind: Node
        metadata: {name: %s}
        status: {allocatable: {cpu: "8", pods: "110", nvidia.com/gpu: "2"}}
      """;

  @TempDir Path folder;
  private Path dump;

  @BeforeEach
  void saveACluster() throws IOException {
    String items =
        NODE.formatted("n1")
            + NODE.formatted("n2")
            + POD.formatted("a", 1)
            + POD.formatted("b", 1)
            + POD.formatted("c", 2);
    dump =
        Files.writeString(
            folder.resolve("cluster.yaml"), "apiVersion: v1\nitems:\n" + items + "kind: List\n");
  }

  @ParameterizedTest
  @CsvSource({"fill, packed, 3", "fill, balanced, 2", "timed, packed, 3"})
  void policiesCanBeComparedOnASavedCluster(String mode, String policy, int allocated) {
    JsonNode summary =
        Replay.run("--json --mode " + mode + " --policy " + policy + " --kubernetes", dump).json();

    assertThat(summary.get("gpus").asInt()).isEqualTo(4);
    assertThat(summary.get("allocated").asInt()).isEqualTo(allocated);
  }

  @Test
  void faultsAreOneLineThatNamesTheFile() throws IOException {
    Path queues = Files.writeString(folder.resolve("queues.yaml"), "queues: [{name: speech}]");
    Path broken = Files.writeString(folder.resolve("broken.yaml"), "items:\n- kind: Node\n");

    assertThat(Replay.run("--kubernetes", broken).refusal())
        .contains("broken.yaml, line 2, column 3: this Node has no name");
    assertThat(Replay.run("--kubernetes", dump, "--queues", queues).refusal())
        .contains("cluster.yaml", "vision");
    assertThat(Replay.run("--kubernetes", dump, "--nodes", dump).refusal())
        .contains("takes the place of");
  }
}

package io.gpusched.cli.gate;

import static java.util.concurrent.CompletableFuture.completedFuture;
import static org.assertj.core.api.Assertions.assertThat;

import io.gpusched.cli.Main;
import io.gpusched.core.gate.GpuGates;
import io.gpusched.gate.GateClient;
import io.gpusched.gate.GpuGate;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;

class GateCommandTest {
  @TempDir Path directory;

  private final StringWriter out = new StringWriter();
  private final StringWriter err = new StringWriter();

  @Test
  void printsWhoHoldsAndWhoWaitsForWhom() throws Exception {
    try (GpuGate gate = busyGate()) {
      assertThat(gate(directory)).isZero();
    }

    assertThat(out.toString())
        .startsWith("Gate directory: " + directory)
        .contains("GPU A100-0, 16Gi, permit limit 2")
        .containsPattern("online +\\d+ +10 +holding +1 +1Gi\n")
        .containsPattern("batch +\\d+ +0 +waiting +0 +0 +[\\d.]+s +online \\(\\d+\\)\n");
  }

  @Test
  void printsTheSameAsJson() throws Exception {
    try (GpuGate gate = busyGate()) {
      assertThat(gate(directory, "--json")).isZero();
    }

    JsonNode json = new JsonMapper().readTree(out.toString());
    assertThat(json.at("/directory").asString()).isEqualTo(directory.toString());
    assertThat(json.at("/gates/0/gpu").asString()).isEqualTo("A100-0");
    assertThat(json.at("/gates/0/clients/0/leasedBytes").asLong()).isEqualTo(1L << 30);
    assertThat(json.at("/gates/0/clients/1/state").asString()).isEqualTo("waiting");
    assertThat(json.at("/gates/0/clients/1/blockedBy/0").asLong())
        .isEqualTo(json.at("/gates/0/clients/0/id").asLong());
  }

  @Test
  void aDamagedFileIsReportedAndHidesNoOtherGate() throws Exception {
    Files.writeString(directory.resolve("0.gate"), "short");
    GpuGates.shared(directory, "1").close();

    assertThat(gate(directory)).isEqualTo(1);
    assertThat(out.toString()).contains("GPU 1: no clients");
    assertThat(err.toString()).contains("0.gate is too short");
  }

  @Test
  void aMissingDirectoryHasNoGatesAndIsNotCreated() {
    assertThat(gate(directory.resolve("none"))).isZero();
    assertThat(out.toString()).contains("No gates.");
    assertThat(directory).isEmptyDirectory();
  }

  @Test
  void aFileInPlaceOfTheDirectoryIsBadInput() throws Exception {
    assertThat(gate(Files.createFile(directory.resolve("file")))).isEqualTo(2);
    assertThat(err.toString()).contains("is not a directory");
  }

  private GpuGate busyGate() throws InterruptedException {
    GpuGate gate = GpuGates.builder().permitLimit(2).memory("16Gi").shared(directory, "A100-0");
    GateClient online = gate.client("online").priority(10).open();
    online.acquire();
    assertThat(online.tryLeaseMemory("1Gi")).isPresent();
    assertThat(gate.client("batch").open().submit(permit -> completedFuture(1))).isNotDone();
    return gate;
  }

  private int gate(Path gates, String... options) {
    List<String> args = new ArrayList<>(List.of("gate", "--gate-dir", gates.toString()));
    args.addAll(List.of(options));
    return Main.commandLine()
        .setOut(new PrintWriter(out, true))
        .setErr(new PrintWriter(err, true))
        .execute(args.toArray(String[]::new));
  }
}

package io.gpusched.examples.inference;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.gpusched.core.gate.GpuGates;
import io.gpusched.gate.GpuGate;
import java.io.ByteArrayOutputStream;
import java.io.PrintStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

@Timeout(60)
class InferenceExampleTest {
  @Test
  void underTheGateARequestWaitsBehindOneBatchAtMostAndBatchWorkStillRuns() throws Exception {
    Traffic.Result without = InferenceExample.withoutGate(25);
    Traffic.Result with;
    try (GpuGate gate = GpuGates.local()) {
      with = InferenceExample.withGate(gate, 25);
    }
    ByteArrayOutputStream printed = new ByteArrayOutputStream();
    InferenceExample.print(new PrintStream(printed, true, UTF_8), without, with);

    assertThat(without.mostBatchesInARequest()).isGreaterThan(1);
    assertThat(with.mostBatchesInARequest()).isLessThanOrEqualTo(1);
    assertThat(with.batchesPerSecond()).isPositive();
    assertThat(printed.toString(UTF_8))
        .contains("online p50", "online p99", "batches/s")
        .containsPattern("without the gate( +[\\d.]+ ms){2}")
        .containsPattern("with the gate( +[\\d.]+ ms){2}");
  }
}

package io.gpusched.cli.gate;

import static org.assertj.core.api.Assertions.assertThat;

import io.gpusched.core.gate.GpuGates;
import io.gpusched.gate.GateClient;
import io.gpusched.gate.GpuGate;
import io.gpusched.gate.MemoryLease;
import io.gpusched.gate.Permit;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.FutureTask;
import org.junit.jupiter.api.Test;

/** {@code --memory-limit} holds for every way of allocating, and for all processes together. */
class InterceptMemoryTest extends InterceptScene {
  private static final long OUT_OF_MEMORY = 2;

  private Program limited() throws IOException {
    return program("batch", "--memory-limit", "100Mi");
  }

  @Test
  void anAllocationOfAnyKindFailsPastTheLimitAndFitsOnceMemoryIsFreed() throws Exception {
    Program program = limited();
    assertThat(List.of(program.ask("total"), program.ask("size"))).containsOnly(100L);
    for (String kind : List.of("plain", "managed", "pitched", "ordered", "array", "physical")) {
      assertThat(program.ask("allocate " + kind + " 101")).as(kind).isEqualTo(OUT_OF_MEMORY);
      assertThat(program.ask("allocate " + kind + " 60")).as(kind).isZero();
      assertThat(program.ask("available")).as(kind).isEqualTo(40);
      assertThat(program.ask("allocate plain 41")).as(kind).isEqualTo(OUT_OF_MEMORY);
      assertThat(program.ask("free " + kind)).as(kind).isZero();
      assertThat(program.ask("available")).as(kind).isEqualTo(100);
    }
    assertThat(program.ask("allocate plain 100")).isZero();
    program.ask("reset");
    assertThat(program.ask("available")).isEqualTo(100);
  }

  @Test
  void memoryThatIsReleasedCountsForAsLongAsItIsMapped() throws Exception {
    Program program = limited();
    program.ask("allocate physical 60");
    program.ask("map 60");
    program.ask("free physical");
    assertThat(program.ask("available")).isEqualTo(40);
    program.ask("unmap 60");
    assertThat(program.ask("available")).isEqualTo(100);
  }

  @Test
  void processesShareTheLimitAndOneThatEndsGivesItsMemoryBack() throws Exception {
    Program program = limited();
    program.ask("allocate plain 60");
    program.ask("fork");
    assertThat(program.ask("allocate plain 41")).isEqualTo(OUT_OF_MEMORY);
    assertThat(program.ask("allocate plain 30")).isZero();
    assertThat(program.ask("available")).isEqualTo(10);
    assertThat(batchIs(client -> client.leasedBytes() == 90 << 20)).isTrue();
    program.ask("exit");
    awaitClient(client -> client.leasedBytes() == 60 << 20);
  }

  @Test
  void itAllocatesWhileItsLaunchesAreHeldAndLeavesWhatOthersHaveLeased() throws Exception {
    try (GpuGate sized = GpuGates.builder().memory("1Gi").shared(directory.resolve("gates"), "0");
        MemoryLease model = sized.client("model").open().tryLeaseMemory("974Mi").orElseThrow();
        Permit busy = online.acquire()) {
      Program program = limited();
      assertThat(program.ask("allocate plain 51")).isEqualTo(OUT_OF_MEMORY);
      assertThat(program.ask("allocate plain 50")).isZero();
    }
  }

  @Test
  void aFreeGivesAWaiterOnlyWhatWasFreed() throws Exception {
    try (GpuGate sized =
        GpuGates.builder().memory("128Mi").shared(directory.resolve("gates"), "0")) {
      GateClient model = sized.client("model").priority(20).open();
      Program program = limited();
      program.ask("allocate plain 80");
      program.ask("allocate plain 1");
      FutureTask<Optional<MemoryLease>> wait =
          new FutureTask<>(() -> model.tryLeaseMemory(80 << 20, Duration.ofSeconds(1)));
      new Thread(wait).start();
      while (program.ask("available") > 0 && !wait.isDone()) {
        Thread.sleep(1);
      }

      program.ask("free plain");

      assertThat(wait.get()).isEmpty();
      assertThat(batchIs(client -> client.leasedBytes() == 80 << 20)).isTrue();
    }
  }
}

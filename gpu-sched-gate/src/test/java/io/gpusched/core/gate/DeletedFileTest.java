package io.gpusched.core.gate;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.gpusched.gate.GateClient;
import io.gpusched.gate.GateException;
import io.gpusched.gate.GpuGate;
import io.gpusched.gate.MemoryLease;
import io.gpusched.gate.Permit;
import java.io.RandomAccessFile;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.FutureTask;
import java.util.concurrent.atomic.AtomicBoolean;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** A gate stays one gate when its files are deleted, and says so when they are damaged. */
class DeletedFileTest extends SharedGateScene {
  /** Long enough for every process to have looked at the file a few times. */
  private static final Duration NOTICED = Duration.ofMillis(700);

  @Test
  void aNewcomerFindsTheHoldersOfADeletedFile() throws Exception {
    ChildJvm high = process("open high 1", "acquire");
    Files.delete(table());

    GateClient low = gate().client("low").open();

    assertThat(low.tryAcquire(A_WHILE)).isEmpty();
    high.obey("release");
    assertThat(low.tryAcquire(Duration.ofSeconds(30))).isPresent();
  }

  @Test
  void aNewcomerWaitsForHoldersThatHaveYetToMoveToTheNewFile(@TempDir Path elsewhere)
      throws Exception {
    GpuGates.shared(elsewhere, "0").close();
    Path empty = Files.copy(elsewhere.resolve("0.gate"), directory.resolve("empty"));
    process("open high 1", "acquire");
    Files.move(empty, table(), StandardCopyOption.ATOMIC_MOVE);

    assertThat(gate().client("low").open().tryAcquire()).isEmpty();
  }

  @ParameterizedTest
  @ValueSource(strings = {"*.gate", "*.lock", "*"})
  void aWaiterIsHeldBackThroughoutAndThenServed(String deleted) throws Exception {
    ChildJvm high = process("open high 1", "acquire");
    GpuGate gate = gate();
    CompletableFuture<String> low =
        gate.client("low").open().submit(permit -> CompletableFuture.completedFuture("ran"));

    // The table goes first, since a lock file that is missing beside it shows a dead client.
    if (!deleted.equals("*.lock")) {
      Files.delete(table());
    }
    try (DirectoryStream<Path> files = Files.newDirectoryStream(directory, deleted)) {
      for (Path file : files) {
        Files.deleteIfExists(file);
      }
    }
    Thread.sleep(NOTICED.toMillis());

    assertThat(low).isNotDone();
    assertThat(await(gate(), "high", any -> true).permits()).isEqualTo(1);
    high.obey("release");
    assertThat(low.get()).isEqualTo("ran");
  }

  @Test
  void permitsLeasesAndSettingsMoveAndAreGivenBackInTheNewFile() throws Exception {
    GateClient holder =
        gate(GpuGates.builder().permitLimit(2).memoryBytes(10)).client("holder").open();
    Permit first = holder.acquire();
    Permit second = holder.acquire();
    MemoryLease lease = holder.tryLeaseMemory(8).orElseThrow();
    Files.delete(table());

    GateClient other = gate().client("other").open();

    assertThat(other.tryAcquire()).isEmpty();
    assertThat(other.tryLeaseMemory(3)).isEmpty();
    assertThat(second.shouldYield()).isFalse();
    first.close();
    lease.close();
    assertThat(other.tryAcquire()).isPresent();
    assertThat(other.tryAcquire()).isEmpty();
    assertThat(other.tryLeaseMemory(10)).isPresent();
    assertThat(await(gate(), "holder", any -> true).permits()).isEqualTo(1);
  }

  @Test
  void noPermitIsLostOrLeftBehindByCallsThatMeetAMove() throws Exception {
    GpuGate gate = gate(GpuGates.builder().permitLimit(2));
    GateClient client = gate.client("busy").open();
    AtomicBoolean stop = new AtomicBoolean();
    FutureTask<Void> calls =
        new FutureTask<>(
            () -> {
              while (!stop.get()) {
                client.acquire().close();
              }
              return null;
            });
    new Thread(calls).start();

    for (int i = 0; i < 200; i++) {
      Files.delete(table());
      assertThat(gate.status().clients()).hasSize(1);
    }
    stop.set(true);
    calls.get();

    assertThat(gate.status().clients().get(0).permits()).isZero();
    assertThat(client.tryAcquire()).isPresent();
    assertThat(client.tryAcquire()).isPresent();
    assertThat(client.tryAcquire()).isEmpty();
  }

  @ParameterizedTest
  @CsvSource({"0, too short", "143360, magic number"})
  void damageFailsWaitersWithItsCauseUntilTheFileIsDeleted(int length, String cause)
      throws Exception {
    process("open high 1", "acquire");
    GpuGate gate = gate();
    CompletableFuture<String> low =
        gate.client("low").open().submit(permit -> CompletableFuture.completedFuture("ran"));

    try (RandomAccessFile file = new RandomAccessFile(table().toFile(), "rw")) {
      file.writeBytes("rubbish");
      file.setLength(length);
    }

    assertThatThrownBy(low::get)
        .cause()
        .isInstanceOf(GateException.class)
        .hasMessageContaining(cause);
    Files.delete(table());
    assertThat(gate.client("again").priority(1).open().tryAcquire()).isPresent();
  }

  @Test
  void aClientThatLostItsPlaceLeavesNoLockFileForNewcomersToWaitFor() throws Exception {
    GpuGate gate = gate();
    GateClient lost = gate.client("lost").open();
    try (RandomAccessFile file = new RandomAccessFile(table().toFile(), "rw")) {
      file.writeBytes("rubbish");
    }
    assertThatThrownBy(gate::status).isInstanceOf(GateException.class);
    Files.delete(table());

    assertThat(gate.status().clients()).isEmpty();

    assertThat(directory).isDirectoryNotContaining("glob:**.lock");
    assertThatThrownBy(lost::tryAcquire).isInstanceOf(GateException.class);
  }

  private Path table() {
    return directory.resolve("0.gate");
  }
}

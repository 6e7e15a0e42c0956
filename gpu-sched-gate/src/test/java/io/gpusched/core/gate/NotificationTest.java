package io.gpusched.core.gate;

import static org.assertj.core.api.Assertions.assertThat;

import io.gpusched.cluster.ComputeMode;
import io.gpusched.core.gate.file.GateFiles;
import io.gpusched.core.gate.file.GpuName;
import io.gpusched.core.gate.table.Occupant;
import io.gpusched.core.gate.table.Topic;
import io.gpusched.gate.GateClient;
import io.gpusched.gate.GpuGate;
import io.gpusched.gate.MemoryLease;
import io.gpusched.gate.Permit;
import io.gpusched.gate.PermitSource;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.OptionalInt;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A long wait sleeps until the process that it waits for has news, or has gone. */
class NotificationTest extends SharedGateScene {

  private final Semaphore wakeups = new Semaphore(0);

  @Test
  void aClientNotifiesOfEachTopicAndOfNoOther() throws Exception {
    ChildJvm other = process("open other 0");
    Occupant seen = onlyClient();

    for (int round = 0; round < 2; round++) {
      other.obey("acquire", "lease 1Gi");
      subscribe(seen, Topic.PERMITS);
      assertWokenOnlyAfter(other, "give-back", "release");
    }
    other.obey("acquire", "lease 1Gi");
    subscribe(seen, Topic.LEASES);
    assertWokenOnlyAfter(other, "release", "give-back");
    subscribe(seen, Topic.DEPARTURE);
    assertWokenOnlyAfter(other, "try", "leave");
  }

  @Test
  void aDeathNotifiesToo() throws Exception {
    ChildJvm other = process("open other 0", "acquire");
    subscribe(onlyClient(), Topic.PERMITS);

    other.close();

    assertThat(wakeups.tryAcquire(30, TimeUnit.SECONDS)).isTrue();
  }

  @Test
  void aLockFileThatIsMadeAgainStillNotifies() throws Exception {
    ChildJvm other = process("open other 0", "acquire");
    Occupant seen = onlyClient();
    subscribe(seen, Topic.PERMITS);
    try (DirectoryStream<Path> locks = Files.newDirectoryStream(directory, "*.lock")) {
      Files.delete(locks.iterator().next());
    }
    wakeups.acquire();

    subscribe(seen, Topic.PERMITS);

    assertWokenOnlyAfter(other, "lease 1Gi", "release");
  }

  @Test
  void aWaitBehindHigherWorkSleeps() throws Exception {
    Permit busy = gate().client("high").priority(1).open().acquire();

    assertSleepsUntilClosed(process("open low 0"), "acquire", busy);
  }

  @Test
  void soDoesOneBehindHigherWorkThatItselfWaitsForAnotherGpu() throws Exception {
    try (GpuGate second = GpuGates.shared(directory, "1")) {
      second.client("top").priority(2).open().acquire();
      PermitSource both =
          GpuGates.together(
              gate().client("high").priority(1).open(), second.client("high").priority(1).open());
      CompletableFuture<?> wait = both.submit(CompletableFuture::completedFuture);

      assertSleepsUntilClosed(process("open low 0"), "acquire", () -> wait.cancel(false));
    }
  }

  @Test
  void soDoesOneUnderAPermitLimit() throws Exception {
    Permit only = gate(GpuGates.builder().permitLimit(1)).client("first").open().acquire();

    assertSleepsUntilClosed(process("open second 0"), "acquire", only);
  }

  @Test
  void soDoTwoForMemory() throws Exception {
    GateClient first = gate(GpuGates.builder().memory("1Gi")).client("first").open();
    MemoryLease all = first.tryLeaseMemory("1Gi").orElseThrow();
    ChildJvm later = process("open third 0");
    assertThat(later.ask("fall-asleep-in wait-to-lease")).isEqualTo("asleep");

    assertSleepsUntilClosed(process("open second 1"), "wait-to-lease", all);
    later.obey("wake-up");
  }

  @ParameterizedTest
  @ValueSource(strings = {"wait-to-open next 0", "wait-for-any next 0"})
  void soDoesOneForTheWholeGpu(String wait) throws Exception {
    GpuGate gate = gate(GpuGates.builder().computeMode(ComputeMode.EXCLUSIVE_PROCESS));
    GateClient owner = gate.client("owner").open();

    assertSleepsUntilClosed(process(), wait, owner);
  }

  private Occupant onlyClient() {
    GateFiles files = new GateFiles(directory, GpuName.parse("0"), OptionalInt.empty());
    return files.find().roster().occupants().get(0);
  }

  /** Returns once the client has been asked, which is the first of the two wake-ups. */
  private void subscribe(Occupant client, Topic topic) throws InterruptedException {
    while (!client.subscribe(topic, wakeups::release)) {
      Thread.sleep(10);
    }
    wakeups.acquire();
  }

  private void assertWokenOnlyAfter(ChildJvm other, String unrelated, String news)
      throws Exception {
    other.ask(unrelated);
    assertThat(wakeups.tryAcquire(50, TimeUnit.MILLISECONDS)).isFalse();
    other.obey(news);
    assertThat(wakeups.tryAcquire(30, TimeUnit.SECONDS)).isTrue();
  }

  private static void assertSleepsUntilClosed(ChildJvm waiter, String wait, AutoCloseable blocker)
      throws Exception {
    assertThat(waiter.ask("fall-asleep-in " + wait)).isEqualTo("asleep");

    blocker.close();

    waiter.obey("wake-up");
  }
}

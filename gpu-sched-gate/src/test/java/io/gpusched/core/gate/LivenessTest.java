package io.gpusched.core.gate;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;

import io.gpusched.gate.GateClient;
import io.gpusched.gate.GateException;
import io.gpusched.gate.GpuGate;
import io.gpusched.gate.Permit;
import java.lang.management.ManagementFactory;
import java.lang.management.ThreadInfo;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.concurrent.Callable;
import java.util.concurrent.FutureTask;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** Things that happen in a JVM, and that must not make its clients look dead to others. */
class LivenessTest extends SharedGateScene {
  @Test
  void readingTheTableOrOpeningItAgainDropsNoLock() throws Exception {
    Permit busy = gate().client("high").priority(1).open().acquire();

    assertThat(Files.readAllBytes(directory.resolve("0.gate"))).isNotEmpty();
    try (GpuGate again = GpuGates.shared(directory, "0")) {
      assertThat(again.client("low").open().tryAcquire()).isEmpty();
    }

    ChildJvm low = process("open low 0");
    assertThat(low.ask("try")).isEqualTo("refused");
    busy.close();
    low.obey("acquire");
  }

  @Test
  void aSecondClassLoaderSharesTheGateEvenOnceNothingRefersToIt() throws Exception {
    GpuGate gate = gate();
    GateClient low = gate.client("low").open();

    holdInAnotherClassLoader();
    System.gc();

    assertThat(low.tryAcquire(A_WHILE)).isEmpty();
    assertThat(process("open other 0").ask("try")).isEqualTo("refused");
    assertThat(gate.status().clients()).hasSize(3);
    assertThat(gate.client("equal").priority(1).open().tryAcquire()).isPresent();
  }

  @Test
  void anInterruptedThreadCanOpenJoinAndProbeAndStaysInterrupted() throws Exception {
    Thread.currentThread().interrupt();
    GpuGate gate = gate();
    GateClient middle = gate.client("middle").priority(1).open();
    assertThat(Thread.interrupted()).isTrue();
    ChildJvm high = process("open high 2", "acquire");

    Thread.currentThread().interrupt();
    assertThat(middle.tryAcquire()).isEmpty();
    assertThat(gate.status().clients()).hasSize(2);
    assertThat(Thread.interrupted()).isTrue();

    high.obey("leave", "open low 0");
    middle.acquire();
    assertThat(high.ask("try")).isEqualTo("refused");
  }

  @Test
  void aClientThatWasTakenForDeadSaysSoRatherThanRunUngated() throws Exception {
    GateClient client = gate().client("high").priority(1).open();
    Permit busy = client.acquire();
    try (DirectoryStream<Path> locks = Files.newDirectoryStream(directory, "*.lock")) {
      // Closing any channel to a file drops all of a process's locks on it.
      assertThat(Files.readAllBytes(locks.iterator().next())).isEmpty();
    }

    process("open next 0", "acquire");

    assertThat(busy.shouldYield()).isTrue();
    busy.close();
    assertThatExceptionOfType(GateException.class)
        .isThrownBy(client::acquire)
        .withMessageContaining("lost its place");
    assertThat(await(gate(), "next", any -> true).permits()).isEqualTo(1);
  }

  /** Before Java 24, a virtual thread that blocks inside a monitor pins its carrier. */
  @Test
  void aWaitingThreadParksAndHoldsNoMonitor() throws Exception {
    GpuGate gate = gate();
    Permit busy = gate.client("high").priority(1).open().acquire();
    FutureTask<Permit> acquire = new FutureTask<>(gate.client("low").open()::acquire);
    Thread waiter = new Thread(acquire, "waiter-under-test");
    waiter.start();
    awaitWaiter(gate, "low");
    while (waiter.getState() != Thread.State.WAITING) {
      Thread.sleep(1);
    }

    ThreadInfo info =
        Stream.of(ManagementFactory.getThreadMXBean().dumpAllThreads(true, false))
            .filter(thread -> thread.getThreadName().equals(waiter.getName()))
            .findFirst()
            .orElseThrow();

    assertThat(info.getLockedMonitors()).isEmpty();
    assertThat(info.getStackTrace()[0].getMethodName()).isEqualTo("park");
    busy.close();
    acquire.get().close();
  }

  private void holdInAnotherClassLoader() throws Exception {
    URL[] code =
        Stream.of(GpuGate.class, GpuGates.class, Holder.class)
            .map(type -> type.getProtectionDomain().getCodeSource().getLocation())
            .toArray(URL[]::new);
    try (URLClassLoader loader = new URLClassLoader(code, ClassLoader.getPlatformClassLoader())) {
      Object holder =
          loader
              .loadClass(Holder.class.getName())
              .getConstructor(Path.class)
              .newInstance(directory);
      assertThat(((Callable<?>) holder).call()).isNotNull().isNotInstanceOf(Permit.class);
    }
  }

  /** Takes a high-priority permit, having looked at every other client. */
  public record Holder(Path directory) implements Callable<Object> {
    @Override
    public Object call() throws InterruptedException {
      return GpuGates.shared(directory, "0").client("high").priority(1).open().acquire();
    }
  }
}

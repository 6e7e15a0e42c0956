package io.gpusched.core.gate;

import io.gpusched.gate.ClientStatus;
import io.gpusched.gate.GpuGate;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Predicate;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

/** A directory with the gate of GPU 0, and the processes of one test. */
@Timeout(60)
abstract class SharedGateScene {
  static final Duration A_WHILE = Duration.ofMillis(100);

  @TempDir Path directory;

  private final List<AutoCloseable> opened = new ArrayList<>();

  @AfterEach
  final void closeAll() throws Exception {
    for (AutoCloseable each : opened) {
      each.close();
    }
  }

  final GpuGate gate() {
    return gate(GpuGates.builder());
  }

  final GpuGate gate(GpuGates.Builder settings) {
    return closeLater(settings.shared(directory, "0"));
  }

  final ChildJvm process(String... orders) throws IOException, InterruptedException {
    ChildJvm process = closeLater(new ChildJvm(Puppet.class, directory.toString()));
    process.obey(orders);
    return process;
  }

  static ClientStatus await(GpuGate gate, String name, Predicate<ClientStatus> test)
      throws InterruptedException {
    while (true) {
      for (ClientStatus client : gate.status().clients()) {
        if (client.name().equals(name) && test.test(client)) {
          return client;
        }
      }
      Thread.sleep(2);
    }
  }

  static void awaitWaiter(GpuGate gate, String name) throws InterruptedException {
    await(gate, name, client -> client.waiters() > 0);
  }

  private <T extends AutoCloseable> T closeLater(T resource) {
    opened.add(resource);
    return resource;
  }
}
